"""Dates, times and durations are read as `datetime` reads them, and spelled as they came."""

import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import oddrows
from oddrows.runtime.messages import collect_notices
from oddrows.tables.columns import Column
from oddrows.tables.time_spelling import TimeKind
from oddrows.tables.time_survey import survey_times
from oddrows.tables.times import Status, read_times

EPOCH = dt.datetime(1970, 1, 1)


def moments(count=400, first=1975, years=60):
    seconds = np.random.default_rng(0).uniform(0, years * 365 * 86_400, count)
    return [dt.datetime(first, 1, 1) + dt.timedelta(seconds=one) for one in seconds]


def read(values, known=None):
    part = values if isinstance(values, pa.Array) else pa.array(values)
    with collect_notices() as notices:
        times = survey_times(Column("when", [part], [0]), known)
    return (times, *read_times(part, times), notices) if times else None


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d %H:%M",
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y%m%dT%H%M%S",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y",
        "%m-%d-%y",
        "%Y-%m",
        "%m/%Y",
        "%Y%m%d",
        "%d %B %Y",
        "%d-%b-%y",
        "%b %d, %Y",
        "%B %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y年%m月%d日",
    ],
)
def test_a_spelling_is_read_and_written_back(form):
    texts = [one.strftime(form) for one in moments()]
    times, seconds, statuses, notices = read(texts)
    wanted = [(dt.datetime.strptime(one, form) - EPOCH).total_seconds() for one in texts]
    np.testing.assert_allclose(seconds, wanted, rtol=0, atol=1e-6)
    assert list(map(times.spell, seconds)) == texts
    assert (statuses == Status.PLAIN).all()
    assert not notices


def test_numbers_without_padding_stay_so():
    texts = [f"{one.month}/{one.day}/{one.year} {one.hour}:{one.minute:02}" for one in moments()]
    times, seconds, _, _ = read(texts)
    assert list(map(times.spell, seconds)) == texts


def test_offsets_are_compared_in_utc():
    texts = ["2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00", "2024-03-30T20:00:00-05:30"]
    texts += ["2024-03-31T00:30:00Z", "2024-01-01T00:00:00+01:00"]
    times, seconds, _, _ = read(texts)
    assert seconds.tolist() == [dt.datetime.fromisoformat(one).timestamp() for one in texts]
    assert times.spell(seconds[3]) == texts[0]


@pytest.mark.parametrize(
    ("texts", "kind", "minutes"),
    [
        (
            ["7:10 a.m.", "12:05 a.m.", "12:30 p.m.", "9:00 p.m."],
            "time of day",
            [430, 5, 750, 1260],
        ),
        (["07:10", "23:59"], "time of day", [430, 1439]),
        (["1:30:00", "26:00:30", "120:00:00", "-0:45:00"], "duration", [90, 1560.5, 7200, -45]),
        (["2 days 01:00:00", "0 days 00:30:00"], "duration", [2940, 30]),
        (["1:30.0", "12:07.5"], "duration", [1.5, 12.125]),
    ],
)
def test_clocks_and_durations(texts, kind, minutes):
    times, seconds, _, _ = read(texts)
    assert (times.kind, (seconds / 60).tolist()) == (kind, minutes)
    assert list(map(times.spell, seconds)) == texts


@pytest.mark.parametrize(
    ("value", "kind", "seconds"),
    [
        (dt.date(1969, 12, 30), pa.date32(), -172_800),
        (dt.date(1970, 1, 3), pa.date64(), 172_800),
        (dt.datetime(2024, 5, 6, 7, 8, 9), pa.timestamp("ns"), 1_714_979_289),
        (dt.datetime(1970, 1, 1, 1, tzinfo=dt.UTC), pa.timestamp("ms", "+09:00"), 3600),
        (dt.time(1, 0, 1), pa.time32("s"), 3601),
        (dt.timedelta(days=-2, milliseconds=500), pa.duration("us"), -172_799.5),
        (19700102, pa.int64(), 86_400),
        (19700102.0, pa.float64(), 86_400),
    ],
)
def test_stored_types(value, kind, seconds):
    np.testing.assert_array_equal(
        read(pa.array([value, None, value], kind)[1:])[1], [np.nan, seconds]
    )


def test_days_that_do_not_exist_do_not_roll_over():
    odd = ["2023-02-29", "2024-04-31", "2024-13-01", "1900-02-29", "2024-01-01 25:00", "0000-00-00"]
    _, seconds, statuses, _ = read([*odd, "soon", "n/a", "2000-02-29", *["2024-02-29"] * 50])
    assert statuses[:9].tolist() == [Status.IMPOSSIBLE] * 6 + [Status.JUNK, Status.BLANK, 1]
    assert np.isnan(seconds[:8]).all()


def test_a_cell_in_the_other_order_is_not_swapped():
    _, seconds, statuses, _ = read([f"{day:02}/03/2024" for day in range(1, 29)] + ["03/25/2024"])
    assert seconds[3] == (dt.datetime(2024, 3, 4) - EPOCH).total_seconds()
    assert np.isnan(seconds[-1])
    assert statuses[-1] == Status.OTHER_ORDER


def test_an_order_that_nothing_settles_is_announced():
    times, _, _, notices = read(["01/02/2024", "03/04/2024"])
    assert times.is_guess
    assert "order of day and month" in notices[0]
    assert read([one.strftime("%y-%m-%d") for one in moments(first=2020, years=3)])[0].is_guess


def test_a_later_file_has_its_own_evidence_first():
    known, april = read(["25/03/2024"])[0], (dt.datetime(2024, 4, 3) - EPOCH).total_seconds()
    _, seconds, _, notices = read(["03/04/2024"], known)
    assert (seconds[0], notices) == (april, [])
    _, seconds, _, notices = read(["04/03/2024", "04/25/2024"], known)
    assert seconds[0] == april
    assert "month first" in notices[0]


def test_two_digit_years_do_not_break_a_column_in_two():
    born = moments(first=1930, years=75)
    seconds = read([one.strftime("%d/%m/%y") for one in born])[1]
    assert pd.to_datetime(seconds, unit="s").year.tolist() == [one.year for one in born]


@pytest.mark.parametrize(
    "texts",
    [
        [f"{year}-{(year + 1) % 100:02}" for year in range(1998, 2016)],
        ["2024-01-01", "2024-01-02 or so", "2024-01-03 at the latest"],
    ],
)
def test_what_only_looks_like_dates_stays_text(texts):
    assert read(texts) is None


def test_only_auto_reads_them_and_its_model_keeps_the_spelling(tmp_path):
    days = [one.strftime("%d.%m.%Y") for one in moments()]
    frame = pd.DataFrame({"when": days, "x": np.random.default_rng(0).normal(size=len(days))})
    oddrows.detect(frame).model.save(tmp_path / "model")
    times = oddrows.load(tmp_path / "model").schema["when"].times
    assert (times.kind, times.spell(86_400)) == (TimeKind.DATE, "02.01.1970")
    assert oddrows.detect(frame, method="lof").model.schema["when"].times is None


def test_the_command_reads_them_without_pandas(tmp_path):
    (tmp_path / "in.csv").write_text("when\n" + "".join(f"{one}\n" for one in moments()))
    command = [sys.executable, "-X", "importtime", "-m", "oddrows", "detect", tmp_path / "in.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Dates and times" in done.stdout
    assert "pandas.core" not in done.stderr
