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


def identity(finding):
    """Its wording and its action are left out, since a release may change them."""
    cells = (finding[key] for key in ("row", "column", "value", "kind", "flagged"))
    return tuple("" if cell is None else str(cell) for cell in cells)


def is_same(cell, recorded_text):
    """Numbers may differ in their last digits from one processor to another."""
    try:
        return float(cell) == pytest.approx(float(recorded_text), rel=1e-9, abs=1e-12)
    except (TypeError, ValueError):
        return ("" if cell is None else cell) == recorded_text


def assert_as_recorded(model, name, rows):
    result = oddrows.check(model, FIXTURES / f"v2-rows-{rows}.csv")
    then = recorded(SCORES, name, rows)
    np.testing.assert_allclose(result.scores, then.score, rtol=1e-9, atol=1e-12)
    assert result.is_outlier.tolist() == then.flagged.tolist()
    assert result.is_clean.tolist() == then.clean.tolist()

    found, wanted = result.findings().to_pylist(), recorded(FINDINGS, name, rows).to_dict("records")
    assert list(map(identity, found)) == list(map(identity, wanted))
    for own, line in zip(found, wanted, strict=True):
        assert is_same(own["score"], line["score"])
        assert is_same(own["expected"], line["expected"])


@pytest.mark.parametrize(("name", "rows"), RUNS)
def test_scores_and_findings_are_as_they_were(name, rows):
    assert_as_recorded(stored(name), name, rows)


@pytest.mark.parametrize(("name", "rows"), RUNS)
def test_saving_again_changes_nothing(tmp_path, name, rows):
    oddrows.load(stored(name)).save(tmp_path / "again")
    assert_as_recorded(tmp_path / "again", name, rows)


def test_every_model_is_of_version_2_and_has_its_record():
    assert {read_archive(stored(name)).version for name in NAMES} == {2}
    assert {name for name, _ in RUNS} == set(NAMES)
