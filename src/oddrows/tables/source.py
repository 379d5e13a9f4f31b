"""What every source of rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.messages import InputError, require_choice, require_whole

MOST_COLUMNS = 10_000


@dataclass(frozen=True)
class ReadOptions:
    """What is None is worked out from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    sheet: str | int | None = None
    sql: str | None = None
    table: str | None = None

    @property
    def is_query(self) -> bool:
        return self.sql is not None or self.table is not None

    def __post_init__(self) -> None:
        require_whole("skip-rows", self.skip_rows, 0)
        for name, value in ("sql", self.sql), ("table", self.table):
            if not isinstance(value, str | None):
                raise InputError(f"{name} must be text, not {type(value).__name__}")
        if self.sql is not None and self.table is not None:
            raise InputError("give --sql or --table, not both")
        if self.decimal is not None:
            require_choice("decimal", self.decimal, ".", ",")
        named = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)
        if named is not None and (len(named.encode()) != 1 or named in '"\r\n'):
            raise InputError(f"delimiter must be one character, tab or space, not {named!r}")
        object.__setattr__(self, "delimiter", named)
        try:
            "".encode(self.encoding or "ascii")
        except LookupError:
            raise InputError(f"no encoding is called {self.encoding!r}") from None


class Source(ABC):
    """Rows that can be read any number of times."""

    label: str
    names: list[str]
    #: Whether every value was text, with no types to keep.
    is_text = False
    #: Whether a second reading costs as little as reading a copy would.
    is_quick = False
    #: Whether only this process can read it, and no Dask worker.
    is_local = False
    #: Between fields, if the source is delimited text. It hints at the decimal mark.
    delimiter: str | None = None
    is_workbook = False
    #: Whether it is a JSON array, whose records come as lines that the file does not have.
    is_array = False
    #: The columns that hold a stored pandas index.
    index_names: Sequence[str] = ()
    #: How a Parquet source is compressed.
    codec: str | None = None

    @abstractmethod
    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        """The rows. A text file leaves the columns `as_text` as they are written."""

    @abstractmethod
    def estimated_rows(self) -> int: ...

    def lack_of_rows(self) -> str:
        """In words, if it has none."""
        return f"{self.label} has none"

    def empty_batch(self) -> pa.Table:
        """The columns alone, for an output of a source that gives no batch."""
        kind = pa.string() if self.is_text else pa.float64()
        return pa.schema((name, kind) for name in self.names).empty_table()

    def text_bytes(self) -> int:
        """About how much text reading it brings into memory."""
        return 0

    def require_unchanged(self) -> None:  # noqa: B027
        """Refuse a file that is no longer the one that was opened."""

    def parts(self) -> "Sequence[Source]":
        """Pieces that can be read apart, in order."""
        return [self]

    def blocks(self, rows: int) -> "Sequence[Source]":
        """Parts of at most so many rows that are cheap to read often, or none."""
        return []

    def parts_with(self, rows: Ints) -> "Iterator[tuple[int, Source]]":
        """Pieces that hold some ascending rows, each with the position of its own first row."""
        yield 0, self

    def underlying(self) -> "Source":
        """The file itself, without the columns that its folders add."""
        return self

    def notices(self) -> list[str]:
        """What the user should know of how the rows were read, once they all have been."""
        return []

    def leave_numbers_as_text(self) -> bool:
        """Stop taking decimal points for granted. Return whether that changes any batch."""
        return False

    def own_kind(self, table: pa.Table) -> Any:
        """A table of ours as the caller's kind of table."""
        return table

    def select(self, keep: Flags) -> Any:
        """Some rows as the caller's own kind of table, or None if they must be read again."""
        return None


def tidy_names(names: list[str]) -> list[str]:
    """Trim the names, number the missing ones, and tell repeats apart."""
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{len(names):,} columns are more than the limit of {MOST_COLUMNS:,}")
    tidy: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name.strip() or f"c{position}"
        while name in tidy:
            name = f"{name}.{position}"
        tidy[name] = None
    return list(tidy)
