"""The rules file: read it, check it against a table's columns, and write one."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace
from datetime import date, time
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from oddrows.detectors.findings import LOAD_KINDS, known_kinds
from oddrows.detectors.state import State, require
from oddrows.io.opening import paths_in
from oddrows.rules.expressions import Node, applied, column
from oddrows.rules.references import Reference, read_reference
from oddrows.rules.rule import LEVELS, Rule, Rulebook, as_table, rule_that, try_out
from oddrows.runtime.addresses import is_address
from oddrows.runtime.arrays import LARGEST_EXACT
from oddrows.runtime.config import read_toml
from oddrows.runtime.messages import InputError, listed
from oddrows.runtime.records import record
from oddrows.runtime.remote import Location, located
from oddrows.tables.schema import Schema
from oddrows.tables.source import ReadOptions

#: What a key's value must be: in words, and as a test.
_Form = tuple[str, Callable[[Any], bool]]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _is_size(value: Any) -> bool:
    return _is_number(value) and value >= 0


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_table(value: Any) -> bool:
    return isinstance(value, Mapping)


def _is_cell(value: Any) -> bool:
    return _is_number(value) or isinstance(value, str | bool | date | time)


def _list_of(words: str, fits: Callable[[Any], bool]) -> _Form:
    return words, lambda value: isinstance(value, list | tuple) and all(map(fits, value))


_TEXT: _Form = "text in quotes", _is_text
_FLAG: _Form = "true or false", lambda value: isinstance(value, bool)
_TABLE: _Form = "a table", _is_table
_LIMIT: _Form = "a number, a date or a time", _is_cell
_CELLS, _NAMES = _list_of("a list of values", _is_cell), _list_of("a list of names", _is_text)
_SECTIONS = {
    "columns": _TABLE,
    "rules": _list_of("tables, as [[rules]]", _is_table),
    "gate": _TABLE,
}
_GATE_KEYS = {"warn": _NAMES, "fail": _NAMES}
_COLUMN_KEYS = {
    **{"min": _LIMIT, "max": _LIMIT, "values": _CELLS, "pattern": _TEXT, "unique": _FLAG},
    **{"blank": _FLAG, "missing": _CELLS, "skip": _NAMES, "references": _TABLE},
    **_GATE_KEYS,
}
_REFERENCE_KEYS: dict[str, _Form] = {
    "table": ("a path or an address", lambda value: not np.isscalar(value) or _is_text(value)),
    **{"column": _TEXT, "sql": _TEXT, "sheet": _TEXT},
}
_RULE_KEYS: dict[str, _Form] = {
    **{"holds": _TEXT, "where": _TEXT, "key": _NAMES, "decides": _TEXT},
    "tolerance": (
        "a number from 0 up, or a table of such numbers by column",
        lambda value: all(map(_is_size, value.values() if _is_table(value) else [value])),
    ),
    "precision": ("a number from 0 up", _is_size),
    "level": ('"fail", "warn" or "off"', lambda value: isinstance(value, str) and value in LEVELS),
}


@record
class RulesFile:
    """Its keys are checked before the table is read, and its columns after."""

    content: Mapping[str, Any] = field(default_factory=dict)
    path: Location | None = None

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a path, a dict in the file's form, or rules."""
        if given is None:
            return cls()
        if isinstance(given, str | os.PathLike):
            path = located(given)
            file = cls(read_toml(path, "--rules"), path)
        elif isinstance(given, Mapping):
            file = cls(given)
        else:
            rules = list(given) if isinstance(given, Iterable) else [given]
            if not all(isinstance(one, Rule) for one in rules):
                raise InputError("rules must be the path of a TOML file, a dict, or a list of Rule")
            file = cls({"rules": list(map(as_table, rules))})
        file._check_keys()
        return file

    @property
    def inputs(self) -> list[Location]:
        """The files that it stands on, which no output may replace."""
        references = (one["references"] for one in self._columns.values() if "references" in one)
        tables = [path for one in references for path in paths_in(self._located(one["table"]))]
        return [self.path, *tables] if self.path else tables

    def bound(self, schema: Schema) -> Rulebook:
        """With its expressions parsed, and its referenced tables read."""
        book, rules = Rulebook(), list[Rule]()
        for key, kinds in self.content.get("gate", {}).items():
            book = book.extended(_gate_setting(None, key, kinds))
        for given, table in self._columns.items():
            with self._at(f"[columns.{given}]"):
                name = _resolved(schema, given)
            for key, value in table.items():
                with self._at(f"[columns.{given}] {key}"):
                    if rule := _column_rule(name, key, value):
                        try_out(rule, schema)
                        rules.append(rule)
                    book = book.extended(self._setting(schema, name, key, value))
        for number, table in enumerate(self.content.get("rules", []), 1):
            with self._at(f"rule {number}"):
                rules.append(_bound_rule(table, schema))
        return replace(book, rules=tuple(rules))

    @property
    def _columns(self) -> Mapping[str, Any]:
        return self.content.get("columns", {})  # type: ignore[no-any-return]

    def _setting(self, schema: Schema, name: str, key: str, value: Any) -> Rulebook:
        if key == "references":
            options = ReadOptions(sheet=value.get("sheet"), sql=value.get("sql"))
            table = self._located(value["table"])
            reference = read_reference(schema[name], table, value.get("column"), options)
            return Rulebook(references={name: reference})
        if key == "missing" and value:
            return Rulebook(missing={name: list(map(_cell, value))})
        if key == "skip":
            return Rulebook(skip={name: list(value)})
        return _gate_setting(name, key, value) if key in _GATE_KEYS else Rulebook()

    def _located(self, table: Any) -> Any:
        """A path starts from the folder of the rules file."""
        if isinstance(table, list) and paths_in(table):
            return list(map(self._located, table))
        if not isinstance(table, str) or is_address(table):
            return table
        path = Path(table).expanduser()
        return self.path.parent / path if self.path and not path.is_absolute() else path

    def _check_keys(self) -> None:
        with self._at(None):
            _require_forms(self.content, _SECTIONS)
        with self._at("[gate]"):
            _require_forms(self.content.get("gate", {}), _GATE_KEYS)
            _require_load_kinds(self.content.get("gate", {}))
        for name, table in self._columns.items():
            with self._at(f"[columns.{name}]"):
                _require_forms(table, _COLUMN_KEYS)
                _require_load_kinds(table)
                if unknown := [one for one in table.get("skip", []) if one not in _kinds()]:
                    raise InputError(f"skip: {_no_such('kind', unknown[0], _kinds())}")
            with self._at(f"[columns.{name}] references"):
                _require_forms(reference := table.get("references", {"table": ()}), _REFERENCE_KEYS)
                if "table" not in reference:
                    raise InputError("give the other `table`")
        for number, table in enumerate(self.content.get("rules", []), 1):
            with self._at(f"rule {number}"):
                _require_forms(table, _RULE_KEYS)
                if ("holds" in table) == bool(table.get("key")):
                    raise InputError("give either `holds` or `key`")
                for key, needed in (
                    ("decides", "key"),
                    ("tolerance", "holds"),
                    ("precision", "holds"),
                ):
                    if key in table and needed not in table:
                        raise InputError(f"`{key}` needs `{needed}`")

    @contextmanager
    def _at(self, place: str | None) -> Iterator[None]:
        with _prefixed(", ".join(filter(None, [str(self.path or "rules"), place]))):
            yield


