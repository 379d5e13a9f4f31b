"""A description in Markdown. Each fact has a line, and nothing is aligned, so a diff is small."""

from collections.abc import Callable, Mapping
from typing import Any

from oddrows.report.markdown import code, prose, section
from oddrows.runtime.messages import counted

_LONGEST_VALUE = 80


def description_text(facts: Mapping[str, Any]) -> str:
    lines = [f"# {facts['subject'].capitalize()}", ""]
    if "method" in facts:
        lines += [f"- method: {facts['method']}", f"- threshold: {facts['threshold']:.4g}"]
    lines += [f"- {key}: {facts[key]:,}" for key in ("rows", "groups", "loads") if key in facts]
    lines += ["", "## Columns"]
    for column in facts["columns"]:
        lines += section(f"### {code(column['name'])}", _items(column, facts.get("rows", 0)))
    lines += section("## Learned rules", list(map(code, facts["learned"])))
    lines += section("## Declared rules", list(map(code, facts["declared"])))
    lines += section("## The next load", list(map(_expected, facts.get("expects", []))))
    return "\n".join(lines)


def _expected(one: Mapping[str, Any]) -> str:
    spell = _SPELLINGS.get(one["unit"], _value)
    expected, low, high = (spell(one[key]) for key in ("expected", "low", "high"))
    column = f"{code(one['column'])}, " if one["column"] else ""
    ends = "" if low == high else f", usually from {low} to {high}"
    return f"{column}{one['metric']}: {expected}{ends}"


def _items(column: Mapping[str, Any], rows: int) -> list[str]:
    items = [f"role: {column['role']}"]
    if not column["used"]:
        items.append(f"not scored: {prose(column['why'])}")
    if "blank" in column:
        items.append(f"blank: {_part(column['blank'], rows)}")
    if column.get("junk"):
        items.append(f"junk: {_part(column['junk'], rows)}")
    for key in ("range", "usual_range"):
        if key in column:
            low, high = map(_value, column[key])
            items.append(f"{key.replace('_', ' ')}: {low} to {high}")
    if "distinct" in column:
        items.append(f"distinct values: {column['distinct']:,}")
    if commonest := column.get("commonest"):
        shares = [f"{_value(one['value'])}: {percent(one['share'])}" for one in commonest]
        items.append(_nested("commonest", shares))
    if values := column.get("values"):
        items.append(_nested("known values", list(map(_value, values))))
    return items


def _nested(heading: str, items: list[str]) -> str:
    return "\n  - ".join([f"{heading}:", *items])


def _part(count: int, rows: int) -> str:
    return f"{counted(count, 'row')} ({percent(count / rows)})" if count else "none"


def percent(share: float) -> str:
    """Never 0% or 100% by rounding."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{round(100 * share, 1):g}%"


_SPELLINGS: dict[str, Callable[[Any], str]] = {
    "share": percent,
    "date": str,
    "count": "{:,.0f}".format,
}


def _value(value: float | str) -> str:
    if not isinstance(value, str):
        return f"{value:.15g}"
    return code(value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 3] + "...")
