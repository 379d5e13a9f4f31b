"""No line is passed over, and no text changed, without a word."""

import gzip
import os
import sqlite3

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.file import File
from oddrows.io.text import records

X = np.random.default_rng(0).normal(size=60).round(3)
FRAME = pd.DataFrame({"city": ["Zürich", "Genève"] * 30, "x": X})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.csv"


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize("start", ["# 12 Main St", "#", "###", '# 5" pipe'])
def test_a_line_with_a_rows_fields_is_a_row(path, start, every, header):
    lines = [f"{start if row % every == 0 else 'Oak Rd'},{x}\n" for row, x in enumerate(X)]
    path.write_text("address,x\n" * header + "".join(lines))
    result = oddrows.detect(path, "knn")
    assert result.table.values[:, 0].tolist() == X.tolist()
    assert not result.notices


def test_a_row_that_starts_with_a_hash_may_span_lines(path):
    path.write_text(
        "a,note,x\n" + "".join(f'# 1,"two\nlines",{x}\n' if x > 1 else f"b,c,{x}\n" for x in X)
    )
    assert oddrows.detect(path, "knn").table.values[:, 0].tolist() == X.tolist()


@pytest.mark.parametrize("memory", [None, "1KB"])
def test_comments_and_empty_rows_are_counted(path, memory):
    text = FRAME.to_csv(index=False).replace("\nGen", "\n# note\nGen", 2)
    path.write_text(f"# about\n{text},\n", "utf-8")
    notices = " ".join(oddrows.detect(path, "knn", memory=memory).notices)
    assert "3 lines passed over as comments" in notices
    assert "1 row of empty fields" in notices


def test_quoted_lines_that_only_count_like_rows_are_read(path):
    FRAME.assign(city="Flat 10\n12 High St, Leeds\nYorkshire, England")[["x", "city"]].to_csv(
        path, index=False
    )
    assert len(oddrows.detect(path, "knn").scores) == 60


@pytest.mark.parametrize("period", range(6, 15))
def test_junk_in_any_rhythm_leaves_a_column_numeric(path, period):
    values = pd.Series(np.random.default_rng(0).normal(size=period * 305).round(3), dtype=object)
    values[::period] = "#DIV/0!"
    pd.DataFrame({"y": values, "x": values.index % 11}).to_csv(path, index=False)
    assert oddrows.detect(path, "knn").columns[0].role == "measurement"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32", "cp1252"])
def test_only_a_guessed_encoding_gets_a_notice(path, encoding, end):
    text = pd.concat([FRAME] * 9).to_csv(index=False, lineterminator=end)
    path.write_bytes(text.encode(encoding))
    result = oddrows.detect(path, "knn", top=0)
    assert set(result.clean()["city"].to_pylist()) == set(FRAME.city)
    said = [one for one in result.notices if "cp1252" in one and "--encoding" in one]
    assert len(said) == (encoding == "cp1252")
    assert not oddrows.detect(path, "knn", encoding=encoding).notices


def test_another_code_page_is_named_by_the_option(path):
    FRAME.assign(city="Москва").to_csv(path, index=False, encoding="cp1251")
    assert "--encoding" in oddrows.detect(path, "knn").notices[0]
    assert oddrows.detect(path, "knn", top=0, encoding="cp1251").clean()[0][0].as_py() == "Москва"


def test_a_block_of_utf8_may_end_inside_a_character(path, monkeypatch):
    path.write_bytes(content := FRAME.to_csv(index=False).encode())
    monkeypatch.setattr(records, "_FIRST_BLOCK", content.rindex("è".encode()) + 1)
    assert oddrows.detect(path, "knn", top=0).clean()[0][1].as_py() == "Genève"


@pytest.mark.parametrize("block", [1 << 18, 300])
@pytest.mark.parametrize("line", [3, 61])
def test_one_bad_byte_spoils_only_its_cell(path, line, block, monkeypatch):
    monkeypatch.setattr(records, "_FIRST_BLOCK", block)
    lines = FRAME.to_csv(index=False).encode().split(b"\n")
    lines[line - 1] = lines[line - 1].replace("è".encode(), b"\xe8")
    path.write_bytes(b"\n".join(lines))
    result, cities = oddrows.detect(path, "knn", top=0), FRAME.city.tolist()
    cities[line - 2] = cities[line - 2].replace("è", "\ufffd")
    assert result.clean()["city"].to_pylist() == cities
    assert "1 byte that utf-8 lacks" in result.notices[0]


