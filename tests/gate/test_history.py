"""A model that remembers its past loads."""

import json
import zipfile
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.gate.forecast import forecast
from oddrows.models.archive import read_archive, write_archive
from oddrows.models.history import MOST_LOADS, Measure, Metric

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent.parent / "fixtures"
MONDAY = pd.Timestamp("2022-01-03")
STREETS = [f"{number} {name} Road" for number in range(10, 99) for name in ("Mill", "Station")]


def day(number, rows=None):
    """A depot's parcels. Saturday and Sunday bring a third as many."""
    random = np.random.default_rng(number)
    rows = rows or random.poisson(100 if number % 7 > 4 else 300)
    seconds = np.sort(random.integers(0, 86_400, rows)) + 86_400 * number
    gross = random.lognormal(3, 0.4, rows).round(2)
    return pd.DataFrame(
        {
            "parcel_id": np.arange(rows) + 1000 * number,
            "at": (MONDAY + pd.to_timedelta(seconds, "s")).astype(str),
            "depot": random.choice(["north", "south", "east", "west"], rows),
            "street": random.choice(STREETS, rows),
            "gross": gross,
            "net": (gross * random.uniform(0.9, 0.98, rows)).round(2),
            "celsius": random.normal(18, 2, rows).round(1),
        }
    )


def model_of(loads, **options):
    table = pd.concat([one.assign(night=n) for n, one in enumerate(loads)], ignore_index=True)
    return oddrows.detect(table, loads="at:day", ignore="night", **options).model


@cache
def model():
    return model_of(map(day, range(21)))


def found(result, fails=True):
    lines = result.findings().query("row.isna()")
    lines = lines[lines.flagged == fails].astype({"column": object}).fillna({"column": ""})
    return list(zip(lines.column, lines.kind, strict=True))


def keeps(result):
    return result.findings().assign(action="keep")


def size(known):
    known.write(sink := BytesIO())
    return len(sink.getvalue())


NEXT = day(21)


def dated(**shift):
    return NEXT.assign(at=(pd.to_datetime(NEXT["at"]) + pd.DateOffset(**shift)).astype(str))


def swapped(first, second):
    return NEXT.assign(**{first: NEXT[second], second: NEXT[first]})


