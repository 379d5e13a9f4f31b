"""A file of Stata, SPSS or SAS. pyreadstat is slow, so its rows are read once and kept."""

import io
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.io.databases.stream import Spooled
from oddrows.io.extras import import_extra
from oddrows.io.file import File
from oddrows.io.stats.columns import Variable
from oddrows.io.stats.dates import clock_of
from oddrows.runtime.messages import InputError, listed

_TYPES = {"string": pa.string(), "float": pa.float32(), "double": pa.float64()}
# To reach a piece of a compressed file, pyreadstat goes through all before it. So they are large.
_PIECE_BYTES, _CELL_BYTES = 1 << 29, 64


class StatsFile(Spooled):
    """`function` is the one in pyreadstat that reads this kind of file."""

    def __init__(
        self, file: File, program: str, function: str, encoding: str | None, work_dir: Path | None
    ) -> None:
        library = import_extra("pyreadstat", "stats", f"the {program} file {file.label}")
        options = {"output_format": "dict", "disable_datetime_conversion": True}
        if encoding and function != "read_por":
            options["encoding"] = encoding
        with io.BufferedReader(file.seekable()) as stream:

            def read(**more: Any) -> Any:
                stream.seek(0)
                try:
                    return getattr(library, function)(stream, **options, **more)
                except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
                    raise InputError(f"cannot read {file.label} as {program}: {error}") from error

            # SPSS lists its codes for missing values only to one who asks for them.
            asks = {"user_missing": True} if function == "read_sav" else {}
            _, facts = read(metadataonly=True, **asks)
            names = facts.column_names
            super().__init__(file.label, names, work_dir)
            self._types = [_TYPES.get(facts.readstat_variable_types[n], pa.int64()) for n in names]
            self._variables = [
                Variable(
                    None
                    if kind == pa.string()
                    else clock_of(program, facts.original_variable_types[name]),
                    facts.variable_value_labels.get(name, {}),
                )
                for name, kind in zip(names, self._types, strict=True)
            ]
            self._with_codes = list(facts.missing_ranges)
            row_bytes = sum(_CELL_BYTES + width for width in facts.variable_storage_width.values())
            room = min(_PIECE_BYTES, (allowance().limit - allowance().held) / 4)
            step = max(int(room / max(row_bytes, 1)), 1000)
            self._fill(self._read(partial(read, row_limit=step), step, facts.number_rows))
        file.require_unchanged()

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for piece in super().batches():
            yield pa.table(list(map(Variable.typed, self._variables, piece.columns)), self.names)

    def notices(self) -> list[str]:
        pairs = zip(self.names, self._variables, strict=True)
        found = []
        if labelled := [name for name, variable in pairs if variable.is_labelled]:
            found.append(f"{self.label}: labels are read in place of codes in {listed(labelled)}")
        if self._with_codes:
            found.append(
                f"{self.label}: user-missing codes are read as blanks in {listed(self._with_codes)}"
            )
        return found

    def _read(
        self, read: Callable[..., Any], step: int, rows: int | None
    ) -> Iterator[pa.RecordBatch]:
        for first in count(0, step):
            columns = read(row_offset=first)[0].values()
            arrays = map(partial(pa.array, from_pandas=True), columns, self._types)
            batch = pa.record_batch(list(arrays), self.names)
            del columns, arrays
            yield batch
            if len(batch) < step or first + step == rows:
                return

    def _examined(self, piece: pa.Table) -> pa.Table:
        for variable, values in zip(self._variables, piece.columns, strict=True):
            variable.learn(values)
        return piece
