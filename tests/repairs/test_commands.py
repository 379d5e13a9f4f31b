"""`--fixed`, `result.fixed()` and `oddrows fix`, from finding to file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddrows

SUMMARY = "Replaced 2 cells, blanked 3 cells and dropped 1 row."
SUGGESTED = "typo,rule"


@pytest.fixture(scope="module")
def orders():
    """A spoilt table, and what its repair gives."""
    random, count = np.random.default_rng(0), 1500
    qty, price = random.integers(1, 9, count), random.choice([4.99, 19.5, 300.1, 712.25], count)
    sound = pd.DataFrame(
        {
            "order_id": np.arange(count) + 5000,
            "country": random.choice(["Germany", "France", "Canada"], count),
            "qty": qty,
            "price": price,
            "total": np.round(qty * price, 2),
            "weight": random.normal(50, 5, count).round(2),
        }
    )
    sound.loc[10, "country"] = "Germany"
    sound.loc[20, ["qty", "price", "total"]] = 5, 300.1, 1500.5
    sound["product"] = "SKU-" + sound.price.astype(int).astype(str)
    spoilt = sound.copy()
    spoilt.loc[10, "country"] = "Gemany"
    spoilt.loc[20, "total"] = 1650.55
    spoilt.loc[[30, 31, 32], "weight"], sound.loc[[30, 31, 32], "weight"] = -999, np.nan
    return pd.concat([spoilt, spoilt.loc[[40]]], ignore_index=True), sound


def german(table):
    def money(number):
        return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))

    return table.to_csv(sep=";", index=False, float_format=money, lineterminator="\r\n").encode()


@pytest.mark.parametrize("kind", ["csv", "tsv", "parquet", "jsonl", "xlsx", "csv.gz"])
def test_fixed_is_findings_and_then_fix(run, orders, kind):
    Path("in.csv").write_bytes(german(orders[0]))
    findings, applied = f"findings.{kind}", ["--apply", SUGGESTED]
    detected = run("detect", "in.csv", "--findings", findings, "--fixed", "a.csv", *applied)
    repaired = run("fix", "in.csv", findings, "--output", "b.csv", *applied)
    assert detected.stdout.endswith(f"\n\n{repaired.stdout}")
    assert repaired.stdout.endswith(f"\n{SUMMARY}\n")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() == german(orders[1])


def test_findings_show_the_text_that_is_written(tmp_path, orders):
    (path := tmp_path / "in.csv").write_bytes(german(orders[0]))
    found = oddrows.detect(path).findings().to_pylist()
    assert [one["replacement"] for one in found if one["replacement"]] == ["Germany", "1.500,50"]


def test_a_result_gives_the_callers_table(orders):
    result = oddrows.detect(orders[0], apply=SUGGESTED)
    pd.testing.assert_frame_equal(result.fixed(), orders[1])
    repaired = oddrows.fix(orders[0], result.findings(), apply=SUGGESTED)
    pd.testing.assert_frame_equal(repaired, orders[1])
    assert str(result.repairs) == SUMMARY


def test_a_result_from_disk(tmp_path, orders):
    orders[0].to_parquet(path := tmp_path / "in.parquet")
    result = oddrows.detect(path, memory="100kB", apply=SUGGESTED)
    assert result.details["plan"] == "disk"
    pd.testing.assert_frame_equal(result.fixed().to_pandas(), orders[1])


def test_a_columns_own_way_to_write_a_blank_is_blanked_on_request(tmp_path, orders):
    table = orders[1].assign(weight=lambda own: own.weight.where(own.index % 5 == 0, -999.0))
    (path := tmp_path / "in.csv").write_bytes(german(table))
    oddrows.detect(path, fixed=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == german(table)
    result = oddrows.detect(path, fixed=tmp_path / "out.csv", apply="placeholder")
    assert (tmp_path / "out.csv").read_bytes() == german(table.replace(-999, np.nan))
    assert result.repairs.blanked == 1200


def test_an_estimate_is_no_replacement(run, weather):
    run("detect", weather, "--method", "lof", "--top", 5, "--fixed", "out.csv")
    assert Path("out.csv").read_bytes() == weather.read_bytes()


def test_check_repairs_too(run, orders):
    Path("new.csv").write_bytes(german(orders[0]))
    oddrows.detect(orders[1], save_model="model")
    outcome = run("check", "model", "new.csv", "--fixed", "out.csv", "--json", "--apply", "all")
    assert outcome.exit_code == 1
    assert json.loads(outcome.stdout)["repairs"]["replaced"] == 2
    assert b"Gemany" not in Path("out.csv").read_bytes()


def test_a_refusal_leaves_the_earlier_output(run):
    Path("in.csv").write_text("x,y\n1,2\n3,4\n")
    Path("out.csv").write_text("earlier")
    Path("f.csv").write_text("row,column,value,action\n1,x,1,blank\n2,x,9,blank\n")
    outcome = run("fix", "in.csv", "f.csv", "--output", "out.csv")
    assert outcome.exit_code == 2
    assert outcome.stderr.startswith("error: f.csv, line 3: x in row 2 is '3', and not '9'")
    assert Path("out.csv").read_text() == "earlier"
    for name in "in.csv", "f.csv":
        assert "is an input" in run("fix", "in.csv", "f.csv", "--output", name).stderr


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_the_output_is_as_private_as_the_input(run):
    Path("in.csv").write_text("x,y\n1,2\n3,4\n")
    Path("in.csv").chmod(0o600)
    Path("f.csv").write_text("row,action\n1,drop\n")
    run("fix", "in.csv", "f.csv", "--output", "out.csv")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


def test_standard_streams(tmp_path):
    (findings := tmp_path / "f.csv").write_text("row,column,value,action\n2,y,4,blank\n")
    command = [sys.executable, "-m", "oddrows", "fix", "-", findings, "--output", "-"]
    done = subprocess.run(command, input=b"x,y\r\n1,2\r\n3,4\r\n", capture_output=True, check=True)
    assert done.stdout == b"x,y\r\n1,2\r\n3,\r\n"
    assert b"blanked 1 cell" in done.stderr


def test_a_run_without_repairs_loads_none_of_their_code(weather):
    code = "import sys, oddrows; oddrows.detect(sys.argv[1], 'knn'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, weather], capture_output=True, check=True)
    assert b"oddrows.api.result" in done.stdout
    loaded = {name for name in done.stdout.decode().split() if ".repairs." in name}
    # These read --accept and --apply. Nothing that decides, plans or writes a change is loaded.
    readers = "findings_file", "same_cell", "suggestions"
    assert loaded <= {f"oddrows.repairs.{name}" for name in readers}
