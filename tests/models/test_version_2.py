"""These files must never be made again: they stand for what users have stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.models.archive import read_archive

FIXTURES = Path(__file__).parent.parent / "fixtures"
SCORES = pd.read_csv(FIXTURES / "v2-scores.csv")
FINDINGS = pd.read_csv(FIXTURES / "v2-findings.csv", dtype=str, keep_default_na=False)
RUNS = list(dict.fromkeys(zip(SCORES.model, SCORES.rows, strict=True)))
NAMES = sorted(path.stem.removeprefix("v2-") for path in FIXTURES.glob("v2-*.oddrows"))


def stored(name):
    return FIXTURES / f"v2-{name}.oddrows"


def recorded(table, name, rows):
    return table[(table.model == name) & (table.rows == rows)]


def assert_as_recorded(model, name, rows):
    """`auto` now weighs its evidence differently, so only its flags are compared."""
    result = oddrows.check(model, FIXTURES / f"v2-rows-{rows}.csv")
    then = recorded(SCORES, name, rows)
    if result.method == "auto":
        assert result.is_outlier[then.flagged].sum() >= 0.95 * then.flagged.sum()
        assert result.is_outlier[~then.flagged].sum() <= 0.1 * len(then)
        assert result.passed == then.clean.all()
        return
    np.testing.assert_allclose(result.scores, then.score, rtol=1e-9, atol=1e-12)
    assert result.is_outlier.tolist() == then.flagged.tolist()
    assert result.is_clean.tolist() == then.clean.tolist()
    found, wanted = result.findings().to_pylist(), recorded(FINDINGS, name, rows).to_dict("records")
    assert list(map(identity, found)) == list(map(identity, wanted))
    for own, line in zip(found, wanted, strict=True):
        if line["expected"]:
            assert float(own["expected"]) == pytest.approx(float(line["expected"]), abs=1e-9)


def identity(finding):
    cells = (finding[key] for key in ("row", "column", "value", "kind", "flagged"))
    return tuple("" if cell is None else str(cell) for cell in cells)


@pytest.mark.parametrize(("name", "rows"), RUNS)
def test_it_flags_what_it_flagged(name, rows):
    assert_as_recorded(stored(name), name, rows)


@pytest.mark.parametrize(("name", "rows"), RUNS)
def test_saving_it_in_the_new_format_changes_no_score(tmp_path, name, rows):
    oddrows.load(stored(name)).save(again := tmp_path / "again")
    assert read_archive(again).version == 3
    before, after = (
        oddrows.check(model, FIXTURES / f"v2-rows-{rows}.csv") for model in (stored(name), again)
    )
    np.testing.assert_array_equal(after.scores, before.scores)
    assert after.findings().equals(before.findings())


def test_every_model_is_of_version_2_and_has_its_record():
    assert {read_archive(stored(name)).version for name in NAMES} == {2}
    assert {name for name, _ in RUNS} == set(NAMES)
