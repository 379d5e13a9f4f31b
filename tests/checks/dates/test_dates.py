"""Wrong dates, wrong spellings, broken orders and far spans, planted with pandas."""

import warnings

import numpy as np
import pandas as pd
import pytest

import oddrows

KINDS = ["placeholder", "extreme", "format", "not-a-date", "rule", "span"]


def shipments(rows=2000, start="2024-01-01", form="%Y-%m-%d", seed=0):
    random = np.random.default_rng(seed)
    placed = pd.Timestamp(start) + pd.to_timedelta(np.sort(random.integers(0, 200, rows)), "D")
    sent = placed + pd.to_timedelta(random.integers(0, 7, rows), "D")
    columns = {"n": np.arange(rows), "a": placed.strftime(form), "b": sent.strftime(form)}
    return pd.DataFrame(columns | {"kg": random.normal(20, 2, rows).round(3)})


def moved(frame, row, column, days):
    frame.loc[row, column] = str(
        (pd.Timestamp(frame[column][row]) + pd.Timedelta(days, "D")).date()
    )


def findings(result):
    table = result.findings()
    table = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    table = table[table.kind.isin(KINDS) & table.row.notna()]
    return table.set_index(table.row.astype(int) - 1)


def found(frame):
    with warnings.catch_warnings(action="ignore"):
        return findings(oddrows.detect(frame))


def verdicts(frame):
    return {
        row: (one["column"], one.kind, one.action, one.flagged)
        for row, one in found(frame).iterrows()
    }


def spoilt():
    frame = shipments()
    frame.loc[[5, 6, 7, 8, 9], "a"] = ["1900-01-01", "2204-01-02", "2024-02-30", "#REF!", "soon"]
    frame.loc[[10, 11], "b"] = ["9999-12-31", "0000-00-00"]
    frame.loc[12, "a"] = pd.Timestamp(frame.a[12]).strftime("%d %b %Y")
    for row, column, days in (900, "b", -30), (1000, "a", 30), (1100, "b", 60):
        moved(frame, row, column, days)
    return frame


def test_each_error_is_found_in_its_own_cell():
    assert verdicts(spoilt()) == {
        5: ("a", "placeholder", "blank", True),
        6: ("a", "extreme", "review", True),
        7: ("a", "not-a-date", "review", True),
        8: ("a", "not-a-date", "blank", True),
        9: ("a", "not-a-date", "review", True),
        10: ("b", "placeholder", "review", True),
        11: ("b", "not-a-date", "blank", True),
        12: ("a", "format", "replace", True),
        900: ("b", "rule", "review", True),
        1000: ("a", "rule", "review", True),
        1100: ("b", "span", "review", True),
    }


def test_findings_show_dates_as_dates():
    frame = spoilt()
    table = found(frame)
    assert table.replacement[12] == shipments().a[12]
    assert f"b is {frame.b[900]}, before a ({frame.a[900]})" in table.why[900]
    days = (pd.Timestamp(frame.b[1100]) - pd.Timestamp(frame.a[1100])).days
    assert f"{days} days after a" in table.why[1100]
    assert not table.why.str.contains(r"\d{9}").any()


def test_the_answers_are_the_same_by_every_route(tmp_path):
    frame, path = spoilt(), tmp_path / "in.csv"
    frame.to_csv(path, index=False)
    first = oddrows.detect(path)
    first.model.save(tmp_path / "model")
    wanted = findings(first).why.to_dict()
    assert len(wanted) == 11
    assert findings(oddrows.check(tmp_path / "model", path)).why.to_dict() == wanted
    assert findings(oddrows.detect(path, memory="50KB")).why.to_dict() == wanted
    mixed = frame.sample(frac=1, random_state=0)
    table = found(mixed.reset_index(drop=True))
    assert dict(zip(mixed.index[table.index], table.why, strict=True)) == wanted


@pytest.mark.parametrize("rows", [6, 500])
def test_time_moves_on(rows):
    model, later = oddrows.detect(shipments()).model, shipments(rows, "2029-03-01", seed=1)
    later.loc[2, "a"] = "2209-03-01"
    later.loc[4, "b"] = str((pd.Timestamp(later.a[4]) - pd.Timedelta(3, "D")).date())
    assert findings(oddrows.check(model, later)).kind.to_dict() == {2: "extreme", 4: "rule"}


