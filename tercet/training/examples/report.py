"""What annotated data holds, and how much of it a model could at best give back."""

import copy
import logging
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np
from transformers import MODEL_MAPPING

from tercet.core.alignment import Aligner
from tercet.core.document import Document
from tercet.core.names import NameCleaner
from tercet.core.windowing import Windower
from tercet.data.annotations import Annotations, Cause, Lost, counted
from tercet.training.examples.reach import held_rows, out_of_reach
from tercet.training.examples.sizing import count_labels
from tercet.training.examples.tokens import TokenCache

logger = logging.getLogger(__name__)

# Texts are checked about this many characters at a time, so that any number fits in memory.
CHUNK_CHARACTERS = 200_000
# Past this share of unknown tokens, the encoder is probably for another script.
MANY_UNKNOWN = 0.02


@dataclass(frozen=True)
class DataReport:
    model: str
    encoder: str
    format: str
    texts: int
    triples: int
    negative_share: float
    repeated_texts: int
    duplicate_triples: int
    ambiguous_mentions: int
    median_tokens: int
    max_tokens: int
    texts_in_several_windows: int
    unknown_token_share: float
    window_size: int
    fine_tokens: bool
    split_sentences: bool
    relations: dict[str, int]
    entity_types: dict[str, int]
    notes: dict[str, int]
    # The labels that were taken to mean no relation, and what the data means for a model.
    unrelated: dict[str, int]
    caveats: list[str]
    # Over all that was annotated, so triples that the reader had to leave out count against it.
    best_recall: float
    lost: list[Lost]

    def lost_by_cause(self) -> dict[str, int]:
        causes: Counter[str] = Counter()
        for item in self.lost:
            causes[item.cause] += item.triples
        return dict(causes.most_common())

    def figures(self) -> dict[str, float]:
        """The figures that a model card keeps."""
        return {
            "texts": self.texts,
            "triples": self.triples,
            "share of texts without a triple": round(self.negative_share, 4),
            "repeated texts": self.repeated_texts,
            "duplicate triples dropped": self.duplicate_triples,
            "mentions with several candidate spans": self.ambiguous_mentions,
            "median tokens in a text": self.median_tokens,
            "most tokens in a text": self.max_tokens,
            "share of unknown tokens": round(self.unknown_token_share, 4),
            "best reachable recall": round(self.best_recall, 4),
        } | {f"triples lost: {cause}": n for cause, n in self.lost_by_cause().items() if n}

    def summary(self) -> str:
        lines = [
            f"{counted(self.texts, 'text')}, {counted(self.triples, 'triple')}, "
            f"{counted(len(self.relations), 'relation')}, "
            f"{counted(len(self.entity_types), 'entity type')} ({self.format} format)",
            f"Texts without a triple: {self.negative_share:.1%}; repeated texts: "
            f"{self.repeated_texts:,}; duplicate triples: {self.duplicate_triples:,}; "
            f"ambiguous mentions: {self.ambiguous_mentions:,}",
            f"Tokens in a text: median {self.median_tokens:,}, most {self.max_tokens:,}; "
            f"texts in several windows: {self.texts_in_several_windows:,} "
            f"({'a sentence each, of ' * self.split_sentences}up to {self.window_size} tokens)",
            f"Best reachable recall: {self.best_recall:.2%}",
            *(
                f"  {counted(n, 'triple')} lost: {cause}"
                for cause, n in self.lost_by_cause().items()
                if n
            ),
        ]
        others = Counter(item.cause for item in self.lost if not item.triples)
        lines += [f"  also lost, {cause}: {count:,}" for cause, count in others.items()]
        if self.unknown_token_share > MANY_UNKNOWN:
            lines.append(
                f"Warning: {self.unknown_token_share:.0%} of the tokens are unknown to this "
                "encoder. Choose one that knows the language."
            )
        if not self.negative_share:
            lines.append(
                "Note: every text has a triple, so expect false triples in texts that have none."
            )
        return "\n".join(lines)

    def log(self) -> None:
        advice = "\n`tercet check` lists everything lost, with its line." if self.lost else ""
        logger.log(logging.WARNING if self.lost else logging.INFO, "%s%s", self.summary(), advice)

    def __str__(self) -> str:
        """The summary, every label with its count, and everything lost with its line and cause."""
        lines = [f"For {self.model.upper()} on {self.encoder}:", self.summary()]
        lines += [f"Note: {caveat}" for caveat in self.caveats]
        for title, counts in (
            ("Relations", self.relations),
            ("Taken as no relation", self.unrelated),
            ("Entity types", self.entity_types),
        ):
            if counts:
                lines += ["", f"{title}:"]
                lines += [f"{n:>9,}  {name}" for name, n in Counter(counts).most_common()]
        if self.lost:
            lines += ["", "Lost:"]
            lines += [f"  {item.origin}: {item.cause}: {item.detail}" for item in self.lost]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    chunk, characters = [], 0
    for document in documents:
        chunk.append(document)
        characters += len(document.text) + 1
        if characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def check_data(
    annotations: Annotations,
    config: Any,
    tokenizer: Any,
    cache: TokenCache | None = None,
    *,
    stream: Iterable[Document] | None = None,
    growing: Collection[str] = (),
) -> DataReport:
    """`stream` gives the documents of annotations that are read as they are checked. `config` was
    then sized from only some, and its `growing` options grow with the rest, as in training."""
    config = copy.copy(config)
    model_class: Any = MODEL_MAPPING[type(config)]
    windower, cleaner = Windower.for_model(tokenizer, config), NameCleaner.for_model(config)
    relations, entity_types = Counter[str](), Counter[str]()
    lengths, text_hashes = array("q"), array("q")
    lost: list[Lost] = []
    cut = negatives = unknown = 0
    for documents in _chunks(annotations.documents if stream is None else stream):
        tokens = (cache or TokenCache())(windower, documents)
        counts = count_labels(documents)
        relations.update(counts[0])
        entity_types.update(counts[1])
        align = Aligner(list(counts[0]), list(counts[1]), config.coreference)
        windows = [windower.cut(d.text, table) for d, table in zip(documents, tokens, strict=True)]
        labels = [align(document, own) for document, own in zip(documents, windows, strict=True)]
        flat = [label for own in labels for label in own]
        needed = config.sized_for(max((len(label.sources) for label in flat), default=0))
        config.update({name: max(needed[name], getattr(config, name)) for name in growing})
        held = held_rows(flat, model_class, config)
        for document, table, own, own_labels in zip(
            documents, tokens, windows, labels, strict=True
        ):
            parts = list(zip(own, own_labels, islice(held, len(own)), strict=True))
            lost += out_of_reach(document, table, parts, cleaner, model_class.shape_limit)
            lengths.append(table.shape[1])
            text_hashes.append(hash(document.text))
            cut += len(own) > 1
            negatives += not document.triples
        unknown += int((np.concatenate([t[0] for t in tokens]) == tokenizer.unk_token_id).sum())

    lost = annotations.lost + lost
    annotated = relations.total() + annotations.lost_triples
    return DataReport(
        model=config.model_type.removeprefix("tercet-"),
        encoder=tokenizer.name_or_path,
        format=annotations.format,
        texts=len(lengths),
        triples=relations.total(),
        negative_share=negatives / len(lengths),
        repeated_texts=len(lengths) - len(np.unique(text_hashes)),
        duplicate_triples=annotations.notes[Cause.DUPLICATE],
        ambiguous_mentions=annotations.notes[Cause.AMBIGUOUS],
        median_tokens=int(np.median(lengths)),
        max_tokens=max(lengths),
        texts_in_several_windows=cut,
        unknown_token_share=unknown / max(sum(lengths), 1),
        window_size=config.window_size,
        fine_tokens=config.fine_tokens,
        split_sentences=config.split_sentences,
        relations=dict(sorted(relations.items())),
        entity_types=dict(sorted(entity_types.items())),
        notes=dict(annotations.notes),
        unrelated=dict(annotations.unrelated),
        caveats=annotations.caveats,
        best_recall=1 - sum(item.triples for item in lost) / annotated,
        lost=lost,
    )