INCIDENTS = {
    "a weekend's rows": (day(21, 100), "", "volume", "too few rows: 100, where about"),
    "one row": (NEXT[:1], "", "volume", "may be cut short"),
    "sent again": (day(19).iloc[::-1], "", "resent", "from 2 loads ago"),
    "a year old": (dated(years=-1), "at", "freshness", "about 2022-01-24"),
    "yesterday's date": (dated(days=-1), "at", "freshness", "out of date"),
    "far ahead": (dated(years=50), "at", "freshness", "leapt ahead"),
    "no east": (NEXT[NEXT.depot != "east"], "depot", "absent", 'never has "east"'),
    "one depot": (NEXT.assign(depot="east"), "depot", "constant", "default value"),
    "zeros": (
        NEXT.assign(celsius=NEXT.celsius.where(NEXT.index % 5 > 0, 0)),
        "celsius",
        "constant",
        "is 0 in 20%",
    ),
    "first blanks": (NEXT.assign(net=NEXT.net.where(NEXT.index > 9)), "net", "blanks", "0% was"),
    "cents": (NEXT.assign(gross=NEXT.gross * 100), "gross", "drift", "about 100 times its usual"),
    "thousands": (NEXT.assign(net=NEXT.net / 1000), "net", "drift", "about 1/1,000 of its usual"),
    "sign": (NEXT.assign(celsius=-NEXT.celsius), "celsius", "drift", "changed its sign"),
    "kelvins": (NEXT.assign(celsius=NEXT.celsius + 273.15), "celsius", "drift", "in kelvins"),
    "Fahrenheit": (
        NEXT.assign(celsius=(NEXT.celsius * 1.8 + 32).round(1)),
        "celsius",
        "drift",
        "in Fahrenheit",
    ),
    "rounded": (NEXT.assign(celsius=NEXT.celsius.round()), "celsius", "precision", "rounded"),
    "as text": (NEXT.astype({"net": str}), "net", "type", "stored as text, and was numbers"),
    "cut short": (NEXT.assign(street=NEXT.street.str[:8]), "street", "length", "cut short"),
    "capitals": (NEXT.assign(depot=NEXT.depot.str.upper()), "depot", "spelling", "capitals"),
    "day first": (
        NEXT.assign(at="24/01/2022" + NEXT["at"].str[10:]),
        "at",
        "spelling",
        "31/01/2024",
    ),
    "near swap": (swapped("gross", "net"), "gross", "swapped", "gross and net"),
    "text swap": (swapped("depot", "street"), "depot", "swapped", "depot and street"),
    "ids twice": (NEXT.assign(parcel_id=NEXT.parcel_id // 2), "parcel_id", "duplicate", "twice"),
}


@pytest.mark.parametrize("name", INCIDENTS)
def test_an_incident_fails_by_its_name_until_it_is_accepted(name):
    load, column, kind, words = INCIDENTS[name]
    result = oddrows.check(model(), load)
    assert found(result) == [(column, kind)]
    assert words in result.findings().why[0]
    assert (result.passed, len(result.clean())) == (False, 0)
    assert (column, kind) not in found(oddrows.check(model(), load, accept=keeps(result)))


def test_a_week_of_sound_loads_passes_without_a_word():
    known = model()
    for number in range(21, 28):
        result = oddrows.check(known, day(number))
        assert (result.passed, result.warnings) == (True, [])
        known = result.updated()
    assert len(known.history) == 28


def test_a_skipped_load_keeps_the_weekdays_in_place():
    saturday = oddrows.check(model(), day(26))
    assert (saturday.passed, found(saturday, fails=False)) == (True, [("at", "freshness")])
    assert found(oddrows.check(saturday.updated(), day(28, 100))) == [("", "volume")]


def test_a_cold_day_warns_and_its_wrong_cell_is_still_found():
    cold = NEXT.assign(celsius=(NEXT.celsius - 9).round(1))
    cold.loc[7, "celsius"] = 910
    result = oddrows.check(model(), cold)
    assert result.verdict.startswith("Passed, with 1 warning: 1 of")
    assert result.to_dict()["warnings"] == result.warnings
    assert str(result.reasons()[7][0]).startswith("celsius is 910")
    assert not any("blank" in one for one in result.notices)


def test_the_rules_file_turns_failures_and_warnings():
    cold, short = NEXT.assign(celsius=(NEXT.celsius - 9).round(1)), day(21, 100)
    rules = {"gate": {"warn": ["volume", "drift"]}, "columns": {"celsius": {"fail": ["drift"]}}}
    assert found(oddrows.check(model(), cold, rules=rules)) == [("celsius", "drift")]
    result = oddrows.check(model(), short, rules=rules)
    assert (result.passed, found(result, fails=False)) == (True, [("", "volume")])
    result.updated().write(sink := BytesIO())
    with zipfile.ZipFile(sink) as archive:
        assert (
            json.loads(archive.read("model.json"))["model"]["declared"]["columns"]
            == rules["columns"]
        )
    with pytest.raises(InputError, match="did you mean 'volume'"):
        oddrows.check(model(), NEXT, rules={"gate": {"fail": ["volumes"]}})


@pytest.mark.parametrize("place", [3, 20])
def test_one_past_incident_does_not_blind_it(place):
    loads = [*map(day, range(21))]
    loads[place] = loads[place].assign(celsius=loads[place].celsius * 100)[:30]
    known = model_of(loads)
    assert oddrows.check(known, NEXT).passed
    assert ("celsius", "drift") in found(
        oddrows.check(known, NEXT.assign(celsius=NEXT.celsius * 100))
    )
    assert found(oddrows.check(known, day(21, 30))) == [("", "volume")]


def test_a_wide_table_does_not_cry_wolf():
    def wide(number):
        random = np.random.default_rng(number)
        levels = np.exp(0.25 * random.standard_t(8, 60))
        table = pd.DataFrame(random.lognormal(3, 0.3, (40, 60)) * levels).add_prefix("x")
        return table.assign(at=str(MONDAY + pd.Timedelta(days=number)))

    known = model_of(map(wide, range(30)))
    results = [
        oddrows.check(known, wide(n).assign(at="2022-02-02 00:00:00")) for n in range(30, 50)
    ]
    assert sum(bool(found(one)) for one in results) <= 1


def test_the_usual_share_of_flagged_rows_is_tolerated():
    def dirty(number, every):
        load = day(number)
        return load.assign(celsius=load.celsius.where(load.index % every != 3, -999))

    known = model_of(dirty(number, 50) for number in range(21))
    usual = oddrows.check(known, dirty(21, 50))
    assert (usual.passed, len(usual.outliers())) == (True, len(NEXT[3::50]))
    assert not oddrows.check(known, dirty(21, 50), tolerate=0).passed
    assert not oddrows.check(known, dirty(21, 10)).passed


def test_a_declared_rule_that_was_always_kept_takes_no_tolerance():
    load, rules = (
        NEXT.assign(celsius=NEXT.celsius.where(NEXT.index != 5, 26.5)),
        {"columns": {"celsius": {"max": 26}}},
    )
    assert [oddrows.check(model(), one, rules=rules).passed for one in (NEXT, load)] == [
        True,
        False,
    ]


def test_an_accepted_shift_is_learned_and_no_other():
    def dearer(number, factor):
        load = day(number)
        return load.assign(celsius=(load.celsius * factor).round(1))

    accepted = keeps(oddrows.check(model(), dearer(21, 6)))
    outcomes = [
        oddrows.check(model(), dearer(21, n), accept=accepted).passed for n in (6.3, 60, 0.1)
    ]
    assert outcomes == [True, False, False]
    known = oddrows.check(model(), dearer(21, 6), accept=accepted).updated()
    for number in range(22, 27):
        assert not oddrows.check(known, dearer(number, 6000)).passed
        load = dearer(number, 6)
        load.loc[3, "celsius"] = 1080
        result = oddrows.check(known, load)
        assert (result.passed, result.ranking().tolist()) == (True, [3])
        known = result.updated()


def test_an_earlier_line_with_no_value_accepts_a_tenfold_shift_at_most():
    known = oddrows.detect(day(0)[["depot", "celsius"]]).model
    line = pd.DataFrame(
        [{"row": None, "column": "celsius", "value": None, "kind": "drift", "action": "keep"}]
    )
    loads = (day(1)[["depot"]].assign(celsius=day(1).celsius * n) for n in (6, 1000))
    assert [oddrows.check(known, one, accept=line).passed for one in loads] == [True, False]


def test_updates_keep_rules_limits_and_categories_current():
    def sales(number, fee=0, shops="ab"):
        random = np.random.default_rng(number)
        qty, price = random.integers(1, 9, 100), random.uniform(5, 9, 100).round(2)
        when = str(MONDAY + pd.Timedelta(days=number))
        meter = random.normal(100 * 1.08**number, 3, 100).round(1)
        columns = {"qty": qty, "price": price, "total": (qty * (price + fee)).round(2)}
        return pd.DataFrame(
            columns | {"at": when, "meter": meter, "shop": random.choice([*shops], 100)}
        )

    known = model_of(map(sales, range(8)))
    for number in range(8, 30):
        result = oddrows.check(known, sales(number, shops="abbbbaaaac"))
        assert (result.passed, result.flagged_count) == (True, 0)
        known = result.updated()
    assert known.schema["shop"].levels == ("a", "b", "c")
    load = sales(30, shops="abbbbaaaac")
    load.loc[[4, 9], ["meter", "total"]] = [
        [110, load.total[4]],
        [load.meter[9], load.total[9] + 3],
    ]
    assert np.flatnonzero(oddrows.check(known, load).is_outlier).tolist() == [4, 9]
    changed = oddrows.check(known, sales(30, fee=1, shops="abbbbaaaac"))
    assert not changed.passed
    known = oddrows.check(known, sales(30, 1, "abbbbaaaac"), accept=keeps(changed)).updated()
    assert oddrows.check(known, sales(31, 1, "abbbbaaaac")).flagged_count == 0


def test_the_nightly_command(run):
    for number in range(9):
        day(number).to_csv(f"{number}.csv", index=False)
    run("detect", *(f"{number}.csv" for number in range(7)), "--save-model", "m")
    assert run("check", "m", "7.csv", "--update", "m").exit_code == 0
    stored = Path("m").read_bytes()
    again = run("check", "m", "7.csv", "--update", "m", "--report", "r.html")
    assert (again.exit_code, Path("m").read_bytes()) == (1, stored)
    assert "sent again" in again.stdout
    assert "m was not written" in again.stderr
    assert run("check", "m", "8.csv", "--update", "8.csv").exit_code == 2
    described = run("describe", "m").stdout
    assert "- loads: 8" in described
    assert "`at`, middle date: 2022-01-11" in described
    assert run("check", "m", "8.csv", "--update", "m", "--clean", "/dev/full").exit_code == 2
    assert Path("m").read_bytes() == stored


def test_a_failed_load_teaches_nothing():
    with pytest.warns(oddrows.Notice, match="as it was"):
        assert len(oddrows.check(model(), NEXT[:9]).updated().history) == 21


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_files_and_a_column_give_the_same_history(tmp_path, method):
    paths = [tmp_path / f"{number}.csv" for number in range(6)]
    for number, path in enumerate(paths):
        day(number).to_csv(path, index=False)
    known, rows = oddrows.detect(paths, method).model, [len(day(n)) for n in range(6)]
    assert known.history.of(Metric(Measure.ROWS)).tolist() == rows
    assert found_kinds(oddrows.check(known, paths[2])) == ["resent"]
    assert oddrows.detect(paths, method, loads="none").model.history is None
    if method == "auto":
        cut = oddrows.detect(paths, loads="at:day").model.history
        np.testing.assert_array_equal(cut.values, known.history.values)
        weeks = oddrows.detect(
            pd.concat(map(day, range(5, 15)), ignore_index=True), loads="at:week"
        )
        expected = [sum(len(day(n)) for n in days) for days in (range(5, 7), range(7, 14), [14])]
        assert weeks.model.history.of(Metric(Measure.ROWS)).tolist() == expected


def found_kinds(result):
    return [one.kind for one in result.run.general]


@pytest.mark.parametrize(
    ("loads", "message"),
    [("nope", "no column 'nope'"), ("gross:day", "only dates"), ("at", "try --loads at:day")],
)
def test_loads_that_cannot_be_cut(loads, message):
    with pytest.raises(InputError, match=message):
        _ = oddrows.detect(NEXT, loads=loads).model


def test_a_model_of_one_table_gains_a_history_of_bounded_size():
    known, sizes = oddrows.detect(day(0, 40)).model, []
    assert oddrows.check(known, day(400, 5)).passed
    for number in range(1, MOST_LOADS + 6):
        known = oddrows.check(known, day(number, 40), tolerate=1).updated()
        sizes.append(size(known))
    assert len(known.history) == MOST_LOADS
    assert max(sizes) < 2 * sizes[29]
    assert found(oddrows.check(known, day(MOST_LOADS + 6, 5))) == [("", "volume")]


def test_one_table_passes_its_slices_and_fails_its_first_blanks():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"level": random.normal(size=4000).cumsum(), "gust": random.normal(size=4000)}
    )
    table["sky"] = random.choice(["sun", "rain", "fog"], 4000)
    table.loc[1000:1299, "gust"], table.loc[2000:2299, "sky"] = np.nan, "fog"
    known = oddrows.detect(table).model
    for first in (1000, 2000, table.level.idxmin() - 10, table.level.idxmax() - 10):
        assert oddrows.check(known, table[max(first, 0) :][:60]).passed
    assert found(oddrows.check(known, table.assign(gust=np.nan))) == [("gust", "blanks")]
    later = table.assign(level=table.level.where(table.index % 100 > 0))
    assert found(oddrows.check(known, later)) == [("level", "blanks")]


