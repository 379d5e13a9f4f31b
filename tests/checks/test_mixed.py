"""The checks together, on tables with columns of every kind."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Proposal
from oddrows.models.archive import read_archive
from oddrows.rules.cells import with_repairs
from oddrows.rules.sample import Sample
from tests.checks.tables import beside_noise, export, findings, flagged, repairs
from tests.checks.test_saved import parts_with
from tests.models.test_misfits import is_refused, spoil

pytestmark = pytest.mark.slow

ERRORS = [
    lambda row: {"land": row.land[:3] + row.land[4:]},
    lambda row: {"amount": round(row.amount * 1.1, 2)},
    lambda row: {"amount": round(row.amount * 2, 2)},
    lambda row: {"placed": "1900-01-01"},
    lambda row: {"placed": "2205" + row.placed[4:]},
    lambda row: {"sent": str(np.datetime64(row.placed) - 15)},
    lambda row: {"units": -999},
    lambda row: {"units": -row.units, "amount": -row.amount},
    lambda row: {"price": round(100 * row.price), "amount": round(100 * row.amount)},
    lambda row: {"price": 0, "amount": 0},
    lambda row: {"units": row.price, "price": row.units},
    lambda row: {"land": row.mail, "mail": row.land},
    lambda row: {"mail": row.mail.replace("@", " at ")},
    lambda row: {"zip": "none given"},
    lambda row: {"amount": "#REF!"},
]
ROWS = np.random.default_rng(0).choice(12_000, (len(ERRORS), 10), replace=False)


@pytest.fixture(scope="module")
def spoilt():
    frame = export(12_000)
    for error, rows in zip(ERRORS, ROWS, strict=True):
        for row in rows:
            for name, value in error(frame.loc[row]).items():
                frame.at[row, name] = value
    return frame.astype(str)


def test_an_export_with_errors_of_fifteen_kinds(spoilt):
    found, mended, clean = flagged(spoilt), repairs(spoilt), export(12_000)
    assert np.isin(ROWS, found).sum(axis=1).min() >= 9
    assert len(np.setdiff1d(found, ROWS)) <= 5
    assert {cell: str(clean.at[cell]) for cell in mended} == mended
    assert {row for row, _ in mended} >= set(ROWS[:3].flat)


def test_a_table_of_text_alone():
    frame = export(2000)[["land", "item"]]
    frame.loc[4, "land"] = "Portgual"
    assert flagged(frame) == [4]


def test_rare_is_not_wrong():
    lands = np.repeat(["Australia", "Iraq", "Austria", "Iran", "Nauru"], [900, 300, 25, 12, 1])
    assert not flagged(beside_noise(lands))


def test_the_same_from_disk_on_dask_in_check_and_shuffled(spoilt, tmp_path):
    distributed = pytest.importorskip("distributed")
    frame = spoilt[:3000]
    first = oddrows.detect(frame, save_model=tmp_path / "m")
    assert {"typo", "conflict", "rule"} <= set(first.findings().kind)
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(set_as_default=False, **options) as client:
        others = [oddrows.detect(frame, client=client)]
    others += [oddrows.detect(frame, memory="50KB"), oddrows.check(tmp_path / "m", frame)]
    for other in others:
        pd.testing.assert_frame_equal(other.findings(), first.findings())
    order = np.random.default_rng(0).permutation(len(frame))
    shuffled = oddrows.detect(frame.iloc[order].reset_index(drop=True))
    np.testing.assert_allclose(shuffled.scores, first.scores[order])


def test_each_group_is_judged_as_it_is_alone(spoilt):
    frame = spoilt.assign(shop=np.repeat(["east", "west"], 6000))
    together = findings(frame, by="shop").loc[:5999].query("flagged")
    alone = findings(spoilt[:6000]).query("flagged")
    columns = ["column", "kind", "action", "replacement"]
    pd.testing.assert_frame_equal(together[columns], alone[columns])


@pytest.mark.parametrize("name", ["typo", "format", "conflict", "rule", "combinations"])
def test_a_damaged_model_is_refused(spoilt, tmp_path, name):
    oddrows.detect(spoilt[:1500], save_model=(path := tmp_path / "m"))
    stored = read_archive(path)
    scorer = stored.content["groups"][0]["scorer"]
    state = scorer[name][0] if name == "combinations" else scorer["checks"][name]
    if "facts" in state:
        del state["facts"][1:]
    outcomes = [(key, is_refused(stored, path)) for key in spoil(state, stored.arrays)]
    for key in ("column", "key", "first", "reduction"):
        for part in parts_with(key, state):
            kept, part[key] = part[key], "absent"
            outcomes.append((key, is_refused(stored, path)))
            part[key] = kept
    assert len(outcomes) > 8
    assert [key for key, refused in outcomes if not refused] == []
    assert not is_refused(stored, path)


def test_a_replaced_date_is_there_for_later_checks():
    batch = Sample.draw(oddrows.detect(export(100)).table, 0).batch
    hits = Proposal("conflict", "sent", np.array([3]), 9.0, "", ["2025-04-05"], Action.REPLACE)
    assert with_repairs(batch, [hits]).numbers("sent")[3] == pd.Timestamp("2025-04-05").timestamp()


@pytest.mark.parametrize("seed", range(4))
def test_a_lone_duration_that_recurs_is_no_duplicate(seed):
    seconds = np.random.default_rng(seed).integers(60, 4000, 300)
    assert findings(pd.DataFrame({"took": pd.to_timedelta(seconds, unit="s")})).empty
