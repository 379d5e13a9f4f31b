"""Whatever the table, a run gives a result or an InputError.

Each seed gives one example. `ODDROWS_TEST_SEEDS=1000:6000` tries other and more of them.
"""

import os
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

import oddrows
from tests.properties.columns import pick
from tests.properties.tables import two_loads

SEEDS = range(*map(int, os.environ.get("ODDROWS_TEST_SEEDS", "0:120").split(":")))


def options_for(random, table):
    options = {"method": pick(random, ["auto"] * 12 + ["knn", "lof", "multi-sampling"])}
    if "group" in table:
        options["by"] = "group"
    for name in "ignore", "id", "time", "by":
        if random.random() < 0.05:
            options[name] = pick(random, table.columns)
    if random.random() < 0.1:
        options["top"] = 3
    return options


def as_input(random, table, path):
    form = pick(random, ["pandas", "pandas", "csv", "csv", "arrow", "jsonl"])
    if form == "csv":
        table.to_csv(path := path.with_suffix(".csv"), index=False)
        return path
    if form == "jsonl":
        path = path.with_suffix(".jsonl")
        table.to_json(path, orient="records", lines=True, date_format="iso", default_handler=str)
        return path
    if form == "arrow":
        with suppress(pa.ArrowException):  # it cannot hold a column of mixed objects
            return pa.Table.from_pandas(table)
    return table


def use(result, folder):
    rows = len(result.scores)
    assert len(result.clean()) + len(result.outliers()) == rows
    result.to_dict()
    result.examples(20, 5)
    with suppress(oddrows.InputError):
        assert len(result.fixed()) == rows - result.repairs.dropped
        with (path := folder / "fixed.csv").open("wb") as sink:
            result.write_fixed(path, sink)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_raised_but_input_errors(seed, tmp_path):
    random = np.random.default_rng(seed)
    first, later = two_loads(random)
    options, path = options_for(random, first), tmp_path / "model"
    report = tmp_path / "report.html" if random.random() < 0.1 else None
    try:
        source = as_input(random, first, tmp_path / "first")
        result = oddrows.detect(source, save_model=path, report=report, **options)
    except oddrows.InputError:
        return
    use(result, tmp_path)
    model = oddrows.load(path)  # a model that was just saved must never be refused
    try:
        source = as_input(random, later, tmp_path / "later")
        result = oddrows.check(model, source, report=report)
    except oddrows.InputError:
        return
    use(result, tmp_path)
