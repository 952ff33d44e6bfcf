"""Gold annotations, in characters, to label tables, in the tokens of a window."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from tercet.core.document import Document, Entity, Span
from tercet.core.windowing import Window

# Of the ways to pair the mentions of a subject and an object, training sees the closest ones.
MAX_SPAN_PAIRS = 16
# Clusters have more mentions, and a pair that is left out is taught as unrelated.
MAX_CLUSTER_PAIRS = 64


class TokenEdges:
    """Finds the tokens that cover a span of characters exactly."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, usable: range) -> None:
        self.first_at: dict[int, int] = {}
        self.last_at: dict[int, int] = {}
        part = slice(usable.start, usable.stop)
        for token, start, end in zip(
            usable, starts[part].tolist(), ends[part].tolist(), strict=True
        ):
            if end > start:  # Several byte tokens can share one character.
                self.first_at.setdefault(start, token)
                self.last_at[end] = token

    def spans(self, entity: Entity) -> list[Span]:
        """The inclusive tokens of each candidate span on token edges. None is widened."""
        return [
            (self.first_at[start], self.last_at[end])
            for start, end in entity.candidate_spans
            if start in self.first_at and end in self.last_at
        ]


@dataclass(frozen=True)
class WindowLabels:
    entities: list[tuple[int, ...]]
    triples: list[tuple[int, ...]]
    # For each fact, the positions in `document.triples` of the triples that it stands for.
    sources: list[list[int]]
    # With coreference: the cluster of each of `entities`.
    clusters: Sequence[Hashable] = ()


def ranked_entities(document: Document) -> list[Entity]:
    """Each entity once, arguments first. A span learns the type of its first typed entity."""
    return list(dict.fromkeys((*document.arguments, *document.entities)))


def cluster_spans(document: Document) -> dict[str, set[Span]]:
    candidates: dict[str, set[Span]] = {}
    for entity in ranked_entities(document):
        if entity.entity is not None:
            candidates.setdefault(entity.entity, set()).add((entity.start, entity.end))
    return candidates


def _between_clusters(document: Document) -> Document:
    """With each argument free to be any mention of its cluster."""
    candidates = cluster_spans(document)
    spread = {
        entity: replace(entity, alternatives=tuple(sorted(others - {entity.candidate_spans[0]})))
        for entity in set(document.arguments)
        for others in [candidates.get(entity.entity or "", set()).union(entity.candidate_spans)]
    }
    triples = (
        replace(t, subject=spread[t.subject], object=spread[t.object]) for t in document.triples
    )
    return replace(document, triples=tuple(triples))


class Aligner:
    def __init__(
        self, relations: Sequence[str], entity_types: Sequence[str], coreference: bool = False
    ) -> None:
        self._coreference = coreference
        self._most_pairs = MAX_CLUSTER_PAIRS if coreference else MAX_SPAN_PAIRS
        self._relations = {name: index for index, name in enumerate(relations)}
        self._types: dict[str | None, int] = {name: i + 1 for i, name in enumerate(entity_types)}

    def __call__(self, document: Document, windows: Sequence[Window]) -> list[WindowLabels]:
        """The labels of each of a document's windows."""
        if self._coreference:
            document = _between_clusters(document)
        entities = ranked_entities(document)
        known = [i for i, t in enumerate(document.triples) if t.relation in self._relations]
        if len(windows) == 1:
            edges = TokenEdges(windows[0].starts, windows[0].ends, windows[0].usable)
            return [self._label(document, {each: edges.spans(each) for each in entities}, known)]
        # Indexed by character, so that a long document costs each window only what lies in it.
        entities_at: dict[int, list[int]] = {}
        for index, entity in enumerate(entities):
            for start, _ in entity.candidate_spans:
                entities_at.setdefault(start, []).append(index)
        triples_of: dict[Entity, list[int]] = {}
        for index in known:
            triples_of.setdefault(document.triples[index].subject, []).append(index)

        labels = []
        for window in windows:
            edges = TokenEdges(window.starts, window.ends, window.usable)
            near = sorted({i for start in edges.first_at for i in entities_at.get(start, ())})
            spans = {entities[i]: edges.spans(entities[i]) for i in near}
            triples = sorted(i for entity in spans for i in triples_of.get(entity, ()))
            labels.append(self._label(document, spans, triples))
        return labels

    def _label(
        self, document: Document, spans: dict[Entity, list[Span]], triples: list[int]
    ) -> WindowLabels:
        types: dict[Span, int] = {}
        clusters: dict[Span, Hashable] = {}
        for entity, candidates in spans.items():
            for span in candidates:
                types[span] = types.get(span) or self._types.get(entity.type, 0)
                if entity.entity is not None:
                    clusters.setdefault(span, entity.entity)

        facts: dict[tuple[tuple[int, ...], ...], list[int]] = {}
        for index in triples:
            triple = document.triples[index]
            closest = _closest(
                spans[triple.subject], spans.get(triple.object, []), self._most_pairs
            )
            relation = self._relations[triple.relation]
            if rows := tuple((*s, *o, relation) for s, o in closest):
                facts.setdefault(rows, []).append(index)
        return WindowLabels(
            entities=[(*span, kind) for span, kind in types.items()],
            triples=[(*row, fact) for fact, rows in enumerate(facts) for row in rows],
            sources=list(facts.values()),
            clusters=[clusters.get(span, span) for span in types] if self._coreference else (),
        )


def _closest(subjects: list[Span], objects: list[Span], count: int) -> list[tuple[Span, Span]]:
    """Up to `count` pairs, closest first. A span paired with itself comes last."""
    if len(subjects) * len(objects) <= count:
        if len(pairs := list(product(subjects, objects))) < 2:
            return pairs
        return sorted(pairs, key=lambda p: (p[0] == p[1], abs(p[0][0] - p[1][0])))
    left, right = np.array(subjects), np.array(objects)
    gaps = np.abs(left[:, :1] - right[:, 0])
    gaps[(gaps == 0) & (left[:, 1:] == right[:, 1])] = gaps.max() + 1
    # Small integers sort in linear time.
    order = np.argsort(gaps.astype(np.uint16), axis=None, kind="stable")[:count].tolist()
    return [(subjects[at // len(objects)], objects[at % len(objects)]) for at in order]
