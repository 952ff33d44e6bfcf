"""Which annotations even a perfect model could not give back, and why."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tercet.core.alignment import WindowLabels
from tercet.core.document import Document, Span
from tercet.core.merging import span_in_text
from tercet.core.names import NameCleaner
from tercet.core.windowing import Window
from tercet.data.annotations import Lost
from tercet.modeling.base_model import TripleModel
from tercet.modeling.collator import TripleCollator
from tercet.training.examples.sizing import triple_extents

OFF_TOKEN_EDGES = "a token crosses the edge of an entity"
TOO_FAR_APART = "no window holds both subject and object"
TRIMMED = "a name takes in punctuation that prediction trims"
WIDENED = "a name cuts a word as few others do, and prediction gives the whole word"
ENTITY_OUT_OF_REACH = "entities in no triple that the tokens or the model cannot hold"
SECOND_TYPE = "further types of a span, since a model learns one"
# The model is asked about this many windows at once.
_BATCH = 32

# For one window, whether the model can hold each row of its entities, and of its triples.
Held = tuple[list[bool], list[bool]]


def held_rows(
    labels: Sequence[WindowLabels], model_class: type[TripleModel], config: Any
) -> Iterator[Held]:
    blank = {"input_ids": [0], "token_shapes": [0]}
    for first in range(0, len(labels), _BATCH):
        batch = TripleCollator()(
            [
                blank | {"entity_labels": label.entities, "triple_labels": label.triples}
                for label in labels[first : first + _BATCH]
            ]
        )
        entities, triples = model_class.holds(
            config, batch["entity_labels"], batch["triple_labels"]
        )
        yield from zip(entities.tolist(), triples.tolist(), strict=True)


def out_of_reach(
    document: Document,
    tokens: np.ndarray,
    windows: Sequence[tuple[Window, WindowLabels, Held]],
    cleaner: NameCleaner,
    shape_limit: str,
) -> Iterator[Lost]:
    """The gold goes through the label tables, and back as the extractor's merging takes it."""
    causes: dict[int, str | None] = {}
    spans: set[Span] = set()
    for window, labels, (entities, triples) in windows:
        changed: dict[Span, str] = {}
        for (first, last, _), held in zip(labels.entities, entities, strict=False):
            span = int(window.starts[first]), int(window.ends[last])
            if span != span_in_text(document.text, window, first, last, cleaner):
                changed[first, last] = (
                    TRIMMED if span == cleaner.widen(document.text, span) else WIDENED
                )
            if held:
                spans.add(span)
        for row, held in zip(labels.triples, triples, strict=False):
            cause = shape_limit if not held else None
            cause = cause or changed.get((row[0], row[1])) or changed.get((row[2], row[3]))
            for index in labels.sources[row[-1]]:
                causes[index] = causes.get(index, cause) and cause  # One candidate will do.

    extents = triple_extents([document], [tokens]) if len(causes) < len(document.triples) else []
    for index, triple in enumerate(document.triples):
        if index not in causes:
            causes[index] = OFF_TOKEN_EDGES if extents[index] is None else TOO_FAR_APART
        if cause := causes[index]:
            detail = f"({triple.subject.text!r}, {triple.relation!r}, {triple.object.text!r})"
            yield Lost(document.origin, cause, detail, triples=1)

    if absent := [each for each in document.entities if spans.isdisjoint(each.candidate_spans)]:
        arguments = set(document.arguments)
        for entity in (each for each in absent if each not in arguments):
            yield Lost(document.origin, ENTITY_OUT_OF_REACH, repr(entity.text))

    types: dict[Span, str] = {}
    further = {
        entity: kept
        for entity in (*document.arguments, *document.entities)
        if entity.type
        and (kept := types.setdefault((entity.start, entity.end), entity.type)) != entity.type
    }
    for entity, kept in further.items():
        yield Lost(document.origin, SECOND_TYPE, f"{entity.text!r} is {kept}, not {entity.type}")
