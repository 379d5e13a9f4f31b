"""Gather a description, in JSON's types. A fact that is not known has no key."""

from collections.abc import Callable, Iterable
from typing import Any

from oddrows.detectors.base import Scorer
from oddrows.engine.groups import Key, group_name
from oddrows.engine.loop import Run
from oddrows.gate.expectations import Expectation, expectations
from oddrows.models.model import Model
from oddrows.report.description.counting import counted_column
from oddrows.report.description.remembered import remembered_columns
from oddrows.rules.rule import Rulebook, as_table
from oddrows.tables.schema import Field, Schema
from oddrows.tables.time_spelling import TimeKind, Times

_SETTINGS = "tolerance", "precision", "level"


def table_facts(run: Run) -> dict[str, Any]:
    scorers = [(one.group.key, one.judged.fit.scorer) for one in run.groups]
    return {
        "subject": "table",
        "rows": len(run.table),
        "columns": _columns(run.table.schema, lambda field: counted_column(run.table, field)),
        "learned": _learned(scorers, run.declared),
        "declared": _declared(run.declared),
    }


def model_facts(model: Model) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "subject": "model",
        "method": model.method,
        "threshold": model.threshold,
    }
    if model.profile:
        facts["rows"] = model.profile.rows
    if groups := sum(len(one.members) or bool(key) for key, one in model.groups.items()):
        facts["groups"] = groups
    if model.history:
        facts["loads"] = len(model.history)
        facts["expects"] = list(map(_expected, expectations(model)))
    remembered = remembered_columns(model)
    scorers = [(key, one.scorer) for key, one in model.groups.items()]
    return facts | {
        "columns": _columns(model.schema, lambda field: remembered[field.name]),
        "learned": _learned(scorers, model.declared),
        "declared": _declared(model.declared),
    }


def _expected(one: Expectation) -> dict[str, Any]:
    """Rounded, so that a description changes only when an expectation does."""
    spell = _date if one.unit == "date" else lambda number: float(f"{number:.3g}")
    ends = {key: spell(getattr(one, key)) for key in ("expected", "low", "high")}
    return {"column": one.column, "metric": one.label, "unit": one.unit} | ends


def _date(seconds: float) -> str:
    return Times(TimeKind.MOMENT, "%Y-%m-%d %H:%M").spell(seconds)


def _columns(schema: Schema, facts_of: Callable[[Field], dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"name": one.name, "role": one.role.value, "why": one.why, "used": one.is_scored}
        | (facts_of(one) if one.is_data and not one.withheld else {})
        for one in schema
    ]


def _learned(scorers: Iterable[tuple[Key, Scorer]], book: Rulebook) -> list[str]:
    """Sorted, since the order in which they were found changes with the data."""
    declared, rules = set(map(str, book.rules)), set[str]()
    for key, scorer in scorers:
        own = set(scorer.rules()) - declared
        rules |= {f"{group_name(key)}: {rule}" if key else rule for rule in own}
    return sorted(rules)


def _declared(book: Rulebook) -> list[str]:
    lines = []
    for rule in book.rules:
        table = as_table(rule)
        settings = [f"{key} {table[key]}" for key in _SETTINGS if key in table]
        lines.append(f"{rule} ({', '.join(settings)})" if settings else str(rule))
    lines += [f"{name} is a {one.label}" for name, one in book.references.items()]
    for name, codes in book.missing.items():
        spelled = (repr(one) if isinstance(one, str) else f"{one:.15g}" for one in codes)
        lines.append(f"{name} has no value if it is {', '.join(spelled)}")
    lines += [f"{name} skips {', '.join(kinds)}" for name, kinds in book.skip.items()]
    for column, kinds in book.warn.items():
        lines += [f"{column or 'the load'} only warns of {', '.join(kinds)}"] if kinds else []
    for column, kinds in book.fail.items():
        lines += [f"{column or 'the load'} fails on {', '.join(kinds)}"] if kinds else []
    return lines
