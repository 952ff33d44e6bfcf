"""Precision, recall and F1 of (subject, relation, object) triples, as an `evaluate` metric."""

import json
from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

# `evaluate.load` copies only the siblings that this file imports itself.
from .clusters import link_to_gold as link_to_gold
from .facts import Facts, read_facts
from .matching import check_mode, read_pairs
from .scores import Scores, tally

_INPUTS = """
The metric's card, README.md, lists every shape of input, the modes and the keys of the result.

Args:
    predictions, references: for each text, a list of [subject, relation, object], or a record.
    mode: what both arguments must share with the gold. The default, "exact", is their whole text.
Returns:
    precision, recall and f1, from 0 to 1, with their counts and breakdowns.
Examples:
    >>> scores = metric.compute(
    ...     predictions=[[["Norvane", "acquired", "Teltrix"], ["Teltrix", "acquired", "Norvane"]]],
    ...     references=[[["Norvane", "acquired", "Teltrix"]]],
    ... )
    >>> scores["precision"], scores["recall"]
    (0.5, 1.0)
"""


class TripleF1(evaluate.Metric):
    """Scores the output of a triple-extraction pipeline against gold triples."""

    def _info(self) -> evaluate.MetricInfo:
        # Arrow needs one fixed shape per column and the inputs come in several,
        # so each item is stored as a JSON string.
        stored = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Micro precision, recall and F1 over the distinct triples of each text.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": stored, "references": stored}),
            license="Apache-2.0",
        )

    def add(self, *, prediction: Any, reference: Any) -> None:
        """Add the predicted and the gold triples of one text."""
        super().add(
            prediction=_store(read_facts(prediction, "prediction")),
            reference=_store(read_facts(reference, "reference")),
        )

    def add_batch(self, *, predictions: Iterable[Any], references: Iterable[Any]) -> None:
        """Add the predicted and the gold triples of several texts."""
        pairs = read_pairs(predictions, references)
        super().add_batch(
            predictions=[_store(predicted) for predicted, _ in pairs],
            references=[_store(gold) for _, gold in pairs],
        )

    def compute(
        self,
        *,
        predictions: Iterable[Any] | None = None,
        references: Iterable[Any] | None = None,
        mode: str = "exact",
    ) -> Scores | None:
        """Score these texts and those added before. Other processes than the first get None."""
        # Checked first, because the base class forgets what was added before it computes.
        check_mode(mode)
        if (predictions is None) != (references is None):
            raise ValueError("give both predictions and references, or neither")
        return super().compute(predictions=predictions, references=references, mode=mode)

    def _compute(self, *, predictions: list[str], references: list[str], mode: str) -> Scores:
        return tally(map(json.loads, predictions), map(json.loads, references), mode).scores()


def _store(facts: Facts) -> str:
    triples = [[s._asdict(), relation, o._asdict()] for relation, (s, o), _ in facts.triples]
    entities = [each.arguments[0]._asdict() for each in facts.entities]
    return json.dumps(facts._asdict() | {"triples": triples, "entities": entities})
