"""What the databases share: one query that only reads, run once through an ADBC driver."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

import pyarrow as pa

from oddrows.io.databases.stream import Spooled
from oddrows.runtime.messages import InputError

ONLY_READS = "--sql takes one query that only reads, such as SELECT"
# As PostgreSQL and DuckDB write them.
_QUOTED = r"""[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?P<tag>\$\w*\$).*?(?P=tag)"""
_COMMENT = r"/\*(?:/\*.*?\*/|.)*?\*/"
_OPENINGS = "select", "with", "values", "table", "("
_DRIVER_PREFIX = re.compile(
    r"^(?:[A-Z_]+:|\[\w+\]|(?:Failed to|could not begin|Execution error|ReadRecord) [^:]*:|\s)+"
)


class ColumnReader(ABC):
    """How a column is fetched, and the one type that all its values turn out to fit."""

    @abstractmethod
    def expression(self, column: str) -> str:
        """SQL for the column, in a form that the driver hands over without loss."""

    @abstractmethod
    def learn(self, fetched: pa.Array) -> pa.Array:
        """Note what the values need, and return them as they are to be kept."""

    @abstractmethod
    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        """Once every batch has been learned."""


class QueryRows(Spooled):
    """The rows that a query gave."""

    def __init__(
        self, label: str, names: list[str], readings: Sequence[ColumnReader], work_dir: Path | None
    ) -> None:
        super().__init__(label, names, work_dir)
        self._readings, self._is_abandoned = readings, False
        self._cursor: Any = None  # while the query runs

    def fetch(self, cursor: Any, query: str, unlimited: str) -> None:
        """`unlimited` is the dialect's limit that is none."""
        columns = [f"c{place}" for place in range(len(self.names))]
        chosen = (one.expression(name) for one, name in zip(self._readings, columns, strict=True))
        # An offset keeps the query apart from ours, which would compute a column for each mention.
        wrapped = (
            f"WITH oddrows_rows({', '.join(columns)}) AS ({query}\n) SELECT {', '.join(chosen)} "
            f"FROM (SELECT * FROM oddrows_rows LIMIT {unlimited} OFFSET 0) AS fetched"
        )
        self._cursor = cursor
        try:
            cursor.execute(wrapped)
            self._fill(cursor.fetch_record_batch())
        finally:
            with self._lock:
                self._cursor = None

    def lack_of_rows(self) -> str:
        return f"the query gave none from {self.label}"

    def abandon(self) -> None:
        """From another thread. SQLite's driver cannot cancel, and stops at the next piece."""
        self._is_abandoned = True
        with self._lock, suppress(Exception):
            if self._cursor is not None:
                self._cursor.adbc_cancel()

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for piece in super().batches():
            columns = [
                reading.typed(piece.column(place).combine_chunks(), place in as_text)
                for place, reading in enumerate(self._readings)
            ]
            yield pa.table(columns, self.names)

    def _examined(self, piece: pa.Table) -> pa.Table:
        if self._is_abandoned:
            raise CancelledError
        pairs = zip(self._readings, piece.columns, strict=True)
        return pa.table([one.learn(values.combine_chunks()) for one, values in pairs], self.names)


def interruptibly(query: Callable[[ExitStack], QueryRows]) -> QueryRows:
    """Wait for a query in another thread, since no signal is heard within a driver's call.

    The query is given a stack for what must happen if the wait is cut short.
    """
    outcome: Future[QueryRows] = Future()
    if_interrupted = ExitStack()

    def run() -> None:
        try:
            outcome.set_result(query(if_interrupted))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=copy_context().run, args=[run], daemon=True)
    with if_interrupted:
        thread.start()
        while not outcome.done():
            thread.join(0.2)  # an endless wait misses a signal that another thread receives
        if_interrupted.pop_all()
    return outcome.result()


def single_query(sql: str, quoted: str = _QUOTED, comment: str = _COMMENT) -> str:
    """The query without its last semicolon. The patterns match the dialect's quotes and comments.

    This only words the refusal. The connection is read-only, whatever gets past.
    """
    tokens = re.finditer(rf"(?P<comment>--[^\n]*|{comment})|{quoted}|[\w$]+|\S", sql, re.DOTALL)
    words = [token for token in tokens if not token["comment"]]
    while words and words[-1][0] == ";":
        sql = sql[: words.pop().start()]
    if any(word[0] == ";" for word in words):
        raise InputError(f"{ONLY_READS}, not several statements")
    if not words or words[0][0].lower() not in _OPENINGS or "\0" in sql:
        raise InputError(ONLY_READS)
    return sql


def cause_of(message: str) -> str:
    """The database's own words, without the driver's preamble or our wrapping of the query."""
    line = _DRIVER_PREFIX.sub("", message).partition("\n")[0]
    return re.split(r"\. SQLSTATE|\. Vendor code", line)[0].strip()
