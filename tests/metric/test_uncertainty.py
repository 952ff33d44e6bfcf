import numpy as np
import pytest
from scipy import stats

from tercet.metric import compare, f1_interval, score

RIGHT, WRONG = [["A", "r", "B"]], [["B", "r", "A"]]


def test_the_interval_agrees_with_scipys_bootstrap_over_texts():
    sizes = np.random.default_rng(1).integers(0, 4, size=(3, 120))
    right, spurious, missed = (
        [[["A", kind, str(i)] for i in range(count)] for count in row]
        for kind, row in zip("abc", sizes, strict=True)
    )
    predictions = [a + b for a, b in zip(right, spurious, strict=True)]
    gold = [a + b for a, b in zip(right, missed, strict=True)]

    def f1(right, spurious, missed, axis):
        return 2 * right.sum(axis) / (2 * right + spurious + missed).sum(axis)

    expected = stats.bootstrap(tuple(sizes), f1, paired=True, method="percentile", random_state=0)
    low, high = f1_interval(predictions, gold)
    assert (low, high) == pytest.approx(tuple(expected.confidence_interval), abs=0.004)
    assert low < score(predictions, gold)["f1"] < high
    assert f1_interval(predictions[::-1], gold[::-1]) == (low, high)
    assert f1_interval(predictions, gold, seed=1) != (low, high)


@pytest.mark.parametrize("texts, f1", [([], 0), ([[]], 0), ([RIGHT] * 3, 1)])
def test_without_variation_the_interval_is_a_point(texts, f1):
    assert f1_interval(texts, texts) == (f1, f1)
    assert compare(texts, texts, texts) == {
        "baseline_f1": f1,
        "difference": 0,
        "difference_interval": (0, 0),
        "p_value": 1,
    }


@pytest.mark.parametrize("wins, losses", [(9, 2), (2, 9), (5, 4), (25, 0)])
def test_with_one_triple_per_text_the_paired_test_is_the_sign_test(wins, losses):
    ties = [RIGHT, WRONG] * 20
    ours = [RIGHT] * wins + [WRONG] * losses + ties
    theirs = [WRONG] * wins + [RIGHT] * losses + ties
    result = compare(ours, theirs, [RIGHT] * len(ours))
    assert result["difference"] == pytest.approx((wins - losses) / len(ours))
    assert result["baseline_f1"] == pytest.approx((losses + 20) / len(ours))
    assert result["p_value"] == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.01)
    assert result["p_value"] > 0
    low, high = result["difference_interval"]
    assert low < result["difference"] < high
