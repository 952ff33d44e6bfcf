"""A training window in two forms: tokens for the model, and text that can be edited."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tercet.core.alignment import WindowLabels
from tercet.core.clusters import cluster_rows
from tercet.core.document import Span
from tercet.core.windowing import NO_CONTEXT, Context, Window
from tercet.training.examples.detokenising import apply_edits

Example = dict[str, Any]


def example_of(window: Window, entities: Sequence[Any], triples: Sequence[Any]) -> Example:
    return {
        "input_ids": window.input_ids,
        "token_shapes": window.token_shapes,
        "entity_labels": entities,
        "triple_labels": triples,
        "length": len(window.input_ids),
    }


@dataclass(frozen=True, slots=True)
class Passage:
    """The text of a window with its labels, in characters, so that the text can change."""

    text: str
    spans: Sequence[Span]
    types: Sequence[int]
    # Subject and object as positions in `spans`, relation, fact.
    triples: Sequence[tuple[int, int, int, int]]
    # With coreference: the cluster of each of `spans`.
    clusters: Sequence[Hashable] = ()
    context: Context = NO_CONTEXT

    @classmethod
    def of(cls, text: str, origins: np.ndarray, window: Window, labels: WindowLabels) -> Self:
        """`text` and `origins` are those of `plain_text`, for the whole document."""
        first, last = np.searchsorted(origins, window.span).tolist()
        starts, ends = (np.searchsorted(origins, [window.starts, window.ends]) - first).tolist()
        position = {row[:2]: index for index, row in enumerate(labels.entities)}
        return cls(
            text[first:last],
            [(starts[start], ends[end]) for start, end in position],
            [row[2] for row in labels.entities],
            [(position[row[:2]], position[row[2:4]], row[4], row[5]) for row in labels.triples],
            labels.clusters,
            window.context,
        )

    @property
    def facts(self) -> int:
        return 1 + max((triple[3] for triple in self.triples), default=-1)

    @property
    def names(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def entity_clusters(self) -> Example:
        return {"entity_clusters": cluster_rows(self.names if self.clusters else [], self.clusters)}

    def edited(self, edits: Sequence[tuple[int, int, str]]) -> Self:
        text, spans = apply_edits(self.text, self.spans, edits)
        return replace(self, text=text, spans=spans)

    def __add__(self, other: "Passage") -> "Passage":
        shift, names, facts = len(self.text) + 1, len(self.spans), self.facts
        return Passage(
            f"{self.text} {other.text}",
            [*self.spans, *((start + shift, end + shift) for start, end in other.spans)],
            [*self.types, *other.types],
            [
                *self.triples,
                *((s + names, o + names, r, f + facts) for s, o, r, f in other.triples),
            ],
            context=(self.context[0], other.context[1]),
        )

    def without(self, facts: Collection[int]) -> Self:
        """The same text and names, with those facts no longer labelled."""
        rows = [row for row in self.triples if row[3] not in facts]
        numbers = {old: new for new, old in enumerate(sorted({row[3] for row in rows}))}
        return replace(self, triples=[(*row[:3], numbers[row[3]]) for row in rows])
