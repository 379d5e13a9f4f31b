"""A file as it was really saved reads as a clean one does, or the message names the cause."""

import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.opening import open_input
from oddrows.io.text import records
from oddrows.tables.source import ReadOptions

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "città": RANDOM.choice(["Forlì", "NA", "Roma"], 40),
        "price": RANDOM.normal(2000, 900, 40).round(2),
        "size": RANDOM.integers(-50, 50, 40),
    }
)
VALUES = FRAME[["price", "size"]].to_numpy()
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)


def written(pattern, header=HEADER, marks=""):
    lines = (pattern.format(*row) for row in FRAME.itertuples(index=False))
    swap = str.maketrans(marks[: len(marks) // 2], marks[len(marks) // 2 :])
    return "\n".join([header, *(line.translate(swap) for line in lines)]) + "\n"


FORMS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "aligned with spaces": written("  {:8} {:10} {:5} ", "città  price size"),
    "aligned with tabs": CSV.replace(",", "\t").replace("NA\t", "NA\t\t"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands": written('{},"{:,.2f}",{}'),
    "thousands with points": written("{};{:,.2f};{}", "città;price;size", ",..,"),
    "thousands with spaces": written("{};{:,.2f};{}", "città;price;size", ",.\u00a0,"),
    "currency": written('{},"${:,.2f}",{}', marks="-\N{MINUS SIGN}").replace(
        "$\N{MINUS SIGN}", "-$"
    ),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CSV).encode("utf-16-be"),
    "windows-1252": CSV.encode("cp1252"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no final line end": CSV.rstrip(),
    "quoted line breaks": CSV.replace("Roma", '"Ro,\n""ma"'),
    "a stray quote": CSV.replace("Roma", '5" Roma'),
    "comments": '# made by "hand, twice, today\n' + CSV.replace("\nNA", "\n# note\nNA"),
    "a header as a comment": "# " + CSV,
    "values that start with #": CSV.replace("Roma", "#1042"),
    "title": "Prices in 2024\n\n" + CSV,
    "padded title": "Prices,,\nExported,2024-05-01,\n,,\n" + CSV,
    "title with a number": "Report,,\nYear,2024,\n,,\n" + CSV,
    "title as wide as the table": "a,b,c\nd,e,f\n\n" + CSV,
    "trailing minus": re.sub(r"-(\d+)\n", r"\1-\n", CSV),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "empty rows": CSV.replace("\nNA", "\n\n,,\n  \nNA") + "\n\n",
    "stray spaces": CSV.replace(",", " , "),
    "trailing delimiter": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "gzip": gzip.compress(CSV.encode()),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
}


@pytest.fixture
def read(tmp_path):
    def detect(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return oddrows.detect(path, "knn", **options)

    return detect


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(read, form):
    result = read(FORMS[form])
    assert [column.name for column in result.columns][:3] == list(FRAME)
    np.testing.assert_array_equal(result.table.values, VALUES)


@pytest.mark.parametrize("form", ["crlf", "quoted line breaks", "utf-16", "comments", "thousands"])
def test_blocks_may_end_anywhere(read, form, monkeypatch):
    monkeypatch.setattr(records, "_FIRST_BLOCK", 400)
    monkeypatch.setattr(records, "_BLOCK", 7)
    np.testing.assert_array_equal(read(FORMS[form]).table.values, VALUES)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("", ["c1", "c2", "c3"]),
        ("place,2023,2024\n", ["place", "2023", "2024"]),
        ("0,1,2\n", ["0", "1", "2"]),
    ],
)
def test_headers_that_are_absent_or_numbers(read, header, names):
    result = read(header + BODY)
    assert [column.name for column in result.columns] == names
    np.testing.assert_array_equal(result.table.values, VALUES)


@pytest.mark.parametrize("first", ["Roma,NA,", "Roma,pending,pending", "\nRoma,ERR,ERR"])
def test_a_first_row_without_numbers_is_a_row(read, first):
    assert len(read(f"{HEADER}\n{first}\n{BODY}").scores) == 41


@pytest.mark.parametrize("pattern", ["{:.2f} €", "{:_.2f}"])
def test_one_column_whose_values_hold_spaces(read, pattern):
    lines = (pattern.format(value + 3000).replace("_", " ") for value in VALUES[:, 0])
    values = read("Unit price\n" + "\n".join(lines)).table.values
    np.testing.assert_allclose(values, VALUES[:, :1] + 3000)


def test_spaces_between_numbers_with_decimal_commas(read):
    np.testing.assert_array_equal(read(written("{1} {2},0", "", ".,")).table.values, VALUES)


def test_integers_too_large_for_arrow():
    assert len(oddrows.detect(FRAME.assign(big=[10**30 + n for n in range(40)])).scores) == 40


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NULL", "NaN", "None", "?", "-", "#N/A", " "])
def test_spellings_of_missing_are_blanks_without_complaint(read, word):
    result = read(f"{CSV}Roma,{word},3\n")
    assert np.isnan(result.table.values[-1, 0])
    assert not any("non-number" in notice for notice in result.notices)


@pytest.mark.parametrize("junk", ["#DIV/0!", "12 kg", "inf", "-Infinity", "1e999", "1.2.3"])
def test_junk_is_reported_and_the_column_stays_numeric(read, junk):
    result = read(f"{CSV}Roma,{junk},3\n")
    np.testing.assert_array_equal(result.table.values, [*VALUES, [np.nan, 3]])
    assert "column 'price': 1 non-number taken as blank: row 41" in result.notices[0]


@pytest.mark.parametrize(("delimiter", "late"), [(",", "2.6"), (";", "2,6"), ("\t", "2,6")])
def test_a_first_decimal_a_million_rows_down(read, delimiter, late):
    text = "a,b\n" + "3,1\n7,2\n" * 500_000
    assert read(text.replace(",", delimiter) + f"{late}{delimiter}1\n").table.values[-1, 0] == 2.6


def test_a_first_accent_far_down(read):
    text = "a,b\n" + "3,x\n7,y\n" * 100_000 + "9,é\n"
    assert read(text.encode("cp1252"), top=1).outliers()["b"].to_pylist() == ["é"]


def test_a_pandas_series_with_its_index(read):
    assert read(FRAME.price.rename(0).to_csv()).table.values[:, 0].tolist() == VALUES[:, 0].tolist()


def test_an_accountants_zero(read):
    text = "a,b\n" + "$ 1.50,x\n$ -,y\n$ 3.25,z\n" * 4
    assert read(text).table.values[:3, 0].tolist() == [1.5, 0, 3.25]


def test_options_name_columns_in_any_case(read):
    assert read(CSV, columns="SIZE, Price").table.values.tolist() == VALUES[:, ::-1].tolist()


@pytest.mark.parametrize(
    ("content", "cause", "option", "first"),
    [
        ("a;b\n" + "1,234;5\n2,345;9\n" * 4, "--decimal", {"decimal": ","}, 1.234),
        ("a;b\n" + "1.234;5\n2.345;9\n" * 4, "--decimal", {"decimal": ","}, 1234),
        ("a\n" + "1,25\n2,5\n" * 4, "--delimiter", {"delimiter": ";"}, 1.25),
        ("1,25\n2,05\n" * 4, "--delimiter", {"delimiter": ";"}, 1.25),
        ("0\n" + "71.5\n72.25\n" * 9, "--header", {"header": True}, 71.5),
        ("8,x,7\n" + "1,5,3\n2,9,4\n" * 4, "--no-header", {"header": False}, 8),
        ("1,2\n" + "4,5,3\n2,9,4\n" * 4, "--skip-rows", {"skip_rows": 1}, 4),
        (
            ("a,b\n" + "1,5\n2,9\n" * 4).encode("utf-16-le"),
            "--encoding",
            {"encoding": "utf-16-le"},
            1,
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, content, cause, option, first):
    with pytest.raises(InputError, match=cause):
        read(content)
    assert read(content, **option).table.values[0, 0] == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV + "Roma,1\n", "line 42 has 2 fields"),
        (CSV + "Roma\r,1,2\n", "a stray carriage return cuts line 42 short"),
        (CSV + '"Roma,1,2\n', "line 42 has a quote that never closes"),
        (gzip.compress(CSV.encode())[:-30], "cannot read"),
        (FORMS["parquet"][:-30], "cannot read"),
        (FORMS["json lines"] + "[1]\n", "line 41 is not one JSON object"),
        ("1," * 10_001 + "1\n", "limit of 10,000"),
        (CSV + "x" * (17 << 20) + ",1,2\n", "limit of 16 MB"),
        (b"PK\x03\x04 and no more", "workbook"),
        (HEADER, "too few rows"),
        (CSV + '"big,1,2\nx,3,4\npipe 5",5,6\n', "joins 3 lines"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_broken_files_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def workbook(far_cell=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["notes"])
    sheet = book.create_sheet("Data")
    for row in [["Prices"], [], list(FRAME), *FRAME.to_numpy().tolist()]:
        sheet.append(row)
    if far_cell:
        sheet[far_cell] = 1
    book.save(content)
    return content.getvalue()


def test_a_sheet_of_a_workbook(read):
    np.testing.assert_array_equal(read(workbook(), sheet="data").table.values, VALUES)
    with pytest.raises(InputError, match="it has Sheet, Data"):
        read(workbook(), sheet="Other")


def test_workbooks_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="200,000,000 cells"):
        read(workbook("XFD1048576"))
    size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(workbook())).infolist())
    monkeypatch.setattr("oddrows.io.xlsx.book._MOST_UNPACKED", size // 2)
    with pytest.raises(InputError, match="unpacks to over"):
        read(workbook())


def test_npy_but_never_a_pickle(read):
    plain, pickled = io.BytesIO(), io.BytesIO()
    np.save(plain, VALUES.astype(">f8"))
    np.save(pickled, FRAME.to_numpy())
    np.testing.assert_array_equal(read(plain.getvalue()).table.values, VALUES)
    with pytest.raises(InputError, match="cannot read"):
        read(pickled.getvalue())


def test_json_lines_with_mixed_types_and_missing_keys(read):
    result = read(FORMS["json lines"] + '{"price": "12 kg", "size": 3}\n{"size": 4}\n')
    np.testing.assert_array_equal(result.table.values, [*VALUES, [np.nan, 3], [np.nan, 4]])


def test_a_pandas_column_of_mixed_objects():
    frame = FRAME.astype({"price": object})
    frame.loc[3, "price"] = "n/a"
    values = oddrows.detect(frame, "knn").table.values
    np.testing.assert_array_equal(values[:, 0], np.where(np.arange(40) == 3, np.nan, VALUES[:, 0]))


def test_several_files_are_matched_by_name(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.parquet", "c.csv")]
    FRAME[:15].to_csv(paths[0], index=False)
    FRAME[15:].rename(columns=str.upper).iloc[:, ::-1].to_parquet(paths[1])
    FRAME[["price", "città"]].to_csv(paths[2], index=False)
    result = oddrows.detect(paths[:2], "knn", top=0)
    np.testing.assert_array_equal(result.table.values, VALUES)
    assert result.clean().to_pydict() == FRAME.to_dict("list")
    with pytest.raises(InputError, match="column 'size' is not in both"):
        oddrows.detect(paths, "knn")


def test_a_folder_of_parquet_files(tmp_path):
    FRAME.to_parquet(tmp_path / "data", partition_cols=["città"])
    values = oddrows.detect(tmp_path / "data", "knn").table.values
    np.testing.assert_array_equal(values, VALUES[np.argsort(FRAME["città"], kind="stable")])


def test_standard_input(run):
    assert run("detect", "-", "--top", 0, "--clean", "c.csv", stdin=CSV.encode()).exit_code == 0
    assert pd.read_csv("c.csv", keep_default_na=False).equals(FRAME)


def test_csv_spectrum(public_data):
    folder = public_data / "csv" / "csv-spectrum"
    paths = sorted((folder / "csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        source = open_input(path, ReadOptions())
        rows = [
            row for batch in source.batches(range(len(source.names))) for row in batch.to_pylist()
        ]
        assert rows == json.loads((folder / "json" / f"{path.stem}.json").read_text()), path.name


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("uci/ionosphere.data", (351, 33)),
        ("uci/iris.data", (150, 4)),
        ("uci/seeds_dataset.txt", (210, 8)),
        ("uci/wine.data", (178, 14)),
        ("elki/outlier-3d-3clusters.ascii", (960, 3)),
        ("elki/outlier-axis-subspaces-6d.ascii", (1345, 6)),
        ("elki/outlier-fire.ascii", (1025, 2)),
        ("tables/diamonds.csv", (53_940, 7)),
        ("accelerometer/1.csv", (162_501, 4)),
    ],
)
def test_public_files_need_no_options(public_data, name, shape):
    assert oddrows.detect(public_data / name).table.values.shape == shape


@pytest.mark.parametrize(
    ("text", "value"), [("12.3%", 0.123), ("(4)", -4), ("1,23,456.5", 123456.5)]
)
def test_percentages_brackets_and_lakhs(read, text, value):
    assert read(f'{CSV}Roma,"{text}",3\n').table.values[-1, 0] == value


def test_a_line_of_units_is_blank_and_kept(read):
    result = read(f"{HEADER}\n,EUR,cm\n{BODY}", top=1)
    assert np.isnan(result.table.values[0]).all()
    assert result.clean()["size"][0].as_py() == "cm"


def test_na_stays_text_in_a_column_of_text(read):
    assert read(CSV, top=0).clean()["città"].to_pylist() == FRAME["città"].tolist()


@pytest.mark.parametrize(("junk", "role"), [(10, "measurement"), (11, "text")])
def test_a_fifth_of_a_column_may_be_junk(read, junk, role):
    assert read(CSV + "Roma,ERR,3\n" * junk).columns[1].role == role


def test_one_headless_column_of_decimal_commas_may_pass_for_two(read):
    assert read("1,25\n2,5\n7,75\n" * 4).table.values[0].tolist() == [1, 25]


@pytest.mark.parametrize("form", ["gzip", "json lines", "parquet", "utf-16"])
def test_standard_input_in_any_format(run, form):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    assert run("detect", "-", "--top", 0, "--clean", "c.parquet", stdin=content).exit_code == 0
    assert pd.read_parquet("c.parquet").to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize("word", ["é", "€", "😀", "éé€", "日本語の"])
@pytest.mark.parametrize("before", [1, 2, 3])
def test_the_first_letter_beyond_ascii_may_lie_across_two_blocks(tmp_path, word, before):
    start = b"n,s\n" + b"1,abcde\n" * 32766 + b"2,"
    padding = "a" * (2**18 - before - len(start))
    (tmp_path / "in.csv").write_bytes(start + f"{padding}{word}\n".encode())
    *_, last = open_input(tmp_path / "in.csv", ReadOptions()).batches()
    assert last["s"][-1].as_py() == padding + word
