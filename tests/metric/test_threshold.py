import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.metric import best_threshold, score

GOLD = [[["A", "r", name] for name in "abc"]]


def scored(pairs):
    return [[{"subject": "A", "relation": "r", "object": o, "score": s} for o, s in pairs]]


def test_the_threshold_is_midway_between_neighbouring_scores():
    predictions = scored([("a", 0.9), ("b", 0.7), ("x", 0.3), ("y", 0.2)])
    assert best_threshold(predictions, GOLD) == pytest.approx((0.5, 0.8))


def test_keeping_everything_puts_the_threshold_below_the_lowest_score():
    assert best_threshold(scored([("a", 0.9), ("b", 0.8)]), GOLD) == (0.4, 0.8)


@pytest.mark.parametrize("pairs", [[], [("x", 0.9)]])
def test_nothing_right_gives_one_half(pairs):
    assert best_threshold(scored(pairs), GOLD) == (0.5, 0.0)


levels = st.sampled_from([0.0, 0.25, 0.5, math.nextafter(0.5, 1), 1.0])


@given(st.lists(st.tuples(st.sampled_from("abcxyz"), levels), max_size=8))
def test_no_threshold_does_better_and_the_f1_is_what_filtering_gives(pairs):
    def f1(threshold):
        return score(scored(pair for pair in pairs if pair[1] >= threshold), GOLD)["f1"]

    threshold, best = best_threshold(scored(pairs), GOLD)
    assert best == f1(threshold) == max((f1(level) for _, level in pairs), default=0)
