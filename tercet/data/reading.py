"""Reading annotations from a file, a folder, a dataset or rows in memory."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict, Unpack

from tercet.core.document import Document
from tercet.data.annotations import Annotations, Cause, Lost, listed
from tercet.data.draft import Caveat, Draft, Item
from tercet.data.faults import fault_lines, report
from tercet.data.fields import show
from tercet.data.folding import fold
from tercet.data.formats import ONE_PAIR, ONE_PAIR_FORMATS
from tercet.data.input import Source, open_input
from tercet.data.resolve import resolve
from tercet.data.sources import Reader, open_records
from tercet.data.unrelated import Unrelated
from tercet.errors import TercetError, option

logger = logging.getLogger(__name__)

_NUMBER = re.compile(r"-?\d+(\.0)?")


class AnnotationOptions(TypedDict, total=False):
    """How annotations are read.

    Attributes:
        format: The data's format, if it is not to be recognised.
        skip_invalid: Leave out malformed rows and count them, in place of raising an error.
        no_relation: Further labels that mean no relation, as `NA` and `Other` do.
        keep_relation: Labels such as `Other` that are relations after all.
        fields: A layout of your own, as in `{"subject": "head.name"}` or `["subject=head.name"]`.
    """

    format: str | None
    skip_invalid: bool
    no_relation: Iterable[str] | None
    keep_relation: Iterable[str] | None
    fields: Mapping[str, str] | Iterable[str] | None


class AnnotationStream(Annotations):
    """Annotations that are iterated once, a document at a time, and leave `documents` empty.

    It takes the arguments of `read_annotations`. Its account (`notes`, `lost`, `lost_triples`)
    is whole when the iteration ends, and that is also when malformed rows raise their error.
    """

    def __init__(
        self,
        source: Source,
        *,
        format: str | None = None,
        skip_invalid: bool = False,
        no_relation: Iterable[str] | None = None,
        keep_relation: Iterable[str] | None = None,
        fields: Mapping[str, str] | Iterable[str] | None = None,
    ) -> None:
        self._unrelated = Unrelated(no_relation, keep_relation)
        data, reader = open_input(source), Reader.of_user(format, fields)
        self._name, self._items, self._advice = data.name, reader.open(data), reader.advice
        super().__init__(reader.format, unrelated=self._unrelated.counts)
        self.caveats += [ONE_PAIR] * (self.format in ONE_PAIR_FORMATS)
        self._skip_invalid = skip_invalid
        self._texts = self._triples = 0
        self._faults: list[Lost] = []
        # The labels met so far, where None is an entity without a type.
        self.relations: set[str] = set()
        self.entity_types: set[str | None] = set()

    def totals(self) -> tuple[int, int]:
        return self._texts, self._triples

    def __iter__(self) -> Iterator[Document]:
        try:
            for item in self._items:
                if document := self._take(item):
                    self._texts += 1
                    self._triples += len(document.triples)
                    self.relations.update([triple.relation for triple in document.triples])
                    self.entity_types.update([entity.type for entity in document.entities])
                    if self._skip_invalid or not self._faults:
                        yield document
        except TercetError as error:
            # The rest of the file cannot be read, but the faults found so far still stand.
            lines = [str(error), *fault_lines(self._faults), self._advice]
            raise TercetError("\n".join(lines).strip()) from None
        self._refuse_faults()
        self._sum_up()

    def _take(self, item: Item) -> Document | None:
        if isinstance(item, Document):
            return self._unrelated.without(item)
        if isinstance(item, Draft):
            return self._resolve(item)
        if isinstance(item, Lost):
            self.lost.append(self._unrelated.discount(item))
            self._faults += [item] * (item.cause == Cause.MALFORMED)
        elif not isinstance(item, Caveat):
            self.notes[item] += 1
        elif item not in self.caveats:
            self.caveats.append(str(item))
        return None

    def _resolve(self, draft: Draft) -> Document | None:
        self._unrelated.separate(draft)
        document = resolve(draft)
        if draft.inside_word and Cause.INSIDE_WORD not in self.notes:
            start, end = draft.inside_word
            around = draft.text[max(start - 12, 0) : end + 12]
            self.caveats.append(
                f"some offsets fall inside a word, first at {draft.origin}: "
                f"{show(draft.text[start:end])} in {show(around)}. Unless that is meant, they are "
                "shifted, or the text was changed after it was annotated."
            )
        if document and draft.notes:
            self.notes.update(draft.notes)
        for lost in draft.lost:
            self._take(lost)
        return document

    def _refuse_faults(self) -> None:
        if self._faults and not (self._texts and self._skip_invalid):
            name, wrong_format = (
                f"{self._name} ({self.format} format)",
                self._advice and not self._texts,
            )
            skip = f"Fix them, or leave them out with {option('skip_invalid', True)}."
            lines = [report(name, self._faults, brief=bool(wrong_format)), self._advice]
            raise TercetError("\n".join(filter(None, lines + [skip] * bool(self._texts))))
        if not self._texts:
            causes = {item.cause: f"  {item.cause}: {item.detail}" for item in self.lost}
            lines = [f"{self._name} holds no annotated text", *causes.values(), self._advice]
            raise TercetError("\n".join(filter(None, lines)))
        # Records with such relations are taken at their word, since a model may have made them.
        numbered = self.relations and all(map(_NUMBER.fullmatch, self.relations))
        meant = any(map(_NUMBER.fullmatch, self._unrelated.named))
        if numbered and not meant and self.format != "records":
            first = min(self.relations)
            raise TercetError(
                f"{self._name}: the relations are numbers ({listed(self.relations)}), like the "
                "class indices of a ClassLabel column, which hide their direction and which one "
                "means no relation. Read the Hub dataset or its Parquet files, which have the "
                f"names. If the numbers are the names, give {option('keep_relation', first)}, or "
                f"name the one for no relation with {option('no_relation')}"
            )

    def _sum_up(self) -> None:
        if self.unrelated:
            self.notes[Cause.NO_RELATION] = self.unrelated.total()
        self.notes.update(lost.cause for lost in self.lost)
        if not self._triples and self.format != "records":
            self.caveats.append("no text has a triple, so each one counts as a negative example.")
        doubts = self.lost or self.caveats or self.unrelated
        (logger.warning if doubts else logger.info)("%s: %s", self._name, self.summary())
        for label in self._unrelated.never_seen():
            logger.warning("  no pair has the label %r", label)
        for labels in (*_lookalikes(self.relations), *_lookalikes(filter(None, self.entity_types))):
            logger.warning("  labels that look alike, kept apart: %s", ", ".join(map(repr, labels)))


def read_annotations(source: Source, **reading: Unpack[AnnotationOptions]) -> Annotations:
    """Read annotated texts in any of `FORMATS`, with an account of all that was left out.

    `source` is a path, a Hub dataset (`owner/name` or `owner/name:split`), a `datasets.Dataset`
    or an iterable of dicts. Malformed rows raise one `TercetError` that lists them all. A pair
    labelled `no_relation`, `NA`, `Other` or the like gives two entities and no triple.
    """
    stream = AnnotationStream(source, **reading)
    documents = list(stream)
    return Annotations(
        stream.format, documents, stream.notes, stream.lost, stream.unrelated, stream.caveats
    )


def iter_records(source: Source, *, textless: bool = False) -> Iterator[Document]:
    """Stream Tercet records, such as predictions, or a table with a row for each triple.

    `source` is what `read_annotations` takes, but no size limit applies. The stream ends at the
    first malformed row, with a `TercetError` that lists it and all later ones. A text that
    `predict` could not read is an empty document with an `error`.

    An extractor's plain result, a list of triples or a list of such lists, lacks its texts. With
    `textless` it gives documents whose text is empty, and otherwise it is refused.
    """
    data = open_input(source)
    lost: list[Lost] = []
    for item in open_records(data, textless=textless):
        if isinstance(draft := item, Draft):
            item = resolve(draft, limited=False) or ""
            lost += draft.lost
        elif isinstance(item, Lost):
            lost.append(item)
        if isinstance(item, Document) and not lost:
            yield item
    if lost:
        raise TercetError(report(f"{data.name} (records format)", lost))


def _lookalikes(labels: Iterable[str]) -> list[list[str]]:
    """Groups of relations, or of entity types, that were probably meant as one."""
    groups: dict[str, list[str]] = {}
    for label in sorted(labels):
        groups.setdefault(re.sub(r"[\s_.-]", "", fold(label)), []).append(label)
    return [group for group in groups.values() if len(group) > 1]
