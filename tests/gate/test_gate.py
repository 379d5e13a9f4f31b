"""Loads that `check` must stop, and loads that it must let through."""

import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.detectors.registry import METHODS
from oddrows.gate.tally import Sketch
from oddrows.models.archive import read_archive, write_archive

FIXTURES = Path(__file__).parent.parent / "fixtures"


def load(rows, night):
    random = np.random.default_rng(night)
    seconds = np.sort(random.integers(0, 86_400, rows)) + 86_400 * night
    return pd.DataFrame(
        {
            "order_id": np.arange(rows) + 100_000 * night,
            "at": pd.to_datetime(seconds + 1_700_000_000, unit="s").astype(str),
            "country": random.choice(["US", "DE", "FR"], rows),
            "email": [f"user{n}@example.org" for n in random.integers(10**8, 10**9, rows)],
            "price": random.lognormal(3, 0.4, rows).round(2),
            "weight": random.normal(10, 1, rows).round(2),
        }
    )


OLD, NEW = load(2000, 1), load(600, 2)


@cache
def model(method="auto", by=None):
    quick = {"max_generations": 1, "population": 8} if method == "mooda" else None
    return oddrows.detect(OLD, method, by=by, param=quick).model


def spoilt(column, value, share=1.0):
    is_sound = NEW.index % 20 >= 20 * share
    cells = NEW[column].astype(str) if isinstance(value, str) else NEW[column]
    return NEW.assign(**{column: cells.where(is_sound, value)})


def general(result):
    return {(one.column, one.kind) for one in result.run.general}


