"""A result in JSON's types. Its two long lists are made a part at a time."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from oddrows.detectors.cutoff import top_positions

if TYPE_CHECKING:
    from oddrows.api.result import Reason, Result

_ROWS_AT_ONCE = 20_000

Parts = Iterator[list[dict[str, Any]]]


def result_dict(result: "Result") -> dict[str, Any]:
    lists = {key: [one for part in parts for one in part] for key, parts in _lists(result).items()}
    return _head(result) | lists


def result_json(result: "Result", more: Mapping[str, Any]) -> str:
    """`result_dict` and `more` as text. As objects, a million findings would take 4 GB."""
    pieces = ["{", _inside(_head(result))]
    for key, parts in _lists(result).items():
        texts = [_inside(part) for part in parts if part]
        pieces += [f', "{key}": [', *[piece for text in texts for piece in (", ", text)][1:], "]"]
    return "".join([*pieces, ", " if more else "", _inside(more), "}"])


def _inside(value: Any) -> str:
    """A list or an object without its brackets."""
    return json.dumps(value, allow_nan=False)[1:-1]


def _head(result: "Result") -> dict[str, Any]:
    return {
        **({"passed": result.passed, "warnings": result.warnings} if result.run.gate else {}),
        "rows": len(result.scores),
        "method": result.method,
        "threshold": result.threshold,
        "details": result.details,
        "columns": [asdict(column) for column in result.columns],
        "drift": [asdict(one) for one in result.drift],
        "notices": result.notices,
    }


def _lists(result: "Result") -> dict[str, Parts]:
    findings = (batch.to_pylist() for batch in result.findings_batches())
    return {"outliers": _outliers(result), "findings": findings}


def _outliers(result: "Result") -> Parts:
    found, scores = top_positions(result.scores, result.flagged_count)
    for first in range(0, len(found), _ROWS_AT_ONCE):
        rows, own = (one[first : first + _ROWS_AT_ONCE].tolist() for one in (found, scores))
        yield list(map(_entry, rows, own, result.reasons(rows).values()))


def _entry(row: int, score: float, why: "list[Reason]") -> dict[str, Any]:
    kind = {"evidence": why[0].evidence} if why and why[0].evidence else {}
    reasons = [{"column": r.column, "value": r.value, "expected": r.expected} for r in why]
    return {"row": row + 1, "score": score, **kind, "reasons": reasons}
