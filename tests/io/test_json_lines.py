"""JSON Lines is read without loss and written as valid JSON."""

import io
import json
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.file import File
from oddrows.io.json_lines.reader import JsonLines
from oddrows.io.json_lines.writer import write_json_lines
from oddrows.tables.arrow import as_text
from oddrows.tables.source import ReadOptions

ZONED = "2024-03-01T00:30:00+02:00"


def opened(rows):
    text = rows if isinstance(rows, str) else "".join(f"{json.dumps(row)}\n" for row in rows)
    return JsonLines(File(None, text.encode()), ReadOptions())


def read(rows):
    source = opened(rows)
    return pa.concat_tables(source.batches(range(len(source.names))))


def written(array):
    table, sink = pa.table({"a": array}), io.BytesIO()
    write_json_lines(table.schema, iter([table]), sink)
    lines = sink.getvalue().decode().splitlines()
    return [json.loads(line, parse_constant=pytest.fail)["a"] for line in lines]


# The second value comes at once, after the first lines, or in a later chunk.
@pytest.mark.parametrize("repeats", [1, 500, 30_000])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([ZONED, "2024-03-01"], None),
        ([1, 2**63 + 7], None),
        ([-1, 2**63 + 7], None),
        ([None, True], None),
        ([1, 0.5], None),
        ([1, 10**40 + 1], ["1", str(10**40 + 1)]),
        ([0.5, 2**53 + 1], ["0.5", str(2**53 + 1)]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([1, True], ["1", "true"]),
        ([1.25, "007"], ["1.25", "007"]),
        (["a", "\ud83d"], ["a", "\\ud83d"]),
        ([None, {"at": [ZONED, 2**70]}], [None, f'{{"at": ["{ZONED}", {2**70}]}}']),
    ],
)
def test_values_are_kept_wherever_they_first_appear(values, expected, repeats):
    column = read([{"a": values[0]}] * repeats + [{"a": values[1]}])["a"].to_pylist()
    assert column == [(expected or values)[0]] * repeats + [(expected or values)[1]]


def test_a_long_integer_counts_when_it_is_neither_early_nor_near_the_floats():
    values = [1] * 500 + [2**53 + 1] + [1] * 60_000 + [0.5]
    assert read({"a": value} for value in values)["a"][500].as_py() == str(2**53 + 1)


def test_a_number_among_texts_has_no_decimal_mark(tmp_path):
    values = [1.234, 5.678, 2.345, 9.001, 4.321, "1,5"]
    (tmp_path / "in").write_text("".join(f"{json.dumps({'x': x})}\n" for x in values))
    result = oddrows.detect(tmp_path / "in", "knn", decimal=",")
    assert result.table.values[:, 0].tolist() == [*values[:5], 1.5]


def test_an_ordinary_file_is_left_to_arrow(monkeypatch):
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda line: parsed.append(line) or loads(line))
    assert len(read({"x": row / 7, "n": row, "at": ZONED} for row in range(20_000))) == 20_000
    assert len(parsed) <= 100


def test_nested_keys_that_vary_cost_their_own_size():
    table = read({"x": row, "meta": {f"user{row}": "x"}} for row in range(5000))
    assert table.nbytes < 200_000
    assert json.loads(table["meta"][4999].as_py()) == {"user4999": "x"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{f"k{row}": 1} for row in range(10_001)], "limit of 10,000 columns"),
        ([{f"k{row}": 1} for row in range(9000)], "nearly all blank"),
        (json.dumps({"x": [1]}, indent=1), "pretty-printed"),
        ('{"x": 1}\n' * 200 + "null\n", "line 201 is not one JSON object$"),
        ('{"x": 1}\n' * 200 + '{"x": 1} {"x": 2}\n', "line 201 is not one JSON object$"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        opened(rows)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (
            pa.array([np.nan, np.inf, -np.inf, 0.1 + 0.2]),
            [None, "Infinity", "-Infinity", 0.1 + 0.2],
        ),
        (pa.array([2**64 - 1], pa.uint64()), [2**64 - 1]),
        (pa.array([Decimal("0.12345678901234567891")]), ["0.12345678901234567891"]),
        (pa.array(["a\u2028b", None]).dictionary_encode(), ["a\u2028b", None]),
        (pa.array([[0.0], [np.nan, 1], None, []])[1:], [[None, 1], None, []]),
        (pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)), [[1, 2], None, [3, 4]]),
        (pa.array([[1], None, [3]], pa.list_view(pa.int8())), [[1], None, [3]]),
        (pa.array([{"b": 1.0}, None, {"b": np.inf}])[1:], [None, {"b": "Infinity"}]),
        (
            pa.array([[], None, [("k", 1), ("k", 2)]], pa.map_("string", "int8"))[1:],
            [None, [{"key": "k", "value": 1}, {"key": "k", "value": 2}]],
        ),
        (pa.RunEndEncodedArray.from_arrays([2, 3], [1.5, None]), [1.5, 1.5, None]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_what_is_written_is_valid_json(array, expected):
    assert written(array) == expected


@pytest.mark.parametrize(
    "array",
    [
        pa.array([1_700_000_000_000_000_001], pa.timestamp("ns", "+02:00")),
        pa.array([timedelta(hours=30)]),
        pa.array([b"\xff\0"]),
    ],
    ids=lambda array: str(array.type),
)
def test_what_json_lacks_is_text_at_any_depth(array):
    texts = as_text(array).to_pylist()
    assert written(array) == texts
    assert written(pa.ListArray.from_arrays([0, 1], array)) == [texts]