def test_a_slip_of_ten_years():
    frame = shipments()[["a", "kg"]]
    frame.loc[70, "a"] = "2014" + frame.a[70][4:]
    assert verdicts(frame) == {70: ("a", "extreme", "review", True)}


def test_history_has_a_long_tail():
    ages = np.random.default_rng(0).lognormal(3, 0.8, 3000).clip(max=1500) * 365
    days = np.datetime64("2024-01-01") - ages.astype("m8[D]")
    assert not verdicts(pd.DataFrame({"built": [*days.astype(str), "1970-01-01", "1900-01-01"]}))


def test_an_open_end_is_a_convention():
    frame = shipments()
    frame.loc[::3, "b"] = "9999-12-31"
    frame.loc[1::10, "b"] = "offen"
    assert not found(frame).flagged.any()


def test_day_and_month_are_never_swapped():
    frame = shipments(form="%d/%m/%Y")
    frame.loc[3, "a"] = "01/25/2024"
    assert verdicts(frame) == {3: ("a", "format", "review", True)}
    frame = shipments()[["a", "kg"]]
    frame.loc[[3, 4], "a"] = ["01/02/2024", "25/01/2024"]
    assert found(frame).replacement.fillna("").to_dict() == {3: "", 4: "2024-01-25"}


def test_nothing_rests_on_a_guess():
    random = np.random.default_rng(0)
    days, months = random.integers(1, 10, 600), random.integers(2, 13, 600)
    columns = {"a": days, "b": days + random.integers(0, 4, 600)}
    frame = pd.DataFrame(
        {
            n: [f"{d}/{m}/2024" for d, m in zip(own, months, strict=True)]
            for n, own in columns.items()
        }
    )
    frame.loc[[8, 9], "b"] = ["1/1/2024", "1/1/2204"]
    assert found(frame).kind.to_dict() == {9: "extreme"}
    frame.loc[0] = "13/5/2024"
    assert found(frame).kind.to_dict() == {8: "rule", 9: "extreme"}


def test_a_date_stands_for_its_whole_day():
    frame = shipments()
    hours = pd.to_timedelta(np.random.default_rng(1).integers(0, 86_400, len(frame)), "s")
    frame["a"] = pd.to_datetime(frame.a) + hours
    moved(frame, 900, "b", -9)
    assert found(frame).kind.to_dict() == {900: "rule"}


def test_hours_lie_on_a_circle():
    minutes = np.random.default_rng(0).normal(-70, 30, 1000).astype(int) % 1440
    frame = pd.DataFrame({"bed": [f"{one // 60:02}:{one % 60:02}" for one in minutes]})
    assert (minutes < 60).any()
    frame.loc[3, "bed"] = "11:00"
    assert verdicts(frame) == {3: ("bed", "extreme", "review", False)}


def test_an_order_between_numbers_ends_at_a_cliff():
    random = np.random.default_rng(0)
    low = random.normal(100, 20, 3000).round(2)
    frame = pd.DataFrame({"low": low, "high": (low + random.exponential(5, 3000)).round(2)})
    frame.loc[7, "high"] = frame.low[7] - 3
    assert found(frame).kind.to_dict() == {7: "rule"}
    frame["high"] = (low + random.normal(15, 5, 3000)).round(2)
    assert (frame.high < frame.low).any()
    assert not verdicts(frame)


def test_a_tail_of_dates_may_cross_zero():
    frame = shipments()
    late = pd.to_timedelta(np.random.default_rng(0).normal(12, 5, len(frame)).round(), "D")
    frame["b"] = (pd.to_datetime(frame.a) + late).astype(str)
    assert (frame.b < frame.a).any()
    assert not verdicts(frame)


def test_a_placeholder_beside_one_date():
    frame = shipments().assign(a="2020-01-01")[["a", "kg"]]
    frame.loc[3, "a"] = "1900-01-01"
    assert verdicts(frame) == {3: ("a", "placeholder", "blank", True)}


def test_a_date_of_another_century_is_quoted_with_it():
    frame = shipments(start="1999-10-01", form="%d/%m/%y")
    frame.loc[7, "b"] = "1900-01-01"
    reasons = oddrows.detect(frame).findings().why
    assert any(one.startswith("b is 01/01/1900, which stands for no date") for one in reasons)