def _gate_setting(name: str | None, key: str, kinds: list[str]) -> Rulebook:
    lists = {name: list(kinds)} if kinds else {}
    return Rulebook(warn=lists) if key == "warn" else Rulebook(fail=lists)


def _require_load_kinds(table: Mapping[str, Any]) -> None:
    for key in _GATE_KEYS:
        if unknown := [one for one in table.get(key, []) if one not in LOAD_KINDS]:
            raise InputError(f"{key}: {_no_such('kind', unknown[0], list(LOAD_KINDS))}")
    if both := set(table.get("warn", [])) & set(table.get("fail", [])):
        raise InputError(f"{min(both)!r} cannot both warn and fail")


def rulebook_state(book: Rulebook) -> dict[str, Any]:
    """In the file's form, but that a reference is its keys' hashes."""
    columns: dict[str, dict[str, Any]] = {}
    gate = {"warn": book.warn, "fail": book.fail}
    settings: dict[str, Mapping[Any, list[Any]]] = {
        "missing": book.missing,
        "skip": book.skip,
        **gate,
    }
    for key, lists in settings.items():
        for name, items in lists.items():
            if name is not None:
                columns.setdefault(name, {})[key] = items
    content = {"columns": columns, "rules": list(map(as_table, book.rules))}
    references = {
        name: {"label": one.label, "digests": one.digests.view(np.int64)}
        for name, one in book.references.items()
    }
    content["gate"] = {key: lists.get(None, []) for key, lists in gate.items()}
    return content | {"references": references}


