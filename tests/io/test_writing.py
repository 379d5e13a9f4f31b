import errno
import os
import signal
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import oddrows

NUMBERS = np.random.default_rng(0).normal(size=30).round(3)
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "{=1+1}", "\t=1"]


@given(
    st.lists(st.text('ab é",;#\n\r\t', max_size=6), min_size=8, max_size=30),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "Report\n\n"]),
    st.booleans(),
    st.integers(0, 8),
)
def test_clean_and_outliers_hold_exactly_the_rows(
    tmp_path_factory, notes, delimiter, end, encoding, title, ends_line, top
):
    folder = tmp_path_factory.mktemp("rows")
    head = title + f"x{delimiter}note{end}"
    quoted = ('"{}"'.format(note.replace('"', '""')) for note in notes)
    rows = [f"{x:.4f} {delimiter}{note}{end}" for x, note in zip(NUMBERS, quoted, strict=False)]
    rows[-1] = rows[-1] if ends_line else rows[-1].removesuffix(end)
    (folder / "in").write_bytes((head + "".join(rows)).encode(encoding))
    outputs = {"clean": folder / "clean", "outliers": folder / "outliers"}
    flags = oddrows.detect(folder / "in", "knn", top=top, **outputs).is_outlier
    assert flags.sum() == top
    for name, keep in [("clean", ~flags), ("outliers", flags)]:
        kept = "".join(row for row, wanted in zip(rows, keep, strict=True) if wanted)
        assert outputs[name].read_bytes() == (head + kept).encode(encoding)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,code\n" + "".join(f"{x},00{n % 3}\n" for n, x in enumerate(NUMBERS)))
    return path


def test_several_files_are_joined_under_one_header(table, tmp_path):
    text = table.read_text()
    table.write_text(text.rstrip())
    oddrows.detect([table, table], top=0, clean=tmp_path / "c.csv")
    assert (tmp_path / "c.csv").read_text() == text + text.split("\n", 1)[1].rstrip()


def test_another_format_keeps_codes_as_text(table, tmp_path):
    oddrows.detect(table, top=0, clean=tmp_path / "c.parquet")
    columns = parquet.read_table(tmp_path / "c.parquet").to_pydict()
    assert columns == {"x": NUMBERS.tolist(), "code": [f"00{n % 3}" for n in range(30)]}


def test_parquet_keeps_its_schema(tmp_path):
    columns = {
        " x": pa.array(NUMBERS, pa.float32()),
        "price": [Decimal("1.50")] * 30,
        "when": pa.array(range(30), pa.timestamp("ms", "Europe/Rome")),
        "kind": pa.array(["a", "b"] * 15).dictionary_encode(),
        "tags": [[1, 2]] * 30,
    }
    parquet.write_table(pa.table(columns, metadata={"origin": "lab"}), tmp_path / "in.parquet")
    oddrows.detect(tmp_path / "in.parquet", top=0, clean=tmp_path / "c.parquet")
    before, after = (parquet.read_table(tmp_path / name) for name in ("in.parquet", "c.parquet"))
    assert after.equals(before, check_metadata=True)


def test_composed_text_cannot_become_a_formula(tmp_path):
    frame = pd.DataFrame({"=x": NUMBERS, "note": FORMULAS * 5})
    oddrows.detect(frame, top=30, outliers=tmp_path / "o.csv")
    oddrows.detect(frame, top=30, outliers=tmp_path / "o.xlsx")
    written = pd.read_csv(tmp_path / "o.csv")
    assert written["'=x"].tolist() == NUMBERS.tolist()
    assert not written.note.str.match(r"[-=+@\t]").any()
    cells = openpyxl.load_workbook(tmp_path / "o.xlsx").active["B"][1:7]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in FORMULAS]


def test_text_cannot_drive_the_terminal(run, table):
    table.write_text("\x1b[2J[bold]" + table.read_text() + "\x1b]0;x\x07,001\n")
    outcome = run("detect", table)
    assert "\\x1b[2J[bold]x" in outcome.stdout
    assert not {"\x1b", "\x07"} & set(outcome.stdout + outcome.stderr)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_output_that_is_the_input_through_a_link_is_refused(table, tmp_path, link):
    link(table, tmp_path / "other.csv")
    with pytest.raises(oddrows.InputError, match="is an input"):
        oddrows.detect(table, clean=tmp_path / "other.csv")


