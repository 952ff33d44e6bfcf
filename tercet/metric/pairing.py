"""Finds each gold document's prediction, or says why the two files do not belong together."""

import logging
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack
from itertools import chain, takewhile

from tercet.core.document import Document
from tercet.data import Source, iter_records, source_files
from tercet.data.annotations import counted
from tercet.data.disk_list import on_disk
from tercet.errors import TercetError
from tercet.storage.job_state import is_unfinished

logger = logging.getLogger(__name__)

# In place of the hash of a text or an id that is absent. No string hashes to it.
_NONE = -1


def iter_pairs(
    gold: Iterable[Document], records: Source, lost: Sized = (), *, allow_missing: bool = False
) -> Iterator[tuple[Document, Document]]:
    """Yield (prediction, gold) in the gold's order.

    Records pair by id or else by order, and either way their texts must agree. `lost` is what the
    gold's reader has left out: with any, there may be more predictions than gold. `allow_missing`
    is for a job that has not finished.

    The files are read in step for as long as they agree. The rest goes to disk.
    """
    name = os.fspath(records) if isinstance(records, str | os.PathLike) else "the prediction data"
    gold, predictions = iter(gold), iter_records(records, textless=True)
    done = failed = 0
    while True:
        wanted, found = next(gold, None), next(predictions, None)
        if wanted is None or found is None or not _in_step(wanted, found):
            break
        done += 1
        failed += found.error is not None
        yield found, wanted

    with ExitStack() as files:
        ours = _Side(chain([wanted] if wanted else [], gold), files)
        theirs = _Side(chain([found] if found else [], predictions), files)
        extra = len(theirs.texts) - len(ours.texts)
        if extra < 0 and not allow_missing and any(map(is_unfinished, source_files(records))):
            raise TercetError(
                f"the job that writes {name} has not finished, and {counted(-extra, 'gold text')} "
                "would count as missed. Wait for it, or run it again to finish it."
            )
        if (extra < 0 and not allow_missing) or (extra > 0 and not lost):
            raise TercetError(
                f"{name} has {counted(done + len(theirs.texts), 'record')} and the gold has "
                f"{done + len(ours.texts):,}{_first_unpaired(ours, theirs)}. "
                "Each gold record needs exactly one prediction."
            )
        for position, partner in zip(*_positions(ours, theirs, name), strict=True):
            wanted, found = ours.documents[position], theirs.documents[partner]
            failed += found.error is not None
            # An extractor's plain lists of triples have no text to compare, but their names do.
            if any(wanted.text[e.start : e.end] != e.text for e in found.arguments):
                raise TercetError(
                    f"{name} has triples of another text for {_excerpt(wanted.text)} "
                    f"({wanted.origin}). It must hold the gold's texts, in the same order."
                )
            yield found, wanted

    if extra > 0:
        logger.warning("%s: left out %s without usable gold.", name, counted(extra, "record"))
    if extra < 0:
        logger.warning("%s: left out %s not yet predicted.", name, counted(-extra, "gold text"))
    if failed:
        logger.warning(
            "%s: prediction failed for %s, whose gold triples count as missed.",
            name,
            counted(failed, "record"),
        )


class _Side:
    """One file's documents on disk, and in memory only the hashes of their texts and ids."""

    def __init__(self, documents: Iterable[Document], files: ExitStack) -> None:
        self.texts, self.ids = array("q"), array("q")
        self.documents = files.enter_context(on_disk(map(self._note, documents)))

    def _note(self, document: Document) -> Document:
        self.texts.append(hash(document.text.rstrip()) if document.text else _NONE)
        # 7 and "7" are the same id.
        self.ids.append(_NONE if document.id is None else hash(str(document.id)))
        return document

    def has_ids(self) -> bool:
        """Whether every document has an id of its own."""
        return _NONE not in self.ids and len(set(self.ids)) == len(self.ids)


# Positions in the gold, and those of their partners among the predictions.
_Pairing = tuple[Sequence[int], Sequence[int]]


def _positions(gold: _Side, predicted: _Side, name: str) -> _Pairing:
    # Ids that `predict` made up can coincide with the gold's, so order gets its turn as well.
    misfits = []
    for pairing in filter(None, (by(gold, predicted) for by in (_by_id, _by_order))):
        for position, partner in zip(*pairing, strict=True):
            if predicted.texts[partner] not in (gold.texts[position], _NONE):
                misfits.append((gold.documents[position], predicted.documents[partner]))
                break
        else:
            return pairing

    wanted, found = misfits[0]
    shared = sum(takewhile(bool, map(str.__eq__, wanted.text, found.text)))
    start = max(shared - 20, 0)
    raise TercetError(
        f"{found.origin or name} has the text {_excerpt(found.text, start)} where the gold "
        f"({wanted.origin}) has {_excerpt(wanted.text, start)}. The files must hold the same "
        "texts, with the same ids or in the same order."
    )


def _by_id(gold: _Side, predicted: _Side) -> _Pairing | None:
    """None unless every record of the shorter file has a partner."""
    if not (gold.has_ids() and predicted.has_ids()):
        return None
    partners = {key: partner for partner, key in enumerate(predicted.ids)}
    positions = array("q", (position for position, key in enumerate(gold.ids) if key in partners))
    if len(positions) < min(len(gold.ids), len(predicted.ids)):
        return None
    return positions, array("q", (partners[gold.ids[position]] for position in positions))


def _by_order(gold: _Side, predicted: _Side) -> _Pairing:
    """Walk both in step, passing over as many predictions as the gold has fewer records."""
    positions = range(min(len(gold.texts), len(predicted.texts)))
    partners = array("q")
    skipped = 0
    for position in positions:
        wanted = gold.texts[position]
        while skipped < len(predicted.texts) - len(gold.texts):
            here, following = predicted.texts[position + skipped : position + skipped + 2]
            if here == wanted or (here == _NONE and following != wanted):
                break
            skipped += 1
        partners.append(position + skipped)
    return positions, partners


def _first_unpaired(gold: _Side, predicted: _Side) -> str:
    fewer, more = sorted((gold, predicted), key=lambda side: len(side.texts))
    known = {*fewer.texts, _NONE}
    for position, text in enumerate(more.texts):
        if text not in known:
            document = more.documents[position]
            return f"; the first without a partner is {_excerpt(document.text)} ({document.origin})"
    return ""


def _in_step(gold: Document, prediction: Document) -> bool:
    """Whether the two belong together, whatever the rest of the files holds."""
    if gold.id is None or prediction.id is None:
        return _same_text(gold, prediction)
    # `predict` writes a record without text for a document that it could not handle.
    fits = _same_text(gold, prediction) or not prediction.text
    return fits and str(gold.id) == str(prediction.id)


def _same_text(gold: Document, prediction: Document) -> bool:
    # White space at the end moves no offset.
    return gold.text.rstrip() == prediction.text.rstrip()


def _excerpt(text: str, start: int = 0) -> str:
    end = start + 60
    return repr(("..." if start else "") + text[start:end] + ("..." if end < len(text) else ""))
