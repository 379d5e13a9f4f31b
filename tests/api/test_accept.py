"""Findings that a person has marked `keep`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.gate.test_gate import NEW, general, model, spoilt

ODD = NEW.copy()
ODD.loc[[5, 9], "price"] = 9000.5
ODD.loc[[9, 20], "weight"] = -9999


def keep(**cells):
    return pd.DataFrame([cells | {"action": "keep"}])


def flagged(result):
    assert (result.is_outlier == (result.scores > result.threshold)).all()
    return np.flatnonzero(result.is_outlier).tolist()


@pytest.mark.parametrize("by", [None, "country"])
@pytest.mark.parametrize("method", ["auto", "knn"])
@pytest.mark.parametrize("command", ["detect", "check"])
def test_accepting_every_finding_leaves_none(run, command, method, by):
    ODD.to_csv("new.csv", index=False)
    model(method, by).save("model")
    words = [command, "model", "new.csv"]
    if command == "detect":
        words = [command, "new.csv", "--method", method, *(["--by", by] if by else [])]
    assert run(*words, "--findings", "found.csv").exit_code == (command == "check")
    found = pd.read_csv("found.csv")
    assert {6, 10, 21} <= set(found.row)
    found.assign(action="keep").to_csv("keep.csv", index=False)
    outcome = run(*words, "--accept", "keep.csv", "--findings", "left.csv", "--clean", "clean.csv")
    assert outcome.exit_code == 0
    assert pd.read_csv("left.csv").empty
    assert Path("clean.csv").read_bytes() == Path("new.csv").read_bytes()
    assert "is an input" in run(*words, "--accept", "keep.csv", "--findings", "keep.csv").stderr


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        (keep(column="PRICE", value="9000,50"), [9, 20]),
        (keep(column="price", value=9000.6), [5, 9, 20]),
        (keep(column="price", value=9000.5, id=200_005, row=77), [9, 20]),
        (keep(column="price", value=9000.5, id=200_009), [5, 9, 20]),
        (keep(column="weight", value=-9999), [5, 9]),
        (keep(column="weight", value=-9999).assign(action="review"), [5, 9, 20]),
    ],
)
def test_a_line_matches_on_column_value_and_id(line, rows):
    assert flagged(oddrows.check(model(), ODD, accept=line)) == rows


def test_a_line_with_a_row_and_no_id_accepts_only_that_cell():
    table = ODD.drop(columns=["order_id", "email", "at"])
    lines = oddrows.detect(table).findings()
    lines.loc[lines.row == 21, "action"] = "keep"
    result = oddrows.detect(table, accept=lines)
    assert flagged(result) == [5, 9]
    assert np.flatnonzero(result.fixed().weight.isna()).tolist() == [9]
    assert not any("keep line" in notice for notice in result.notices)


def test_a_row_number_of_another_load_accepts_nothing_and_is_noticed():
    line = keep(row=77, column="weight", value=-9999)
    result = oddrows.check(model(), ODD, accept=line)
    assert flagged(result) == [5, 9, 20]
    assert any("1 keep line accepted nothing" in notice for notice in result.notices)
    assert flagged(oddrows.check(model(), ODD, accept=line.assign(row=None))) == [5, 9]
    assert not any("keep line" in one for one in oddrows.check(model(), NEW, accept=line).notices)


def test_the_row_number_tells_rows_of_one_id_apart():
    table = ODD.assign(order_id=ODD.order_id.replace(200_020, 200_009))
    line = keep(row=21, id=200_009, column="weight", value=-9999)
    found = oddrows.check(model(), table, accept=line).findings()
    assert found[found.column == "weight"].row.tolist() == [10]


def test_an_accepted_cell_is_not_repaired():
    assert oddrows.detect(ODD).fixed().weight.isna().sum() == 2
    result = oddrows.detect(ODD, accept=keep(column="weight", value=-9999))
    assert (result.fixed().weight == ODD.weight).all()
    assert result.scores[20] < 5


def test_a_finding_about_a_column_is_accepted_by_its_kind():
    cents = NEW.assign(price=NEW.price * 100)
    lines = oddrows.check(model(), cents).findings().assign(action="keep")
    result = oddrows.check(model(), cents, accept=lines)
    assert (result.passed, result.drift, len(result.clean())) == (True, [], len(NEW))
    assert not oddrows.check(model(), spoilt("price", None, 0.9), accept=lines).passed


def test_an_accepted_category_hides_no_other():
    lines = keep(column="country", value="Japan", kind="new-categories")
    assert oddrows.check(model(), spoilt("country", "Japan", 0.4), accept=lines).passed
    result = oddrows.check(model(), spoilt("country", "??", 0.4), accept=lines)
    assert general(result) == {("country", "new-categories")}


def test_an_accepted_group_is_clean_and_another_is_not():
    later = NEW.assign(country=np.select([NEW.index < 3, NEW.index < 5], ["XX", "YY"], "US"))
    lines = keep(column="country", value="XX", kind="unjudged")
    result = oddrows.check(model(by="country"), later, accept=lines)
    assert np.flatnonzero(~result.is_clean).tolist() == [3, 4]
    assert oddrows.check(model(by="country"), later.drop([3, 4]), accept=lines).passed