def test_a_full_disk_leaves_every_earlier_output_intact(table, tmp_path, monkeypatch):
    synced = []

    def fill_up(descriptor):
        if synced:
            raise OSError(errno.ENOSPC, "No space left on device")
        synced.append(descriptor)

    outputs = {"scores": tmp_path / "s.csv", "clean": tmp_path / "c.csv"}
    for path in outputs.values():
        path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(oddrows.InputError, match="No space left"):
        oddrows.detect(table, **outputs)
    assert [path.read_text() for path in outputs.values()] == ["earlier"] * 2
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_during_writing_leaves_the_earlier_output_intact(table, tmp_path):
    (tmp_path / "c.csv").write_text("earlier")
    script = (
        "import os, oddrows; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "oddrows.detect('in.csv', clean='c.csv')"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert (tmp_path / "c.csv").read_text() == "earlier"


def test_files_with_unlike_decimal_marks_are_joined_with_one(tmp_path):
    frame, paths = pd.DataFrame({"x": NUMBERS.round(2), "y": 1}), [tmp_path / "a", tmp_path / "b"]
    frame.to_csv(paths[0], sep=";", decimal=",", index=False)
    frame.to_csv(paths[1], index=False)
    oddrows.detect(paths, top=0, clean=tmp_path / "c.csv")
    assert pd.read_csv(tmp_path / "c.csv").x.tolist() == 2 * frame.x.tolist()


def test_a_sheet_keeps_its_title_and_its_cells_types(tmp_path):
    rows = [("Report", None, None), ("x", "day", "paid")]
    rows += [(x, datetime(2024, 1, 1 + n), n % 2 == 0) for n, x in enumerate(NUMBERS.tolist())]
    rows += [("pending", datetime(2024, 2, 1, 3), True)]
    book = openpyxl.Workbook()
    for row in [*rows, (500, None, None)]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    oddrows.detect(tmp_path / "in.xlsx", top=1, clean=tmp_path / "c.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "c.xlsx").active.values) == rows


def test_comments_below_the_header_go_to_the_clean_file_alone(table, tmp_path):
    table.write_text("# about\n" + table.read_text() + "# end\n\n")
    oddrows.detect(table, "knn", top=0, clean=tmp_path / "c.txt", outliers=tmp_path / "o.txt")
    assert (tmp_path / "c.txt").read_text() == table.read_text()
    assert (tmp_path / "o.txt").read_text() == "# about\nx,code\n"


@pytest.mark.parametrize("kind", ["tsv", "parquet", "jsonl", "xlsx", "npy"])
def test_any_format_may_be_gzipped(tmp_path, kind):
    oddrows.detect(NUMBERS, "knn", top=0, clean=tmp_path / f"c.{kind}.gz")
    assert (tmp_path / f"c.{kind}.gz").read_bytes().startswith(b"\x1f\x8b")
    assert oddrows.detect(tmp_path / f"c.{kind}.gz", "knn").table.values[:, 0].tolist() == [
        *NUMBERS
    ]


@pytest.mark.parametrize("given_as", ["in.csv", "in.parquet", "folder", "in.npy"])
def test_a_load_with_no_rows_is_written_as_its_columns(tmp_path, given_as):
    table = pa.table({"c1": NUMBERS, "c2": NUMBERS[::-1].astype(np.float32)})
    (tmp_path / "folder").mkdir()
    (tmp_path / "in.csv").write_text("c1,c2\n")
    np.save(tmp_path / "in.npy", np.empty((0, 2)))
    for name in "in.parquet", "folder/part.parquet":
        parquet.write_table(table[:0], tmp_path / name)
    clean, fixed = tmp_path / "clean.parquet", tmp_path / "fixed.tsv"
    model = oddrows.detect(table).model
    result = oddrows.check(model, tmp_path / given_as, clean=clean, fixed=fixed)
    assert not result.passed
    assert fixed.read_text() == "c1\tc2\n"
    for written in parquet.read_table(clean), result.clean():
        assert (written.column_names, len(written)) == (["c1", "c2"], 0)
        if given_as in ("in.parquet", "folder"):
            assert written.schema == table.schema
