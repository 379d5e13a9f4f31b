"""These files must never be made again: they stand for what users have stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows

FIXTURES = Path(__file__).parent.parent / "fixtures"
CHECKS = pd.read_csv(FIXTURES / "v1-checks.csv").fillna({"column": "", "evidence": ""})
SCORES = pd.read_csv(FIXTURES / "v1-scores.csv")
NAMES = sorted(path.stem.removeprefix("v1-") for path in FIXTURES.glob("v1-*.oddrows"))


def stored(name):
    return FIXTURES / f"v1-{name}.oddrows"


def new_rows(name):
    return FIXTURES / ("v1-new-rows.csv" if name in SCORES else "v1-shop-rows.csv")


@pytest.mark.parametrize("name", SCORES.columns)
def test_version_1_files_open_and_score_as_they_did(name):
    result = oddrows.check(stored(name), new_rows(name))
    np.testing.assert_allclose(result.scores, SCORES[name], rtol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_scores_flags_and_first_reasons_are_as_they_were(name):
    result, then = oddrows.check(stored(name), new_rows(name)), CHECKS[CHECKS.model == name]
    np.testing.assert_allclose(result.scores, then.score, rtol=1e-9, atol=1e-12)
    assert result.is_outlier.tolist() == then.flag.tolist()
    reasons = result.reasons(range(len(then))).values()
    for why, row in zip(reasons, then.itertuples(), strict=True):
        assert bool(why) == bool(row.column)
        if why:
            assert (why[0].column, why[0].evidence or "") == (row.column, row.evidence)
            numbers = np.array([why[0].value, why[0].expected], float)
            np.testing.assert_allclose(numbers, [row.value, row.expected], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_saving_again_changes_no_score(tmp_path, name):
    oddrows.load(stored(name)).save(tmp_path / "again")
    before = oddrows.check(stored(name), new_rows(name))
    after = oddrows.check(oddrows.load(tmp_path / "again"), new_rows(name))
    np.testing.assert_array_equal(after.scores, before.scores)
    np.testing.assert_array_equal(after.is_outlier, before.is_outlier)
