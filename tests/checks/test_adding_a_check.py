"""A check and a format from another package reach every output, through public names alone."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import oddrows
from tests.checks import outside_package
from tests.checks.outside_package import LOG, Shouting

pytestmark = pytest.mark.slow

WHY = 'note is "help!", which shouts'


@pytest.fixture(autouse=True)
def log(run):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=600), "note": random.choice(["ok", "late"], 600)})
    frame.loc[432, "note"] = "help!"
    frame = frame.round(3)
    Path("in.dat").write_bytes(
        b"LOG1\n" + frame.to_csv(sep=" ", header=False, index=False).encode()
    )
    frame.to_csv("in.csv", index=False)
    return frame


@pytest.fixture
def registered():
    oddrows.register_check(Shouting)
    oddrows.register_format(LOG)


def run_with_package(entry_points, *arguments):
    """Run the command in a process that finds a made-up distribution."""
    record = Path("site/outside_package-1.0.dist-info")
    record.mkdir(parents=True, exist_ok=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: outside-package\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(entry_points)
    shutil.copy(outside_package.__file__, "site")
    path = os.pathsep.join(["site", str(Path(oddrows.__file__).parents[1])])
    command = [sys.executable, "-m", "oddrows", *arguments]
    return subprocess.run(
        command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )


@pytest.mark.parametrize(("memory", "place"), [("9GB", "in memory"), ("50KB", "from disk")])
def test_findings_reach_every_output(run, registered, log, memory, place):
    outputs = "--report", "r.html", "--save-model", "m", "--findings", "f.csv", "--clean", "c.pq"
    text = run("detect", "in.dat", "--memory", memory, *outputs).stdout
    later = json.loads(run("check", "m", "in.dat", "--memory", memory, "--json").stdout)
    assert f"Worked {place}" in text
    assert f"shout: {WHY}" in text
    assert "which shouts" in Path("r.html").read_text("utf-8")
    expected = {"row": 433, "column": "note", "value": "help!", "kind": "shout", "why": WHY}
    for (line,) in (later["findings"], pd.read_csv("f.csv").to_dict("records")):
        assert line.items() >= expected.items()
    assert pd.read_parquet("c.pq").to_dict("list") == log.drop(432).to_dict("list")


def test_on_dask(registered, client):
    result = oddrows.detect("in.dat", client=client)
    assert np.array_equal(result.scores, oddrows.detect("in.csv").scores)
    assert result.scores.argmax() == 432


def test_its_kind_can_be_applied(run, registered):
    run("detect", "in.dat", "--findings", "f.csv", "--fixed", "unasked.csv")
    run("fix", "in.dat", "f.csv", "--apply", "shout", "--output", "asked.csv")
    assert pd.read_csv("unasked.csv").note[432] == "help!"
    assert pd.read_csv("asked.csv").note[432] == "help"


def test_its_kind_can_be_skipped(run, registered):
    Path("rules.toml").write_text('[columns.note]\nskip = ["shout"]\n')
    outcome = run("detect", "in.dat", "--rules", "rules.toml")
    assert outcome.exit_code == 0, outcome.stderr
    assert "shout" not in outcome.stdout


def test_entry_points_and_a_model_that_misses_its_plugin():
    entry_points = (
        "[oddrows.checks]\nshouting = outside_package:Shouting\n"
        "[oddrows.formats]\nlog = outside_package:LOG\nbroken = no_such_module:FORMAT\n"
    )
    outputs = "--save-model", "m", "--apply", "shout", "--fixed", "out.csv"
    done = run_with_package(entry_points, "detect", "in.dat", *outputs)
    assert f"shout: {WHY}" in done.stdout, done.stderr
    assert "the plug-in no_such_module:FORMAT is left out" in done.stderr
    assert pd.read_csv("out.csv").note[432] == "help"
    with pytest.raises(oddrows.InputError, match="needs the check 'shouting', from a plug-in"):
        oddrows.load("m")


def test_a_model_needs_its_version_of_a_check(run):
    oddrows.register_check(type("Newer", (Shouting,), {"version": 2}))
    run("detect", "in.csv", "--save-model", "m")
    oddrows.register_check(Shouting)
    with pytest.raises(oddrows.InputError, match="needs version 2 of the check 'shouting'"):
        oddrows.load("m")


def test_a_format_is_read_packed_piped_and_by_its_extension(run, registered):
    content = Path("in.dat").read_bytes()
    Path("packed").write_bytes(gzip.compress(content))
    Path("in.LOG1").write_bytes(content.replace(b"LOG1", b"other"))
    for name in "packed", "-", "in.LOG1":
        assert WHY in run("detect", name, stdin=content).stdout


def test_a_format_is_not_written(run, registered):
    assert "does not write .log1 files" in run("detect", "in.dat", "--clean", "out.log1").stderr


def test_a_format_may_claim_what_is_refused(log):
    log.to_feather("in.feather")
    oddrows.register_format(
        oddrows.InputFormat("Feather", lambda file: [pa.ipc.open_file(file).read_all()], b"ARROW1")
    )
    assert len(oddrows.detect("in.feather").scores) == len(log)


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda file: [], "in.dat has no rows"),
        (lambda file: {}["key"], "cannot read in.dat as log: 'key'"),
        (lambda file: [pa.table({"x": [1]}), pa.table({"x": ["a"]})], "batches differ"),
    ],
)
def test_a_reader_that_fails_is_named(read, message):
    oddrows.register_format(oddrows.InputFormat("log", read, b"LOG1"))
    with pytest.raises(oddrows.InputError, match=message):
        oddrows.detect("in.dat")


@pytest.mark.parametrize("given", [{}, {"magic": "LOG1"}, {"extensions": ".log1"}])
def test_a_format_that_could_claim_nothing_is_refused(given):
    with pytest.raises(oddrows.InputError, match=r"magic|extensions"):
        oddrows.InputFormat("log", LOG.read, **given)
