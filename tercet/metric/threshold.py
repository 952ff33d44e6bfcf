"""How precision and recall trade off as the score threshold moves."""

import heapq
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, repeat

from tercet.core.document import Document
from tercet.errors import TercetError, option
from tercet.metric.triple_f1.matching import Match
from tercet.metric.triple_f1.scores import Scores, rates

# The lowest threshold that tuning considers.
LOWEST_THRESHOLD = 0.05


def above(document: Document, threshold: float) -> Document:
    """The document without the triples that score under `threshold`."""
    kept = tuple(each for each in document.triples if each.score is None or each.score >= threshold)
    return replace(document, triples=kept)


def best_point(curve: Iterable[Scores]) -> Scores | None:
    """The point with the best F1, the most precise among equals; None when nothing is right."""
    return max((point for point in curve if point["correct"]), key=lambda p: p["f1"], default=None)


def point_for_precision(curve: Iterable[Scores], precision: float) -> Scores:
    """The point with the best recall that reaches `precision`, with the intervals of its rates."""
    from scipy.stats import binomtest  # Slow to import.

    points = [point for point in curve if point["correct"]]
    if reaching := [point for point in points if point["precision"] >= precision]:
        point = max(reaching, key=lambda each: each["correct"])
        # Wilson's, which unlike a bootstrap's is wide for 3 hits of 3.
        for rate, total in (("precision", "predicted"), ("recall", "gold")):
            ends = binomtest(point["correct"], point[total]).proportion_ci(method="wilson")
            point[f"{rate}_interval"] = list(map(float, ends))
        return point | {"wanted": precision}
    refusal = f"no threshold reaches a precision of {precision:g} on this data"
    if not points:
        raise TercetError(f"{refusal}: the model finds no right triple in it")
    best = max(points, key=lambda each: (each["precision"], each["correct"]))
    reachable = 1000 * best["correct"] // best["predicted"] / 1000
    raise TercetError(
        f"{refusal}: the best is {reachable:g} ({best['correct']:,} of {best['predicted']:,} "
        f"triples), at threshold {best['threshold']:.6g} with recall {best['recall']:.2f}. "
        f"Improve the model, or give a lower {option('precision')}"
    )


def precision_recall_curve(matches: Sequence[Match], left_out: int = 0) -> list[Scores]:
    """One point per distinct score, from the highest threshold to the lowest."""
    ranking = Ranking()
    for outcome in matches:
        ranking.add(outcome)
    return list(ranking.curve(left_out))


class Ranking:
    """The scores of the right and the spurious predictions, in 8 bytes each."""

    def __init__(self) -> None:
        self._right, self._spurious = array("d"), array("d")
        self._gold = 0

    def __len__(self) -> int:
        return len(self._right) + len(self._spurious)

    def add(self, outcome: Match) -> None:
        self._right.extend([fact.score for fact in outcome.right])
        self._spurious.extend([fact.score for fact in outcome.spurious])
        self._gold += len(outcome.right) + len(outcome.missed)

    def curve(self, left_out: int = 0, floor: float = 0.0) -> Iterator[Scores]:
        """The points of `precision_recall_curve`. Under `floor`, the triples are not known."""
        import numpy as np

        for scores in (self._right, self._spurious):
            np.asarray(scores).sort()  # In place.
        ranked = heapq.merge(
            zip(reversed(self._right), repeat(True)),
            zip(reversed(self._spurious), repeat(False)),
            reverse=True,
        )
        correct, total = 0, len(self)
        neighbours = pairwise(chain(ranked, [(floor, False)]))
        for kept, ((score, right), (below, _)) in enumerate(neighbours, start=1):
            correct += right
            if below < score or kept == total:
                # Midway, so that rounding on another device or batch size moves no triple across.
                middle = (score + below) / 2
                threshold = middle if below < middle else score
                yield {"threshold": threshold, **rates(correct, kept, self._gold + left_out)}
