"""Which exits to use, and the scores below which windows leave by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tercet.exporting.answers import FEWEST_NEAR, FOLDS, Answer

SHARE_TO_KEEP = 0.99
# A cut keeps all but this share of the windows that hold its relation. In a large sample,
# one freak would otherwise hold an exit shut.
OUTLIERS = 0.005
# Those are few, so it also takes the windows that came nearest, up to this many times as many.
# It lies a margin below all but this share of them. Each exit has its own margin.
NEAR_TIMES, NEAR_OUTLIERS = 1.5, 0.03
MARGINS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
# In the encoder's first half, where probes know little, a smaller margin takes a large sample:
# one that would keep enough with so many more losses.
SAFE_MARGIN, SPARE_LOSSES = 0.5, 4
# Above every log-score, for a relation of which the sample shows no sign.
NO_CUT = 1.0
# As a share of the time of one of MiniLM's layers.
PROBE_COST, HEADS_COST = 0.3, 0.9


@dataclass(frozen=True)
class Choice:
    # The positions of the exits, among all that were tried.
    exits: list[int]
    # (exits, relations), and the same as each fold gets them from the other folds alone
    cuts: np.ndarray
    cuts_by_fold: list[np.ndarray]
    # (relations,): the triples that the folds keep with those
    kept: np.ndarray


class Cutter:
    """`scores` are `(exits, windows, relations)`, by probes that never saw the window."""

    def __init__(self, answers: Sequence[Answer], scores: np.ndarray) -> None:
        self._scores = scores
        self._nearness = np.array([answer.nearness for answer in answers])
        self._triples = np.array([answer.triples for answer in answers])
        self._folds = np.array([answer.fold for answer in answers])
        self._tokens = np.array([len(a.window.input_ids) * a.is_typical for a in answers])

    def choose(self, depths: Sequence[int], layers: int) -> Choice | None:
        """The quickest exits that keep enough triples, if any are quicker than none."""
        # By margin: the cuts from all windows, then those from all but each fold.
        known = [self._folds != fold for fold in (-1, *range(FOLDS))]
        cuts = np.array([[self._cuts(each, margin) for each in known] for margin in MARGINS])
        passes = np.array([(self._scores >= each[0][:, None]).any(2) for each in cuts])
        own = (each[1 + self._folds].swapaxes(0, 1) for each in cuts)
        passes_unseen = np.array([(self._scores >= each).any(2) for each in own])

        best, least = None, layers + HEADS_COST
        for plan in product([None, *range(len(MARGINS))], repeat=len(depths)):
            exits = [at for at, margin in enumerate(plan) if margin is not None]
            margins = [margin for margin in plan if margin is not None]
            if not exits:
                continue
            after = [depths[at] for at in exits]
            cost = self._cost(passes[margins, exits], after, layers)
            kept = passes_unseen[margins, exits].all(0) @ self._triples
            is_bold = any(
                MARGINS[margin] < SAFE_MARGIN and depth <= layers / 2
                for margin, depth in zip(margins, after, strict=True)
            )
            if cost < least and self._is_enough(kept, SPARE_LOSSES * is_bold):
                final, *by_fold = cuts[margins, :, exits].swapaxes(0, 1)
                best, least = Choice(exits, final, by_fold, kept), cost
        return best

    def _cuts(self, known: np.ndarray, margin: float) -> np.ndarray:
        cuts = np.full(self._scores.shape[::2], NO_CUT)
        for relation, nearness in enumerate(self._nearness[known].T):
            scores, holds = self._scores[..., relation][:, known], nearness >= 1
            count = max(FEWEST_NEAR, int(NEAR_TIMES * holds.sum()))
            nearest = np.argsort(-nearness, kind="stable")[: min(count, (nearness > 0).sum())]
            if len(nearest):
                cuts[:, relation] = np.quantile(scores[:, nearest], NEAR_OUTLIERS, axis=1) - margin
            if holds.any():
                lowest = np.quantile(scores[:, holds], OUTLIERS, axis=1, method="lower")
                cuts[:, relation] = np.minimum(cuts[:, relation], lowest)
        return cuts

    def _cost(self, passes: np.ndarray, depths: list[int], layers: int) -> float:
        """In layers, for a token."""
        shares = np.logical_and.accumulate(passes) @ self._tokens / self._tokens.sum()
        stages = np.diff([0, *depths, layers + HEADS_COST - PROBE_COST]) + PROBE_COST
        return float(stages @ [1, *shares])

    def _is_enough(self, kept: np.ndarray, spare: int) -> bool:
        """One loss is too little to judge a rare relation by, and the final cuts take it in."""
        found = self._triples.sum(0)
        each = (kept >= SHARE_TO_KEEP * found) | (kept == found - 1)
        return bool(each.all() and kept.sum() - spare >= SHARE_TO_KEEP * found.sum())
