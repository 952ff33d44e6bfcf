"""What a model found in windows, back to one Document for each text."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tercet.core.clusters import link
from tercet.core.document import Document, Entity, Span, Triple
from tercet.core.layout import last_block_start
from tercet.core.names import NameCleaner, bare_name
from tercet.core.tables import Decoded
from tercet.core.windowing import Window

# By subject, object and relation.
_Scores = dict[tuple[Span, Span, int], float]


def span_in_text(
    text: str, window: Window, first: int, last: int, cleaner: NameCleaner | None
) -> Span:
    """The characters of the name that a window's tokens `first` to `last` make."""
    span = (int(window.starts[first]), int(window.ends[last]))
    if cleaner is None:
        return span
    # A window that holds a whole document reads on from a heading into the text. No name does.
    if cleaner.trims and (block := last_block_start(text, span)) > span[0]:
        first += int(np.searchsorted(window.ends[first:last], block, side="right"))
    return cleaner(text, (int(window.starts[first]), span[1]), lambda: window.span)


def _are_apart(triple: Sequence[int]) -> bool:
    return triple[2] < triple[4] or triple[5] < triple[1]


def _best_of_each(scores: _Scores, same: Mapping[Span, Hashable]) -> _Scores:
    """One triple for each fact. Mentions with one value in `same` state the same facts."""
    ranked = sorted(scores, key=lambda key: (scores[key], key))
    best = {(same[s], same[o], r): (s, o, r) for s, o, r in ranked}
    return {key: scores[key] for key in best.values()}


class Merger:
    """Collects decoded batches in any order. A triple found twice keeps its best score.

    So does one found with a name's title or stop, and again without. Where the batches have
    vectors, mentions are linked, and a fact is given once.
    """

    def __init__(
        self,
        texts: Sequence[str],
        relations: Sequence[str],
        entity_types: Sequence[str],
        cleaner: NameCleaner | None = None,
        link_margin: float = 0.0,
    ) -> None:
        self._cleaner, self._link_margin = cleaner, link_margin
        self._texts = texts
        self._relations = relations
        self._types = [None, *entity_types]
        # Each span's type and vector come from the window in which it stands furthest from an edge.
        self._entities: list[dict[Span, tuple[int, int]]] = [{} for _ in texts]
        self._triples: list[_Scores] = [{} for _ in texts]
        self._vectors: list[dict[Span, np.ndarray]] = [{} for _ in texts]

    def add(self, windows: Sequence[Window], decoded: Decoded) -> None:
        def record(index: int, *entity: int) -> Span | None:
            vectors = None if decoded.vectors is None else decoded.vectors[index]
            return self._record(windows[index], vectors, *entity)

        for row in decoded.entities.tolist():
            record(*row)
        for row, score in zip(decoded.triples.tolist(), decoded.scores.tolist(), strict=True):
            subject, object_ = record(*row[:4]), record(row[0], *row[4:7])
            # Two parts of one word are no triple.
            if subject and object_ and (subject != object_ or not _are_apart(row)):
                found = self._triples[windows[row[0]].text_index]
                key = (subject, object_, row[7])
                found[key] = max(score, found.get(key, 0.0))

    def _record(
        self, window: Window, vectors: Any, first: int, last: int, kind: int
    ) -> Span | None:
        margin = min(first - window.usable.start, window.usable.stop - 1 - last)
        if margin < 0 or window.starts[first] >= window.ends[last]:
            return None
        span = span_in_text(self._texts[window.text_index], window, first, last, self._cleaner)
        found = self._entities[window.text_index]
        if vectors is not None and margin > found.get(span, (-1, 0))[0]:
            self._vectors[window.text_index][span] = vectors[first : last + 1].sum(0)
        found[span] = max((margin, kind), found.get(span, (0, 0)))
        return span

    def documents(self) -> list[Document]:
        """Entities and triples in the order of the text."""
        documents = []
        for text, spans, scores, vectors in zip(
            self._texts, self._entities, self._triples, self._vectors, strict=True
        ):
            if clusters := link(text, vectors, self._link_margin):
                scores = _best_of_each(scores, clusters)
            elif len(scores) > 1 and self._cleaner and self._cleaner.trims:
                found = {span for key in scores for span in key[:2]}
                scores = _best_of_each(scores, {span: bare_name(text, span) for span in found})
                beaten = found.difference(span for key in scores for span in key[:2])
                spans = {span: seen for span, seen in spans.items() if span not in beaten}
            entities = {
                span: Entity(
                    text[slice(*span)], *span, self._types[kind], entity=clusters.get(span)
                )
                for span, (_, kind) in sorted(spans.items())
            }
            triples = tuple(
                Triple(entities[subject], self._relations[relation], entities[object_], score)
                for (subject, object_, relation), score in sorted(scores.items())
            )
            documents.append(Document(text, triples, tuple(entities.values())))
        return documents