def restored_rulebook(state: State, schema: Schema) -> Rulebook:
    """A model never makes us open a file or a database."""
    columns = state.get("columns", dict[str, dict])  # type: ignore[type-arg]
    require(not any("references" in one for one in columns.values()), "references")
    content = {
        "columns": columns,
        "rules": state.get("rules", list),
        "gate": state.get("gate", dict),
    }
    references, stored = {}, state.part("references")
    for name in stored:
        digests = stored.part(name).array("digests", None, kind=np.int64).view(np.uint64)
        label = stored.part(name).get("label", str)
        references[_resolved(schema, name)] = Reference(label, np.sort(digests), is_stored=True)
    return replace(RulesFile.of(content).bound(schema), references=references)


def written_rules(rules: Iterable[tuple[Rule, bool]]) -> str:
    """Each rule comes with whether the run flagged all of its breaches."""
    import tomlkit

    parts = ['# Learned by oddrows. Give this file to --rules; level = "off" forbids a rule.\n']
    for rule, is_enforced in rules:
        table = tomlkit.table()
        for key, value in as_table(rule).items():
            if isinstance(value, Mapping):
                table[key] = tomlkit.inline_table()
                table[key].update(value)
            else:
                is_plain = isinstance(value, str) and "'" not in value and value.isprintable()
                table[key] = (
                    tomlkit.string(value, literal=True) if is_plain and '"' in value else value
                )
        comment = f"    # {rule.support}" if rule.support else ""
        lines = [f"[[rules]]{comment}", *table.as_string().rstrip("\n").split("\n")]
        if not is_enforced:
            lines = ["Declared, this would flag rows that the run did not:", *lines]
            lines = [f"# {line}" for line in lines]
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts)


def _column_rule(name: str, key: str, value: Any) -> Rule | None:
    own = column(name)
    if key in ("min", "max"):
        return rule_that(applied(">=" if key == "min" else "<=", own, _cell(value)))
    if key == "values":
        if not value:
            raise InputError("give at least one value")
        return rule_that(applied("in", own, *map(_cell, value)))
    if key == "pattern":
        return rule_that(applied("regexp_full_match", own, value))
    if key == "blank" and not value:
        return rule_that(applied("is not null", own))
    return Rule(key=(name,)) if key == "unique" and value else None


def _bound_rule(table: Mapping[str, Any], schema: Schema) -> Rule:
    given, resolve = dict(table), partial(_resolved, schema)
    with _prefixed("key"):
        given["key"] = tuple(map(resolve, table.get("key", ())))
    if "decides" in table:
        with _prefixed("decides"):
            given["decides"] = resolve(table["decides"])
    if isinstance(table.get("tolerance"), Mapping):
        with _prefixed("tolerance"):
            given["tolerance"] = {resolve(key): one for key, one in table["tolerance"].items()}
    for key in ("where", "holds"):
        if key in table:
            with _prefixed(f"{key} = {table[key]!r}"):
                given[f"_{key}"] = _expression(table[key], schema)
                try_out(Rule(**given), schema)
    return Rule(**given)


def _expression(text: str, schema: Schema) -> Node:
    from oddrows.rules.parsing import parsed

    tree = parsed(text, [one.name for one in schema], partial(_resolved, schema))
    if not tree.columns:
        raise InputError("it names no column; a name goes in double quotes, and text in single")
    return tree


def _resolved(schema: Schema, given: str) -> str:
    """A name in any case."""
    names = [one.name for one in schema]
    alike = (
        [given] if given in names else [n for n in names if n.casefold() == str(given).casefold()]
    )
    if len(alike) != 1:
        raise InputError(_no_such("column", given, names))
    if not schema[alike[0]].is_held:
        raise InputError(f"the column {alike[0]!r} is left out ({schema[alike[0]].why})")
    return alike[0]


def _cell(value: Any) -> float | str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Integral) and abs(int(value)) >= LARGEST_EXACT:
        return str(value)
    return value if isinstance(value, str | bool) else float(value)


def _kinds() -> list[str]:
    """But for those that only give the reason for a rank."""
    return [kind for kind in known_kinds() if kind not in ("far", "isolated")]


def _require_forms(table: Any, forms: Mapping[str, _Form]) -> None:
    if not isinstance(table, Mapping):
        raise InputError("it must be a table")
    for key, value in table.items():
        if key not in forms:
            raise InputError(_no_such("key", key, list(forms)))
        words, fits = forms[key]
        if not fits(value):
            raise InputError(f"`{key}` must be {words}")


def _no_such(what: str, given: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(str(given), known, 1):
        return f"there is no {what} {given!r}; did you mean {close[0]!r}?"
    return f"there is no {what} {given!r}; the {what}s are {listed(known, 30)}"


@contextmanager
def _prefixed(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