def test_memory_disk_and_dask_agree(client, tmp_path):
    pd.concat(map(day, range(14))).to_csv(old := tmp_path / "old.csv", index=False)
    load = day(14, 5000).assign(gross=lambda one: one.gross * 100).query("depot != 'east'")
    load.to_csv(new := tmp_path / "new.csv", index=False)
    day(14).to_csv(sound := tmp_path / "sound.csv", index=False)
    known = oddrows.detect(old, loads="at:day").model
    expected = oddrows.check(known, new).run.general
    assert {one.kind for one in expected} == {"volume", "drift", "absent"}
    for place in ({}, {"client": client}):
        place |= {"memory": "400KB", "work_dir": tmp_path}
        oddrows.detect(old, loads="at:day", save_model=tmp_path / "m", **place)
        result = oddrows.check(tmp_path / "m", new, **place)
        assert result.details["plan"] != "memory"
        assert result.run.general == expected
        assert oddrows.check(tmp_path / "m", sound, update=tmp_path / "m", **place).passed
        assert found_kinds(oddrows.check(tmp_path / "m", sound)) == ["resent"]


def test_a_history_names_no_rare_value():
    load = NEXT.assign(depot=NEXT.depot.where(NEXT.index > 1, "secret"))
    oddrows.check(model(), load).updated().write(sink := BytesIO())
    assert b"secret" not in sink.getvalue()