BROKEN = {
    "mostly blank": (spoilt("price", None, 0.9), "price", "blanks"),
    "all blank": (spoilt("price", None), "price", "blanks"),
    "blank text": (spoilt("email", "NULL", 0.3), "email", "blanks"),
    "blank dates": (spoilt("at", "", 0.3), "at", "blanks"),
    "blank ids": (spoilt("order_id", None, 0.3), "order_id", "blanks"),
    "half junk": (spoilt("price", "#DIV/0!", 0.45), "price", "junk"),
    "all junk": (spoilt("price", "#DIV/0!"), "price", "junk"),
    "junk in text": (spoilt("email", "#REF!", 0.2), "email", "junk"),
    "junk in dates": (spoilt("at", "0000-00-00 00:00:00", 0.3), "at", "junk"),
    "one value": (spoilt("price", 20.0), "price", "constant"),
    "one text": (spoilt("email", "nobody@example.org"), "email", "constant"),
    "one category": (spoilt("country", "US"), "country", "constant"),
    "the epoch": (spoilt("at", "1970-01-01 00:00:00"), "at", "constant"),
    "loaded twice": (pd.concat([NEW, NEW], ignore_index=True), "order_id", "duplicate"),
    "ids twice": (NEW.assign(order_id=NEW.order_id // 2), "order_id", "duplicate"),
    "new categories": (spoilt("country", "??"), "country", "new-categories"),
    "a column is gone": (NEW.drop(columns="order_id"), "order_id", "missing-column"),
    "cents": (NEW.assign(price=NEW.price * 100), "price", "drift"),
    "placeholders": (spoilt("weight", -9999, 0.6), "weight", "drift"),
    "no rows": (NEW[:0], None, "no-rows"),
}


@pytest.mark.parametrize("method", ["auto", "knn"])
@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_load_fails_and_has_no_clean_row(run, case, method):
    table, column, kind = BROKEN[case]
    model(method).save("model")
    table.to_csv("new.csv", index=False)
    outputs = ["--clean", "clean.csv", "--outliers", "odd.csv", "--findings", "found.csv"]
    outcome = run("check", "model", "new.csv", "--tolerate", 1, *outputs, "--report", "r.html")
    assert outcome.exit_code == 1
    assert outcome.stdout.startswith("Failed: the load is broken")
    assert pd.read_csv("clean.csv").empty
    assert Path("odd.csv").read_bytes() == Path("new.csv").read_bytes()
    found = (
        pd.read_csv("found.csv")
        .query("row.isna() and flagged")
        .astype({"column": object})
        .fillna({"column": ""})
    )
    assert [column or "", kind] in found[["column", "kind"]].values.tolist()
    assert "Failed: the load is broken" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_the_gate(method):
    assert not oddrows.check(model(method), NEW).run.gate.is_broken
    for case in ("all blank", "blank text", "no rows"):
        table, column, kind = BROKEN[case]
        result = oddrows.check(model(method), table)
        assert general(result) == {(column, kind)}
        assert result.to_dict()["passed"] is False
        assert (len(result.clean()), len(result.outliers())) == (0, len(table))


@pytest.mark.parametrize("rows", [1, 4, 20, 30_000])
def test_a_sound_load_of_any_size_passes(run, rows):
    model().save("model")
    load(rows, 40).to_csv("new.csv", index=False)
    outcome = run("check", "model", "new.csv", "--clean", "clean.csv")
    assert (outcome.exit_code, outcome.stdout[:7]) == (0, "Passed:")
    assert Path("clean.csv").read_bytes() == Path("new.csv").read_bytes()
    assert json.loads(run("check", "model", "new.csv", "--json").stdout)["passed"] is True


def test_shares_are_judged_by_the_size_of_the_load():
    known = oddrows.detect(OLD.assign(price=OLD.price.where(OLD.index % 5 > 0))).model
    half = NEW.assign(price=NEW.price.where(NEW.index % 2 > 0))
    assert oddrows.check(known, half[:20]).passed
    assert general(oddrows.check(known, half)) == {("price", "blanks")}
    large = load(30_000, 3)
    assert oddrows.check(known, large.assign(price=large.price.where(large.index % 4 > 0))).passed


def test_a_few_new_categories_are_normal():
    assert oddrows.check(model(), spoilt("country", "JP", 0.1)).passed


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_counters_and_the_calendar_move_on(method):
    def log(first, last):
        random, days = np.random.default_rng(first), np.repeat(np.arange(first, last), 20)
        dates = pd.Timestamp("2024-10-01") + pd.to_timedelta(days, "D")
        meter = 2000 * first + random.exponential(100, len(days)).cumsum().round(1)
        parts = {"date": dates.astype(str), "year": dates.year, "month": dates.month_name()}
        return pd.DataFrame(parts | {"meter": meter, "temp": random.normal(size=len(days))})

    known = oddrows.detect(log(0, 90), method).model
    for later in (log(400, 401), log(400, 401)[:3]):
        result = oddrows.check(known, later)
        assert (general(result), result.passed) == (set(), True)


def test_a_sorted_measurement_is_no_counter():
    known = oddrows.detect(OLD.sort_values("weight")).model
    later = NEW.sort_values("weight").assign(weight=lambda one: one.weight + 8)
    assert [one.column for one in oddrows.check(known, later).drift] == ["weight"]


def test_a_meter_that_leaps_to_the_largest_number_has_drifted():
    meter = np.random.default_rng(0).exponential(100, 500).cumsum().round(1)
    known = oddrows.detect(pd.DataFrame({"meter": meter}), "knn").model
    later = pd.DataFrame({"meter": [*(meter[-1] + 1000 + meter[:17]), 1e308, 1e308, 1e308]})
    assert [one.column for one in oddrows.check(known, later).drift] == ["meter"]


def test_an_id_may_gain_a_digit():
    known = oddrows.detect(OLD.assign(order_id=[f"A-{n}" for n in range(7800, 9800)])).model
    later = NEW.assign(order_id=[f"A-{n}" for n in range(9800, 10_400)])
    assert oddrows.check(known, later).passed
    later.loc[7, "order_id"] = "A-98070"
    assert np.flatnonzero(oddrows.check(known, later[:100]).is_outlier).tolist() == [7]


def test_sound_scales_and_codes_raise_no_alarm():
    random, rows = np.random.default_rng(0), 4000
    years = random.binomial(20, 0.55, rows)
    years[:9] = 0, 0, 0, 0, 0, 0, 1, 2, 2
    codes = [first + second for first in "ABCD" for second in "KLM"]
    states = random.choice(codes, rows)
    states[10:16] = "AX", "BY", "CZ", "QK", "RL", "SM"
    births = random.choice(["1", "2", "3", "4", "5p"], rows)
    table = pd.DataFrame({"years": years, "state": states, "births": births})
    assert oddrows.check(oddrows.detect(table).model, table).passed


def test_a_wild_id_is_listed_and_fails_no_load():
    later = NEW.assign(order_id=NEW.order_id.where(NEW.index != 7, 10**9))
    result = oddrows.check(model(), later)
    assert result.passed
    assert result.reasons([7])[7][0].column == "order_id"


def test_a_common_placeholder_does_not_drift_against_itself():
    table = spoilt("weight", -9999, 0.6)
    known = oddrows.detect(table).model
    result = oddrows.check(known, table)
    assert (general(result), result.flagged_count) == (set(), 360)
    assert oddrows.check(known, table.assign(weight=table.weight * 100)).drift


def test_rows_loaded_twice_without_an_id():
    columns = ["country", "price", "weight"]
    known, twice = oddrows.detect(OLD[columns], "knn").model, pd.concat([NEW, NEW])[columns]
    assert general(oddrows.check(known, twice)) == {(None, "duplicate")}


def test_files_may_each_number_their_own_rows(tmp_path):
    for night in (1, 2, 3):
        table = load(300, night).assign(order_id=np.arange(300))
        table.to_csv(tmp_path / f"{night}.csv", index=False)
    known = oddrows.detect(tmp_path / "1.csv").model
    assert oddrows.check(known, [tmp_path / "2.csv", tmp_path / "3.csv"]).passed
    assert not oddrows.check(known, [tmp_path / "2.csv", tmp_path / "2.csv"]).passed


def test_a_sketch_estimates_repeats_in_any_order():
    digests = np.random.default_rng(0).integers(0, 2**63, 200_000).astype(np.uint64)
    first, again = Sketch.of(digests), Sketch.of(digests[:50_000])
    assert first.repeats == 0
    assert (first + again).repeats == (again + first).repeats == pytest.approx(50_000, rel=0.05)


@pytest.mark.parametrize(("rows", "is_broken"), [(3, False), (594, True), (600, True)])
def test_rows_of_an_unknown_group_fail_and_are_not_clean(tmp_path, rows, is_broken):
    later = NEW.assign(country=np.where(NEW.index < rows, "XX", "US"))
    result = oddrows.check(model(by="country"), later, report=tmp_path / "r.html")
    assert (general(result), result.passed) == ({("country", "unjudged")}, False)
    assert len(result.clean()) == (0 if is_broken else 600 - rows)
    assert oddrows.check(model(by="country"), later, tolerate=1).passed != is_broken


def test_a_far_row_that_the_scores_miss_does_not_pass():
    known = oddrows.detect(OLD, "loop", threshold=1).model
    result = oddrows.check(known, NEW.assign(price=NEW.price.where(NEW.index != 7, 1e9)))
    assert (result.flagged_count, result.passed) == (0, False)
    assert np.flatnonzero(~result.is_clean).tolist() == [7]
    keep = result.findings().dropna(subset="row").assign(action="keep")
    assert oddrows.check(known, result.outliers(), accept=keep).passed


def test_tolerance_is_a_share_of_the_rows(run):
    later = NEW.assign(price=NEW.price.where(NEW.index >= 3, 1e6))
    assert [oddrows.check(model(), later, tolerate=s).passed for s in (0.0049, 0.005)] == [0, 1]
    assert len(oddrows.check(model(), later, tolerate=0.5).clean()) == 597
    for wrong in (-0.1, 2, float("nan"), "1%"):
        with pytest.raises(InputError, match="share from 0 to 1"):
            oddrows.check(model(), later, tolerate=wrong)


def test_every_missing_column_is_named():
    with pytest.raises(InputError, match="'price', which is missing, as are 'email', 'weight'"):
        oddrows.check(model(), NEW.drop(columns=["email", "price", "weight"]))


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_an_ignored_column_is_neither_kept_nor_missed(tmp_path, method):
    table = OLD.assign(country="secret" + OLD.country)
    oddrows.detect(table, method, ignore="country", save_model=tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())
    assert not general(oddrows.check(tmp_path / "m", NEW.drop(columns="country")))


def test_the_profile_waits_until_a_model_is_asked_for(tmp_path):
    OLD.to_csv(path := tmp_path / "old.csv", index=False)
    result = oddrows.detect(path, "knn")
    path.unlink()
    with pytest.warns(oddrows.Notice, match="only of the columns that were scored"):
        assert list(result.model.profile.columns) == ["price", "weight"]


def test_a_profile_that_does_not_add_up_is_refused(tmp_path):
    model().save(path := tmp_path / "m")
    stored = read_archive(path)
    stored.content["profile"]["columns"]["price"]["blank"] = 5000
    with path.open("wb") as sink:
        write_archive(stored, sink)
    with pytest.raises(InputError, match="do not fit together"):
        oddrows.load(path)


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_from_disk_and_on_dask(client, tmp_path, method):
    OLD.to_csv(old := tmp_path / "old.csv", index=False)
    twice = pd.concat([spoilt("email", "", 0.5)] * 2)
    twice.to_csv(new := tmp_path / "new.csv", index=False)
    twice[:0].to_csv(empty := tmp_path / "empty.csv", index=False)
    expected = oddrows.check(model(method), new).run.general
    assert {one.kind for one in expected} == {"blanks", "duplicate"}
    for place in ({}, {"client": client}):
        place |= {"memory": "400KB", "work_dir": tmp_path}
        oddrows.detect(old, method, save_model=tmp_path / "m", **place)
        result = oddrows.check(tmp_path / "m", new, **place)
        assert result.details["plan"] != "memory"
        assert result.run.general == expected
        assert not oddrows.check(tmp_path / "m", empty, **place).passed


@pytest.mark.parametrize("name", ["v1-auto", "v1-lof"])
def test_a_version_1_model_has_part_of_the_gate(name):
    known = oddrows.load(FIXTURES / f"{name}.oddrows")
    rows = pd.read_csv(FIXTURES / "v1-new-rows.csv")
    column = known.schema.measurements[0]
    assert not general(oddrows.check(known, rows))
    for value, kind in (np.nan, "blanks"), ("#REF!", "junk"), (rows[column].median(), "constant"):
        assert general(oddrows.check(known, rows.assign(**{column: value}))) == {(column, kind)}


def test_a_drifted_column_is_not_filled_in_from_the_model():
    random = np.random.default_rng(0)
    item, count = random.integers(12, size=3000), random.integers(1, 9, 3000)
    price = (item * 3.5 + 4.99).round(2)
    old = pd.DataFrame({"item": np.char.add("k", item.astype(str)), "n": count, "price": price})
    old["total"] = (old.n * old.price).round(2)
    found = oddrows.check(oddrows.detect(old).model, old.assign(price=old.price * 100)).findings()
    assert found.kind.tolist() == ["drift"]
