"""Spikes, stuck stretches and gaps."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.checks.series import check, sorting
from oddrows.models.archive import read_archive
from oddrows.tables import exchange
from tests.models.test_misfits import is_refused
from tests.reference import sequences

KINDS = "spike", "stuck", "gap"


def log(count=1500, seed=0, level=15.0, start="2024-01-13", beat="15min"):
    noise = np.random.default_rng(seed).normal(0, 0.05, count)
    values = level + 8 * np.sin(np.arange(count) * 2 * np.pi / 400 + seed) + noise
    times = pd.date_range(start, periods=count, freq=beat)
    return pd.DataFrame({"zeit": times, "wert": values.round(3)})


def faulty(seed=0, level=15.0, **options):
    frame = log(seed=seed, level=level, **options)
    for rows in ([100 + seed], [310, 311], [1290]):
        frame.loc[rows, "wert"] += 7 * np.sign(level - frame.wert[rows[0]])
    first = 600 + int((frame.wert[600:800] - level).abs().argmin())
    frame.loc[first : first + 39, "wert"] = frame.wert[first]
    return frame.drop(index=range(1000, 1020)).reset_index(drop=True)


def stations(late=0):
    parts = [faulty(n, 15.0 + 6 * n).assign(ort=name) for n, name in enumerate(["A", "B", "C"])]
    parts = [
        one.assign(zeit=one.zeit + pd.Timedelta(seconds=late * n)) for n, one in enumerate(parts)
    ]
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


def events(result):
    found = result.findings()
    return {kind: sorted(found.row[found.kind == kind] - 1) for kind in KINDS}


def reference(frame):
    found = {kind: [] for kind in KINDS}
    for _, own in frame.sort_values("zeit").groupby(frame.get("ort", lambda _: 0)):
        values, rows = own.wert.tolist(), own.index
        found["spike"] += rows[sequences.spikes(values, 25)].tolist()
        found["stuck"] += rows[sequences.stuck(values, 20)].tolist()
        found["gap"] += rows[sequences.gaps(own.zeit.tolist(), 5)].tolist()
    assert all(found.values())
    return {kind: sorted(rows) for kind, rows in found.items()}


NOTHING = {kind: [] for kind in KINDS}


@pytest.mark.parametrize(
    "frame",
    [faulty(), stations(), stations(late=7), stations().replace({"A": 1, "B": 2, "C": 3})],
    ids=["one", "panel", "own clocks", "numbered"],
)
def test_events_match_the_reference(frame):
    result, wanted = oddrows.detect(frame.infer_objects()), reference(frame)
    assert events(result) == wanted
    assert np.flatnonzero(result.is_outlier).tolist() == sorted(wanted["spike"] + wanted["stuck"])


def test_the_same_from_disk_on_dask_in_check_and_shuffled(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(exchange, "_FEWEST_ROWS", 700)
    monkeypatch.setattr(sorting, "_SLICE_ROWS", 300)
    monkeypatch.setattr(check, "_MOST_ROWS", 1300)
    frame = stations()
    frame = pd.concat([frame, frame.loc[reference(frame)["spike"][:2]]], ignore_index=True)
    first = oddrows.detect(frame, save_model=tmp_path / "model")
    assert events(first)["spike"] == [
        *reference(frame[:-2])["spike"],
        len(frame) - 2,
        len(frame) - 1,
    ]
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(set_as_default=False, **options) as client:
        others = [oddrows.detect(frame, client=client)]
    others += [oddrows.detect(frame, memory="500KB"), oddrows.check(tmp_path / "model", frame)]
    for other in others:
        pd.testing.assert_frame_equal(other.findings(), first.findings())
    np.testing.assert_allclose(
        oddrows.detect(frame[::-1].reset_index(drop=True)).scores[::-1], first.scores
    )


def test_a_log_that_was_loaded_twice_keeps_its_order():
    frame = stations()
    found = events(oddrows.detect(pd.concat([frame, frame], ignore_index=True)))
    for kind, rows in reference(frame).items():
        assert found[kind] == [*rows, *(row + len(frame) for row in rows)]


def test_a_model_judges_a_short_new_log(tmp_path):
    oddrows.detect(log(), save_model=tmp_path / "model")
    new = log(30, start="2024-01-29")
    new.loc[12, "wert"] -= 6
    assert events(oddrows.check(tmp_path / "model", new)) == NOTHING | {"spike": [12]}


def test_a_spike_gives_its_grounds_though_a_placeholder_is_beside_it():
    frame = log()
    frame.loc[[200, 900, 901], "wert"] = -9999
    wanted, frame.loc[201, "wert"] = frame.wert[201], 22.5
    (spike,) = oddrows.detect(frame).findings().query("kind == 'spike'").itertuples()
    assert spike.row == 202
    assert abs(float(spike.expected) - wanted) < 0.3
    assert f"from {frame.wert[199]} to 22.5 and back to {frame.wert[202]}" in spike.why


def innocent_logs():
    random, frame = np.random.default_rng(1), log(3000)
    step, wert = np.arange(3000), frame.wert
    yield "a new level", frame.assign(wert=wert + 9 * (step > 700))
    yield "a ceiling", frame.assign(wert=wert.clip(upper=22.5))
    yield (
        "one dry spell",
        frame.assign(wert=(wert - 9 * np.exp(-(((step - 700) / 90) ** 2))).clip(5)),
    )
    bursts = random.pareto(1.5, 3000) * (random.random(3000) < 0.05)
    yield "gusts", frame.assign(wert=wert + bursts.clip(0, 6))
    yield "a nightly job", frame.assign(wert=wert + 5 * (step % 96 == 0))
    yield "an angle", frame.assign(wert=(3 * wert + step / 9 + random.normal(0, 2, 3000)) % 360)
    is_open = frame.zeit.dt.hour.between(8, 17) & (frame.zeit.dt.day_of_week < 5)
    yield "nights and weekends", frame[is_open].assign(wert=wert[: is_open.sum()].to_numpy())
    days = log(1500, beat="D")
    yield "a yearly sale", days.assign(wert=days.wert + 7 * (days.zeit.dt.day_of_year == 330))


@pytest.mark.parametrize("frame", [pytest.param(one, id=name) for name, one in innocent_logs()])
def test_what_series_really_do_is_no_finding(frame):
    assert events(oddrows.detect(frame, time="zeit")) == NOTHING


def test_a_meter_may_be_reset_but_not_fall_for_a_row():
    total = np.cumsum(np.random.default_rng(0).uniform(0.9, 1.1, 900)).round(2)
    total[600:] -= total[600]
    total[250] = total[249] - 1.5
    assert events(oddrows.detect(log(900).assign(wert=total))) == NOTHING | {"spike": [250]}


def test_neighbours_vouch_for_a_flood_but_not_for_a_wrong_unit():
    frame = log(5000)
    frame["wert"] += 300 * np.exp(-(((np.arange(5000) - 2500) / 5) ** 2))
    frame.loc[900:904, "wert"] *= 100
    assert np.flatnonzero(oddrows.detect(frame).is_outlier).tolist() == [*range(900, 905)]


def flood():
    """It comes at once, and ebbs."""
    frame = log(5000)
    frame.loc[2500:2511, "wert"] += np.linspace(900, 75, 12)
    return frame


def test_a_flood_that_ebbs_is_explained_away(tmp_path):
    oddrows.detect(log(5000), save_model=tmp_path / "model")
    assert oddrows.detect(flood(), time="none").is_outlier[2500]
    for result in oddrows.detect(flood()), oddrows.check(tmp_path / "model", flood()):
        assert not result.is_outlier.any()
        assert result.findings().set_index("row").why[2501].endswith("gets there by degrees")


def test_a_spike_is_not_borne_out_by_the_flood_around_it():
    frame = log(5000)
    frame["wert"] += 300 * np.exp(-(((np.arange(5000) - 2500) / 60) ** 2))
    frame.loc[2540, "wert"] += 80
    assert np.flatnonzero(oddrows.detect(frame).is_outlier).tolist() == [2540]


@pytest.mark.parametrize(("starts", "is_stuck"), [([320], True), (range(320, 3000, 400), False)])
def test_readings_that_keep_resting_together_are_not_stuck(starts, is_stuck):
    frame = log(3000).assign(anderer=log(3000, seed=3).wert)
    for first in starts:
        frame.loc[first : first + 60, ["wert", "anderer"]] = frame.iloc[first, 1:].tolist()
    assert bool(events(oddrows.detect(frame))["stuck"]) == is_stuck


def test_whole_numbers_that_label_events_do_not_spike():
    waits = np.random.default_rng(0).exponential(3600, 900).round()
    frame = log(900).assign(zeit=pd.Timestamp("2024-01-13") + pd.to_timedelta(waits.cumsum(), "s"))
    frame["nummer"] = waits.cumsum() + np.arange(900)
    frame.loc[400, "nummer"] = frame.nummer[800] + 1
    assert events(oddrows.detect(frame)) == NOTHING


@pytest.mark.parametrize(("key", "value"), [("step", 0), ("low", 99), ("longest_run", -1)])
def test_a_damaged_reading_is_refused(tmp_path, key, value):
    oddrows.detect(log(), save_model=(path := tmp_path / "model"))
    stored = read_archive(path)
    stored.content["groups"][0]["scorer"]["checks"]["series"]["readings"][0][key] = value
    assert is_refused(stored, path)


@pytest.mark.parametrize("first", [0, 2, 1490, 1492])
def test_a_wrong_unit_at_either_end_of_a_log_stays_flagged(first):
    frame = log()
    frame.loc[first : first + 7, "wert"] *= 1000
    assert np.flatnonzero(oddrows.detect(frame).is_outlier).tolist() == [*range(first, first + 8)]


def test_events_have_no_order():
    random = np.random.default_rng(0)
    days = np.sort(random.choice([*range(40), *range(70, 110)], 3000))
    frame = pd.DataFrame(
        {
            "tag": pd.Timestamp("2024-01-13") + pd.to_timedelta(days, "D"),
            "ort": random.choice(list("ABCDE"), 3000),
            "wert": days + random.normal(0, 0.1, 3000),
        }
    )
    assert events(oddrows.detect(frame)) == NOTHING
    with pytest.warns(UserWarning, match="'tag' gives no time order"):
        oddrows.detect(frame, time="tag")


def test_the_order_of_the_lines_is_no_time(run):
    frame = faulty()
    frame.assign(zeit=(frame.zeit - frame.zeit[0]).dt.total_seconds()).to_csv("in.csv", index=False)
    assert "spike" not in run("detect", "in.csv").stdout
    for more in ([], ["--columns", "wert"]):
        assert (
            run("detect", "in.csv", "--time", "zeit", "--findings", "f.csv", *more).exit_code == 0
        )
        found = pd.read_csv("f.csv")
        assert sorted(found.row[found.kind == "spike"] - 1) == reference(frame)["spike"]
    assert events(oddrows.detect(frame, time="none")) == NOTHING


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "ort"}, "'ort' cannot order the rows"),
        ({"time": "zeit", "ignore": "zeit"}, "'zeit' cannot order the rows"),
        ({"time": "nie"}, "no column 'nie'"),
        ({"time": "zeit", "method": "lof"}, "lof takes no account of time order"),
    ],
)
def test_a_time_that_cannot_be_used_is_refused(options, message):
    with pytest.raises(oddrows.InputError, match=message):
        oddrows.detect(stations(), **options)


def test_both_known_errors_in_the_weather_lead(weather):
    result = oddrows.detect(weather)
    assert {1010, 11768} <= set(np.argsort(-result.scores)[:20] + 1)
    assert result.is_outlier[[1009, 11767]].all()
    assert result.is_outlier.sum() <= 5


def test_the_river_logs(public_data):
    from benchmarks.cells import count_events, event_f1

    assert event_f1(*count_events(public_data / "dirty" / "rivers")) >= 0.7