def test_stored_models_are_updated_or_refused_by_name(tmp_path):
    rows = FIXTURES / "v2-rows-rules.csv"
    oddrows.check(FIXTURES / "v2-auto-rules.oddrows", rows, tolerate=1, update=tmp_path / "m")
    assert found_kinds(oddrows.check(tmp_path / "m", rows)) == ["resent"]
    with pytest.raises(InputError, match="version 1 model cannot be updated"):
        oddrows.check(
            FIXTURES / "v1-auto.oddrows", FIXTURES / "v1-new-rows.csv", update=tmp_path / "m"
        )


def test_a_history_that_does_not_add_up_is_refused(tmp_path):
    model().save(path := tmp_path / "m")
    stored = read_archive(path)
    stored.content["history"]["metrics"].pop()
    with path.open("wb") as sink:
        write_archive(stored, sink)
    with pytest.raises(InputError, match="do not fit together"):
        oddrows.load(path)


def test_each_series_gets_the_method_that_fits_it():
    times = np.arange(37)
    series = np.column_stack([np.full(37, 5.0), 3.0 * times, (times % 7 == 1) * 9.0, times % 12])
    assert forecast(series[:-1], times).expected.tolist() == series[-1].tolist()


def first_model(loads, tmp_path):
    paths = [tmp_path / f"{number:02}.csv" for number in range(len(loads))]
    for load, path in zip(loads, paths, strict=True):
        load.to_csv(path, index=False)
    return oddrows.detect(paths).model


def test_a_guess_at_day_and_month_fails_no_load_and_is_settled(tmp_path):
    def load(number):
        return day(number, 300).assign(at=f"{number:02}/02/2025")

    model = first_model(list(map(load, range(1, 11))), tmp_path)
    for number in range(11, 20):
        result = oddrows.check(model, load(number))
        assert result.passed
        model = result.updated()
    assert "freshness" in set(
        oddrows.check(model, load(20).assign(at="03/02/2025")).findings().kind
    )


def test_an_optional_column_may_go_out_of_use_again(tmp_path):
    def load(number, is_used):
        codes = np.where(is_used & (np.arange(300) % 3 == 0), "SPRING", "")
        return day(number, 300).assign(promo=codes)

    for first_used, passes in (14, True), (0, False):
        model = first_model([load(one, one >= first_used) for one in range(20)], tmp_path)
        assert oddrows.check(model, load(20, False)).passed == passes