def test_escaped_cells_are_counted(tmp_path):
    frame = FRAME.assign(city=["=A1", "-", "-3", "@x"] * 15)
    result = oddrows.detect(frame, "knn", top=0, clean=tmp_path / "c.csv")
    assert "30 cells escaped" in result.notices[0]
    assert pd.read_csv(tmp_path / "c.csv").city[:4].tolist() == ["'=A1", "-", "-3", "'@x"]


@pytest.mark.parametrize("columns", [["x"], ["x", "y"]])
def test_a_row_of_blanks_is_still_a_row_in_csv(tmp_path, columns):
    frame = pd.DataFrame({name: [*X, None] for name in columns})
    oddrows.detect(frame, "knn", top=0, clean=tmp_path / "c.csv")
    assert len(pd.read_csv(tmp_path / "c.csv")) == 61
    assert len(oddrows.detect(tmp_path / "c.csv", "knn").scores) == 61


@pytest.mark.parametrize(
    ("change", "cause"), [(lambda path: os.truncate(path, 0), "changed"), (os.unlink, "deleted")]
)
def test_an_input_that_changes_in_mid_copy_is_an_error(path, tmp_path, monkeypatch, change, cause):
    FRAME.to_csv(path, index=False)
    (tmp_path / "c.csv").write_text("earlier")
    kept_text = records.TextSource.kept_text

    def changing(*arguments):
        texts = kept_text(*arguments)
        yield next(texts)
        change(path)
        yield from texts

    monkeypatch.setattr(records, "_FIRST_BLOCK", 100)
    monkeypatch.setattr(records, "_BLOCK", 100)
    monkeypatch.setattr(records.TextSource, "kept_text", changing)
    with pytest.raises(InputError, match=f"in.csv (was )?{cause}"):
        oddrows.detect(path, "knn", clean=tmp_path / "c.csv")
    assert (tmp_path / "c.csv").read_text() == "earlier"


def test_a_database_is_named_as_one(path):
    sqlite3.connect(path).execute("create table t (x)").connection.close()
    with pytest.raises(InputError, match="SQLite"):
        oddrows.detect(path)


@pytest.mark.parametrize("name", ["c.7z", "c.XLS", "c.dta", "c.csv.lz4", "c.avro.gz"])
def test_formats_that_are_not_written_are_refused(tmp_path, name):
    with pytest.raises(InputError, match="does not write"):
        oddrows.detect(FRAME, clean=tmp_path / name)


def test_joined_gzip_members_are_sized_together(path):
    body = "".join(f"{x}\n" for x in np.random.default_rng(0).normal(size=100_000)).encode()
    path.write_bytes(gzip.compress(b"x\n") + gzip.compress(body))
    assert File(path).size() == pytest.approx(len(body), rel=0.05)


@pytest.mark.parametrize(
    "top",
    [
        'city,"x\n(USD)"\n',
        '"home\r\ncity",x\r\n',
        '"Sales\nreport",\ncity,x\n',
        '# 5" wide\n"home\ncity","x\n(USD)"\n',
    ],
)
def test_a_heading_may_be_wrapped(path, top):
    rows = FRAME.to_csv(index=False, header=False)
    path.write_bytes((top + rows).encode())
    result = oddrows.detect(path, "knn", top=1, outliers=(odd := path.with_name("odd.csv")))
    assert result.table.values[:, 0].tolist() == X.tolist()
    row = int(result.ranking()[0])
    assert odd.read_bytes().decode() == top + rows.splitlines(keepends=True)[row]
    assert result.findings()["cell"][0].as_py() == f"in.csv:{len(top.splitlines()) + row + 1}"


@pytest.mark.parametrize("ending", [",", ",,", ",,,"])
def test_rows_may_end_in_more_delimiters_than_the_header(path, ending):
    rows = FRAME.assign(y=-X, z=X**2).to_csv(
        index=False, header=False, lineterminator=f"{ending}\n"
    )
    path.write_bytes(f"city,x,y,z\n{rows}".encode())
    assert [one.name for one in oddrows.detect(path, "knn").columns[:4]] == ["city", "x", "y", "z"]


def test_the_accounting_format_is_read_as_numbers(path):
    amounts = (X * 1000).round(2) * (np.abs(X) > 0.2)
    cells = [
        " $-   " if not x else f" $ ({-x:,.2f})" if x < 0 else f" $   {x:,.2f} " for x in amounts
    ]
    FRAME.assign(x=cells).to_csv(path, index=False)
    assert oddrows.detect(path, "knn").table.values[:, 0].tolist() == amounts.tolist()
