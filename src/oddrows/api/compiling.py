"""Fill the cache. Numba compiles on first use, so this runs on made-up tables."""

import math
import tempfile
from pathlib import Path

import numpy as np

from oddrows.api.checking import check
from oddrows.api.detection import detect
from oddrows.detectors.registry import DEFAULT_METHOD, detector_class
from oddrows.knowledge import words
from oddrows.knowledge.calendars import calendar
from oddrows.knowledge.languages import LANGUAGES
from oddrows.knowledge.registers import REGISTERS, register
from oddrows.runtime.jit import expect_seconds
from oddrows.runtime.messages import collect_notices

# Rows and columns: enough for a grid of cells and for work from disk, for twigs, and a wide table.
_SHAPES = (30_000, 3), (2000, 5), (600, 40)


def compile_ahead(methods: list[str]) -> None:
    detectors = {name: detector_class(name) for name in methods}
    expect_seconds(math.inf)
    if DEFAULT_METHOD in methods:
        _prepare_lists()
    with tempfile.TemporaryDirectory() as name, collect_notices():
        folder = Path(name)
        for path in (_table(folder, *shape) for shape in _SHAPES):
            for method, kind in detectors.items():
                outputs = {one: folder / f"{one}.csv" for one in ("clean", "outliers", "findings")}
                result = detect(path, method, top=5, report=folder / "report.html", **outputs)  # type: ignore[arg-type]
                check(result.model, path, top=5).reasons()
                if kind().obstacle_to_disk() is None:
                    detect(path, method, top=5, memory="4MB", work_dir=folder).reasons()


def _prepare_lists() -> None:
    words.lexicon("en")
    words.are_words(["any"])  # in every language
    for key in REGISTERS:
        register(key)
    for language in LANGUAGES:
        calendar(language)


def _table(folder: Path, rows: int, width: int) -> Path:
    """With repeats, related columns, text and blanks. The wide one also has a comment."""
    random, is_wide = np.random.default_rng(0), width > 10
    values = random.normal(size=(rows, width)).round(2)
    values[:, 0] = (values[:, 1] + random.normal(0, 0.05, rows)).round(2)
    values[random.random(values.shape) < (0.03 if is_wide else 0.001)] = np.nan
    lines = [",".join([*(f"x{place}" for place in range(width)), "kind"])]
    lines += [",".join([*map(str, row), "ab"[at % 2]]) for at, row in enumerate(values.tolist())]
    path = folder / f"table-{width}.csv"
    if is_wide:
        lines.append("# The end")
    path.write_text("\n".join(lines))
    return path
