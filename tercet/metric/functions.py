"""The metric as plain functions of two lists, with a `Document`, record or list for each text."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tercet.core.sentences import sentence_starts
from tercet.metric.threshold import best_point, precision_recall_curve
from tercet.metric.triple_f1.matching import match_triples
from tercet.metric.triple_f1.scores import Scores, tally

Texts = Iterable[Any]


def score(
    predictions: Texts, references: Texts, mode: str = "exact", *, left_out: int = 0
) -> Scores:
    """Precision, recall and F1, overall and broken down.

    `left_out` is the number of gold triples that `references` could not hold. They are misses.
    """
    return tally(predictions, references, mode, sentence_starts).scores(left_out)


def best_threshold(
    predictions: Texts, references: Texts, mode: str = "exact", *, left_out: int = 0
) -> tuple[float, float]:
    """The threshold with the best F1, and that F1. A triple is kept when score >= threshold."""
    matches = match_triples(predictions, references, mode)
    best = best_point(precision_recall_curve(matches, left_out))
    return (best["threshold"], best["f1"]) if best else (0.5, 0.0)


def f1_interval(
    predictions: Texts, references: Texts, mode: str = "exact", seed: int = 0, *, left_out: int = 0
) -> tuple[float, float]:
    """A 95% percentile bootstrap interval for F1, from resampling whole texts."""
    from tercet.metric.uncertainty import interval

    matches = match_triples(predictions, references, mode)
    return interval(Counter(each.counts for each in matches), left_out, seed)


def compare(
    predictions: Texts,
    baseline: Texts,
    references: Texts,
    mode: str = "exact",
    seed: int = 0,
    *,
    left_out: int = 0,
) -> Scores:
    """F1 of `predictions` minus F1 of `baseline` on the same texts, with an interval and a test.

    `p_value` is two-sided, from a paired permutation test: the share of random swaps of the two
    systems' output, text by text, that gives a difference at least as large.
    """
    from tercet.metric.uncertainty import paired_test

    references = list(references)
    both = (match_triples(system, references, mode) for system in (predictions, baseline))
    texts = Counter(ours.counts + theirs.counts for ours, theirs in zip(*both, strict=True))
    return paired_test(texts, left_out, seed)
