import numpy as np
import pytest

from oddrows import InputError, Notice
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.fences import far_fence, population_fence


def flagged(scores, **rule):
    scores = np.array(scores, float)
    return np.flatnonzero(Cutoff(far_fence, **rule).apply(scores, scores)[0]).tolist()


def test_top_breaks_a_tie_by_row_number_and_says_so():
    with pytest.warns(Notice, match="rows tie"):
        assert flagged([1, 5, 9, 5, 5], top=2) == [1, 2]


def test_contamination_never_splits_a_tie():
    with pytest.warns(Notice, match="none of them"):
        assert flagged([1, 5, 9, 5, 5], contamination=0.4) == [2]


def test_contamination_is_a_share_of_the_rows():
    assert flagged(range(100), contamination=0.07) == list(range(93, 100))


def test_equal_scores_have_no_outliers():
    assert flagged([2] * 9) == flagged([2] * 9, top=3) == []


def test_the_automatic_cut_can_flag_nothing():
    scores = np.random.default_rng(0).exponential(size=5000)
    assert flagged(scores) == []
    assert flagged([*scores, 500]) == [5000]


def test_a_second_population_is_cut_off_though_it_fills_the_tail():
    random = np.random.default_rng(0)
    ordinary, odd = random.lognormal(0, 0.1, 900), 2 + random.pareto(1, 100)
    scores = np.append(ordinary, odd)
    fence = population_fence(scores, 2)
    assert (odd > fence).all()
    assert (ordinary > fence).mean() < 0.02
    assert population_fence(ordinary, 0) == population_fence(scores, odd.max()) == np.inf


@pytest.mark.parametrize("power", [1, 3, 6, 12])
def test_a_smooth_tail_is_no_second_population(power):
    scores = 1 + np.random.default_rng(0).pareto(power, 5000)
    assert population_fence(scores, 0) == np.inf


@pytest.mark.parametrize(
    "rule",
    [{"top": -1}, {"top": 6}, {"top": 1.5}, {"contamination": 0.9}, {"top": 1, "threshold": 2}],
)
def test_impossible_cuts_are_refused(rule):
    with pytest.raises(InputError):
        flagged(range(5), **rule)
