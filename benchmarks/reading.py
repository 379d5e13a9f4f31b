"""Reading beside each format's library, and the growth of a whole run.

python -m benchmarks.reading                     everything
python -m benchmarks.reading formats [NAME ...]  only the formats, or some of them
"""

import json
import lzma
import sys
import tempfile
import timeit
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv, orc

from benchmarks.measure import THREADS, measure, print_header, print_row
from benchmarks.tables import mixture


def by_arrow(path: Path) -> None:
    csv.read_csv(path)


def by_us(path: Path) -> None:
    from oddrows.io.opening import open_input
    from oddrows.runtime.context import Context
    from oddrows.tables.loading import read_table
    from oddrows.tables.roles import Choices, decide_schema
    from oddrows.tables.source import ReadOptions

    source = open_input(path, ReadOptions())
    read_table(source, Context(), partial(decide_schema, source, Choices(), True))


def whole_run(clean: Path, path: Path) -> None:
    import oddrows

    oddrows.detect(path, clean=clean, jobs=THREADS)


class Format(NamedTuple):
    write: Callable[[pa.Table, Path], object]
    read: Callable[[Path], object]  # by its library alone
    large: int  # rows


def formats() -> dict[str, Format]:
    import duckdb
    import pyreadstat
    from python_calamine import CalamineWorkbook

    def packed(table: pa.Table, path: Path) -> None:
        quick = {".xz": {"preset": 0}, ".bz2": {"compresslevel": 1}}.get(path.suffix, {})
        table.to_pandas().to_csv(path, index=False, compression={"method": "infer", **quick})

    def zstd(table: pa.Table, path: Path) -> None:
        with pa.output_stream(path) as sink:
            csv.write_csv(table, sink)

    def ipc(new: Any, table: pa.Table, path: Path) -> None:
        with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            writer.write_table(table, 1 << 16)

    def xls(table: pa.Table, path: Path) -> None:
        import xlwt

        sheet = (book := xlwt.Workbook()).add_sheet("table")
        for column, name in enumerate(table.column_names):
            for row, value in enumerate([name, *table[name].to_pylist()]):
                sheet.write(row, column, value)
        book.save(path)

    def sheet(path: Path) -> object:
        book = CalamineWorkbook.from_path(path)
        return book.get_sheet_by_index(0, load_merged_cells=path.suffix == ".xls").to_python()

    def database(table: pa.Table, path: Path) -> None:
        with duckdb.connect(path) as link:
            link.from_arrow(table).create("points")

    def query(path: Path) -> object:
        with duckdb.connect(path, True) as link:
            return pa.table(link.table("points"))

    def stats(kind: str) -> Format:
        write, read = (getattr(pyreadstat, f"{verb}_{kind}") for verb in ("write", "read"))
        return Format(lambda table, path: write(table.to_pandas(), path), read, 100_000)

    return {
        "json": Format(
            lambda table, path: table.to_pandas().to_json(path, orient="records"),
            lambda path: pa.Table.from_pylist(json.loads(path.read_bytes())),
            300_000,
        ),
        "feather": Format(
            partial(ipc, pa.ipc.new_file), lambda path: pa.ipc.open_file(path).read_all(), 3_000_000
        ),
        "arrows": Format(
            partial(ipc, pa.ipc.new_stream),
            lambda path: pa.ipc.open_stream(path).read_all(),
            3_000_000,
        ),
        "orc": Format(orc.write_table, orc.read_table, 3_000_000),
        "dta": stats("dta"),
        "sav": stats("sav"),
        "xpt": stats("xport"),
        "xls": Format(xls, sheet, 60_000),
        "ods": Format(
            lambda table, path: table.to_pandas().to_excel(path, index=False, engine="odf"),
            sheet,
            10_000,
        ),
        "duckdb": Format(database, query, 1_000_000),
        "csv.zip": Format(
            packed, lambda path: csv.read_csv(zipfile.ZipFile(path).open(path.stem)), 500_000
        ),
        "csv.bz2": Format(packed, csv.read_csv, 500_000),
        "csv.xz": Format(packed, lambda path: csv.read_csv(lzma.open(path)), 500_000),
        "csv.zst": Format(zstd, csv.read_csv, 3_000_000),
    }


def by_reader(path: Path) -> None:
    """What a run asks of a reader, without the parsing that all formats share."""
    from oddrows.io.opening import open_input
    from oddrows.tables.source import ReadOptions

    options = ReadOptions(table="points" if path.suffix == ".duckdb" else None)
    (source,) = open_input(path, options).sources
    source.estimated_rows()
    source.text_bytes()
    for _ in source.batches():
        pass


def points(count: int) -> pa.Table:
    columns = [*mixture(count, 3).round(6).T, np.resize(["north", "south", "east"], count)]
    return pa.table(columns, names=["x", "y", "z", "side"])


def compare_formats(names: list[str]) -> None:
    print_header("Format", "Rows", "Its library: ms", "Our reader: ms", "Ratio")
    known = formats()
    for name in names or known:
        for count in (2_000, known[name].large):
            with tempfile.TemporaryDirectory() as folder:
                known[name].write(points(count), path := Path(folder, f"table.{name}"))
                theirs, ours = (
                    1000 * min(timeit.repeat(partial(read, path), number=1, repeat=3))
                    for read in (known[name].read, by_reader)
                )
            print_row([name, f"{count:,}", f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.2f}"])


def compare_csv() -> None:
    print_header("Rows", "PyArrow: s", "Our reading: s", "Ratio", "detect --clean: s (peak MB)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for count in (1_000_000, 10_000_000):
            plain = csv.WriteOptions(quoting_style="none")
            csv.write_csv(points(count), path, plain)
            arrow, ours = (measure(work, path).seconds for work in (by_arrow, by_us))
            run = measure(partial(whole_run, Path(folder, "clean.csv")), path)
            cells = (f"{figure:.2f}" for figure in (arrow, ours, ours / arrow))
            print_row([f"{count:,}", *cells, f"{run.seconds:.1f} ({run.megabytes:.0f})"])


if __name__ == "__main__":
    if sys.argv[1:2] != ["formats"]:
        compare_csv()
    compare_formats(sys.argv[2:])
