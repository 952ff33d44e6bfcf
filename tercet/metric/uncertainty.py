"""How much of a score is the luck of which texts were sampled: a bootstrap and a permutation test.

Texts with the same counts of right and wrong triples are interchangeable, so both take only how
many texts there are of each kind. That is much quicker than drawing texts, needs no memory for
them, and gives the same result for any order of the file.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

RESAMPLES = 10_000
Texts = Counter[tuple[int, ...]]


def interval(texts: Texts, left_out: int, seed: int = 0) -> tuple[float, float]:
    """The 95% interval of F1. `texts` counts (right, wrong)."""
    totals = _bootstrap(*_arrays(texts, 2), np.random.default_rng(seed))
    return _middle_95(_f1(totals, left_out))


def paired_test(texts: Texts, left_out: int, seed: int = 0) -> dict[str, Any]:
    """What `compare` returns. `texts` counts (right, wrong, baseline's right, baseline's wrong)."""

    def difference(totals: np.ndarray) -> np.ndarray:
        return _f1(totals[..., :2], left_out) - _f1(totals[..., 2:], left_out)

    kinds, counts = _arrays(texts, 4)
    random = np.random.default_rng(seed)
    totals = counts @ kinds
    observed = float(difference(totals))

    change = np.roll(kinds, 2, axis=1) - kinds
    swapped = totals + _draws(lambda n: random.binomial(counts, 0.5, (n, len(counts))) @ change)
    as_large = int(np.sum(np.abs(difference(swapped)) >= abs(observed) - 1e-12))
    return {
        "baseline_f1": float(_f1(totals[2:], left_out)),
        "difference": observed,
        "difference_interval": _middle_95(difference(_bootstrap(kinds, counts, random))),
        "p_value": (as_large + 1) / (RESAMPLES + 1),
    }


def _arrays(texts: Texts, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """(kinds, columns), and (kinds,): the number of texts of each."""
    kinds = sorted(texts)
    counts = np.array([texts[kind] for kind in kinds], dtype=np.int64)
    return np.array(kinds, dtype=np.int64).reshape(-1, columns), counts


def _bootstrap(kinds: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(resamples, columns): the column totals of texts drawn with replacement."""
    if not len(kinds):
        return np.zeros((1, kinds.shape[1]))
    total = counts.sum()
    return _draws(lambda n: random.multinomial(total, counts / total, n) @ kinds)


def _draws(draw: Callable[[int], np.ndarray]) -> np.ndarray:
    """A hundred resamples at a time, since each has a number for every kind of text."""
    return np.concatenate([draw(100) for _ in range(RESAMPLES // 100)])


def _f1(totals: np.ndarray, left_out: int) -> np.ndarray:
    # Triples that were left out belong to no text, so they are misses in every resample.
    right, wrong = totals[..., 0], totals[..., 1] + left_out
    return 2 * right / np.maximum(2 * right + wrong, 1)


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
