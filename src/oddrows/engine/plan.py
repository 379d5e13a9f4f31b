"""Choose between working in memory and working from disk."""

import math
import re

from oddrows.detectors.base import Detector
from oddrows.runtime.machine import usable_memory
from oddrows.runtime.messages import InputError
from oddrows.runtime.records import record
from oddrows.tables.input import Input
from oddrows.tables.survey import LONGEST_TEXT

# Python, Numba and Arrow take this much before any table is read.
_LIBRARIES = 400e6
_SAFE_SHARE = 0.6
_LEAST_PER_TASK = 200e6
_FEWEST_TASK_ROWS, _USEFUL_TASK_ROWS, _MOST_TASK_ROWS = 16, 1000, 4_000_000
# A row that costs more has so many neighbours that most rows reach beyond their partition.
_LOCAL_ROW_BYTES = 1000
_PASSING_BYTES = 50


@record
class MemoryPlan:
    """Sizes are in bytes, and rest on measured costs for a row."""

    budget: float
    rows: int
    row_bytes: float  # of the table itself, with the copies that are made of it
    method_bytes: float  # for each row in memory
    scratch_bytes: float  # that the method needs in all
    held: float = 0  # by an input that is in memory whole
    copy_bytes: float = 0  # that a copy of the table adds to the scratch files

    @property
    def needed(self) -> float:
        return self.rows * (self.method_bytes + self.row_bytes)

    @property
    def room(self) -> float:
        return _room(self.budget, self.held)

    @property
    def fits(self) -> bool:
        return self.needed <= self.room

    @property
    def task_bytes(self) -> float:
        """What the method takes for each row of a task."""
        return 1.4 * self.method_bytes + 2 * max(self.method_bytes - _LOCAL_ROW_BYTES, 0)

    def require_useful_tasks(self) -> None:
        """With fewer rows than this in a task, nearly all the work is in crossing borders."""
        least = min(self.rows, _USEFUL_TASK_ROWS) * self.task_bytes
        if self.method_bytes > _LOCAL_ROW_BYTES and least > most_held(self.budget):
            raise InputError(
                f"this method takes {self.method_bytes / 1e3:,.0f} KB for each row, and needs "
                f"--memory {math.ceil((least + _LIBRARIES) / 1e8) / 10}GB or more even from disk; "
                "raise --memory, or lower -k"
            )

    def tasks_at_once(self, threads: int) -> int:
        return max(min(threads, int(self.room // _LEAST_PER_TASK)), 1)

    def task_rows(self, sharing: int, workers: int) -> int:
        """Few enough for `sharing` tasks to fit in the budget, and for all workers to have some."""
        fitting = self.room / sharing / (self.task_bytes + 0.8 * self.row_bytes)
        even = max(self.rows / (4 * workers), _USEFUL_TASK_ROWS)
        return int(max(min(fitting, even, _MOST_TASK_ROWS), _FEWEST_TASK_ROWS))

    def block_rows(self, sharing: int) -> int:
        """The same, for tasks that only pass over the rows."""
        return int(min(self.room / sharing / (self.row_bytes + _PASSING_BYTES), _MOST_TASK_ROWS))


def budget_of(memory: int | str | None) -> float:
    return _SAFE_SHARE * usable_memory() if memory is None else parse_size(memory)


def most_held(budget: float) -> float:
    """For what must be in memory whole. A budget that no run can meet refuses nothing."""
    return _room(budget, 0) if budget > _LIBRARIES else math.inf


def _room(budget: float, held: float) -> float:
    return max(budget - _LIBRARIES - held, budget / 4)


def make_plan(source: Input, detector: Detector, budget: float, held: float = 0) -> MemoryPlan:
    rows, width = source.estimated_rows(), len(source.names)
    text = sum(one.text_bytes() for one in source.sources) / max(rows, 1)
    # The cost of a cell allows for a short text. Longer ones are held twice, up to their limit.
    text = max(min(text, LONGEST_TEXT * width) - 16 * width, 0)
    scratch, copy = rows * detector.scratch_row_bytes(rows, width), rows * (16 * width + 2 * text)
    row_bytes = 50 * width + 2 * text
    return MemoryPlan(budget, rows, row_bytes, detector.row_bytes(rows), scratch, held, copy)


def parse_size(size: int | str) -> float:
    """Bytes, from a number or from text such as 500MB or 2GiB."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", str(size).lower())
    if not match or not float(match[1]):
        raise InputError(f"memory must be a size such as 500MB or 2GB, not {size!r}")
    return float(float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))
