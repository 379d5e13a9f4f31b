"""What holds of `auto` as a whole."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import oddrows
from oddrows import AutoDetector
from oddrows.checks.verdict import decided, row_scores
from oddrows.detectors.proposals import Claim, Proposal
from tests.checks.tables import findings, sales, spoilt
from tests.generate import awkward_tables

pytestmark = pytest.mark.slow

KINDS = {"not-a-number": 5, "placeholder": 10, "exception": 4, "extreme": 6, "inconsistent": 5}


def test_even_odds_score_six_and_each_doubling_adds_one():
    doubted = Proposal("extreme", "x", np.arange(4), np.array([0.5, 1, 2, 8]), "", claim=Claim.SIZE)
    scores = row_scores(np.zeros(4), decided([doubted]))
    assert scores.tolist() == [5.5, 5.5, 7, 9]


def test_a_likely_error_accounts_for_what_was_judged_by_it():
    price = Proposal("conflict", "price", np.array([0, 1]), np.array([9, 0.5]), "price")
    total = Proposal("rule", "total", np.array([0, 1, 2]), 9.0, "total", relies_on=("price",))
    found = {(one.column, row) for one in decided([price, total]) for row in one.rows.tolist()}
    assert found == {("price", 0), ("price", 1), ("total", 1), ("total", 2)}


def test_a_row_scores_as_its_strongest_finding_and_a_cell_gets_one_verdict():
    result, found = oddrows.detect(spoilt()), findings(spoilt())
    assert Counter(found.kind) == KINDS | {"group": 8}
    assert not found.duplicated(["row", "column"]).any()
    strongest = found.score.groupby(level=0).max()
    lead = result.scores[strongest.index] - strongest
    assert ((lead >= 0) & (lead < 0.5)).all()
    assert np.delete(result.scores, strongest.index).max() < 5
    assert np.flatnonzero(result.is_outlier).tolist() == list(range(30))
    assert (result.is_outlier == (result.scores > 6)).all()


@pytest.mark.parametrize("options", [{}, {"threshold": 12}, {"top": 34}, {"memory": "100KB"}])
def test_the_counts_of_causes_agree_with_the_findings(tmp_path, options):
    spoilt().to_csv(path := tmp_path / "in.csv", index=False)
    result, found = oddrows.detect(path, **options), findings(path, **options)
    for is_flagged in (True, False):
        counts = found[found.flagged == is_flagged].groupby("kind").size()
        listed = [count for count, _ in result.causes(is_flagged)]
        assert listed == sorted(counts[counts >= 3], reverse=True)
    assert found[found.flagged].row.nunique() == result.flagged_count


def test_unusual_rows_are_listed_apart_and_stay_in_the_clean_file(run, tmp_path):
    spoilt().to_csv("in.csv", index=False)
    wrong, unusual = run("detect", "in.csv", "--clean", "clean.csv").stdout.split("Unusual, but")
    assert all(f"{kind}: " in wrong for kind in KINDS)
    assert "10 rows: age is -999" in wrong
    assert "whale" not in wrong
    assert '8 rows: kg is far too high, but that is usual in rows whose kind is "whale"' in unusual
    assert (tmp_path / "clean.csv").read_text().count("whale") == 8


@pytest.mark.parametrize("count", [3000, 50_000])
def test_a_shuffle_changes_no_score(count):
    frame, order = spoilt(count), np.random.default_rng(1).permutation(count)
    shuffled = oddrows.detect(frame.iloc[order].reset_index(drop=True), jobs=1)
    assert (shuffled.scores == oddrows.detect(frame).scores[order]).all()


@pytest.mark.parametrize("count", [3000, 70_000])
def test_units_and_the_order_of_columns_hardly_matter(count):
    frame = sales(count)
    first = oddrows.detect(frame).ranking(20)
    for changed in (frame.assign(price=frame.price * 1.8), frame.iloc[:, ::-1]):
        assert len(np.intersect1d(oddrows.detect(changed).ranking(20), first)) >= 19


@pytest.mark.parametrize(("count", "memory"), [(3000, "100KB"), (50_000, "2MB")])
def test_the_answer_from_disk_is_the_same(tmp_path, count, memory):
    spoilt(count).to_csv(path := tmp_path / "in.csv", index=False)
    here, there = oddrows.detect(path), oddrows.detect(path, memory=memory)
    assert (here.details["plan"], there.details["plan"]) == ("memory", "disk")
    assert (here.scores == there.scores).all()
    assert here.findings().equals(there.findings())


@given(awkward_tables())
def test_scores_are_finite_and_belong_to_the_row_alone(rows):
    model = AutoDetector(novelty=True).fit(rows)
    assert np.isfinite(model.outlier_scores_).all()
    assert -model.score_samples(rows[-1:])[0] == model.outlier_scores_[-1]
