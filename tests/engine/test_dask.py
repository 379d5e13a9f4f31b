"""On a real cluster of processes on this machine."""

import os
import signal
import socket
from importlib import metadata

import numpy as np
import pandas as pd
import pytest
from dask.dataframe import from_pandas
from hypothesis import given, settings
from hypothesis import strategies as st

import oddrows
from oddrows.runtime.workers import DaskWorkers
from tests.detectors.test_cell_rdos import assert_same_top, crowded_tables
from tests.engine.test_from_disk import GRID, assert_same
from tests.generate import awkward_tables, clusters

pytestmark = pytest.mark.slow

FRAME = pd.DataFrame(clusters(20_000, 3).round(1), columns=["x", "y", "z"])


@settings(max_examples=8)
@given(awkward_tables(), st.sampled_from(["auto", "rdos", "lof"]), st.sampled_from(["99KB", "1GB"]))
def test_dask_gives_the_same_answer(client, rows, method, memory):
    options = {"columns": list(range(1, rows.shape[1] + 1)), "top": 3}
    there = oddrows.detect(rows, method, client=client, memory=memory, **options)
    assert there.details["plan"] == "dask"
    assert_same(oddrows.detect(rows, method, **options), there)


@pytest.mark.usefixtures("always_a_grid")
def test_the_command_reads_parquet_on_the_workers(client, run):
    FRAME.to_parquet("in.parquet", row_group_size=3000)
    grid = [f"--param={name}={value}" for name, value in GRID.items()]
    options = "detect", "in.parquet", "--method", "cell-rdos", *grid, "--top", 50
    assert (
        "on Dask"
        in run(*options, "--scores", "a.csv", "--scheduler", client.scheduler.address).stdout
    )
    run(*options, "--scores", "b.csv")
    assert pd.read_csv("a.csv").equals(pd.read_csv("b.csv"))


@settings(max_examples=3)
@given(crowded_tables())
def test_cell_rdos_flags_the_rows_of_exact_rdos(client, case):
    assert_same_top(*case, client=client, memory="2MB")


def test_a_dask_frame_goes_in_and_comes_out(client):
    there = oddrows.detect(from_pandas(FRAME, 5), "knn", client=client, top=9)
    here = oddrows.detect(FRAME, "knn", top=9)
    assert_same(here, there)
    assert there.outliers().compute().equals(here.outliers())


def test_an_unreachable_scheduler_is_a_clear_error(run, weather):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outcome = run(
            "detect", weather, "--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        )
    assert outcome.exit_code == 2
    assert "cannot reach a Dask scheduler" in outcome.stderr


@pytest.mark.parametrize(("theirs", "cause"), [("numpy", "has oddrows 2"), ("-", "has no oddrows")])
def test_workers_with_another_version_are_refused(client, monkeypatch, theirs, cause):
    run = client.run
    monkeypatch.setattr(client, "run", lambda *_, **how: run(metadata.version, theirs, **how))
    with pytest.raises(oddrows.InputError, match=cause):
        oddrows.detect(FRAME, client=client)


def test_killing_a_worker_in_mid_run_changes_nothing(client, monkeypatch):
    each, victims = DaskWorkers.each, list(client.run(os.getpid).values())[:1]

    def each_with_a_death(self, label, task, items, take):
        def take_and_kill(*outcome):
            if label == "Scoring partitions" and victims:
                os.kill(victims.pop(), signal.SIGKILL)
            take(*outcome)

        each(self, label, task, items, take_and_kill)

    monkeypatch.setattr(DaskWorkers, "each", each_with_a_death)
    there = oddrows.detect(np.asarray(FRAME), "lof", client=client)
    assert not victims
    assert_same(oddrows.detect(FRAME, "lof"), there)


def test_declared_rules_give_the_same_answer_everywhere(client):
    frame = FRAME.assign(shop=np.arange(20_000) % 3, serial=np.arange(20_000))
    frame.loc[19_999, ["shop", "serial"]] = 7, 0
    known = {"table": pd.DataFrame({"n": np.arange(19_990)})}
    columns = {"serial": {"unique": True, "references": known}, "x": {"missing": [frame.x[5]]}}
    options = {"by": "shop", "rules": {"columns": columns, "rules": [{"holds": "y <> z"}]}}
    here = oddrows.detect(frame, **options)
    assert here.is_outlier[19_990:].all()
    for place in {"client": client}, {"memory": "2MB"}:
        there = oddrows.detect(frame, **options, **place)
        assert there.details["plan"] != "memory"
        assert there.findings().equals(here.findings())
