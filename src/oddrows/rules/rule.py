"""A rule as a rules file spells it, the one test of its rows, and what an owner has declared."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.evaluation import Evaluator
from oddrows.rules.expressions import Node, constant, restored_node
from oddrows.rules.references import Reference
from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Schema, Type

LEVELS = "fail", "warn", "off"


class Support(NamedTuple):
    rows: int  # that keep the rule
    of: int  # that it could judge

    @property
    def breaches(self) -> int:
        return self.of - self.rows

    def __str__(self) -> str:
        return f"in {self.rows:,} of {self.of:,} rows"


@dataclass(frozen=True)
class Rule:
    """Something that is true of a table's rows, as in the `[[rules]]` of a rules file.

    `Result.rules` has those that were learned. Give a list of them as `rules` to declare them.

    Attributes
    ----------
    holds : str, optional
        A condition in SQL, such as "total = qty * price" or "size in ('S', 'M')".
    where : str, optional
        A condition that chooses the rows to be judged.
    tolerance : float or dict, default 0
        How far the sides of a comparison may miss, or how far each named column may be off.
    precision : float, default 0
        The share of itself by which any number may be off.
    key : tuple of str
        In place of `holds`: columns that are unique together, unless they decide another.
    decides : str, optional
        The column in which rows with the same key agree.
    level : {"fail", "warn", "off"}, default "fail"
        Whether a breach flags its row or is only noted, or the rule is not to be learned.
    support : (int, int), optional
        Of a learned rule: the `rows` that keep it, `of` those that it could judge.

    Examples
    --------
    >>> import pyarrow as pa, oddrows
    >>> table = pa.table({"qty": [1, 2, 3, 2, 5, 1, 4, 3]})
    >>> oddrows.detect(table, rules=[oddrows.Rule("qty <= 4")]).ranking().tolist()
    [4]
    """

    holds: str | None = None
    where: str | None = None
    tolerance: float | Mapping[str, float] = field(default=0.0, hash=False)
    precision: float = 0.0
    key: tuple[str, ...] = ()
    decides: str | None = None
    level: str = "fail"
    support: Support | None = None
    # `holds` and `where` as trees, once they are parsed or if they were built so.
    _holds: Node | None = field(default=None, repr=False, compare=False)
    _where: Node | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        key = " and ".join(self.key)
        stated = self.holds or (
            f"{key} decides {self.decides}" if self.decides else f"{key} is unique"
        )
        if self.support is not None:
            stated += f" {self.support}"
        return f"{stated} where {self.where}" if self.where else stated


def rule_that(holds: Node, where: Node | None = None, **others: Any) -> Rule:
    return restricted(Rule(str(holds), _holds=holds, **others), where)


def restricted(rule: Rule, where: Node | None) -> Rule:
    """For those of its rows that also meet this condition."""
    if where is None:
        return rule
    if rule._where is not None:
        where = Node("and", (where, rule._where))
    return replace(rule, where=str(where), _where=where)


def with_tree(rule: Rule, holds: Node) -> Rule:
    return replace(rule, holds=str(holds), _holds=holds)


def tree_of(rule: Rule) -> Node:
    assert rule._holds is not None
    return rule._holds


def condition_of(rule: Rule) -> Node | None:
    return rule._where


def columns_of(rule: Rule) -> list[str]:
    """Those that it is about, and not those that choose its rows."""
    if rule._holds is not None:
        return rule._holds.columns
    return [*rule.key, rule.decides] if rule.decides else [*rule.key]


def evaluator_of(rule: Rule, batch: Batch, share: float = 1.0) -> Evaluator:
    """It allows this share of the rule's tolerance."""
    if isinstance(rule.tolerance, Mapping):
        rounding = {name: share * one for name, one in rule.tolerance.items()}
        return Evaluator(batch, 0.0, rounding, share * rule.precision)
    return Evaluator(batch, share * rule.tolerance, {}, share * rule.precision)


def is_chosen(rule: Rule, batch: Batch) -> Flags:
    if rule._where is None:
        return np.ones(len(batch), bool)
    return np.asarray(Evaluator(batch).truth(rule._where) == 1)


def outcomes_of(rule: Rule, batch: Batch, share: float = 1.0) -> Floats:
    """1 for a row that keeps what the rule `holds`, 0 for a breach, and NaN if it cannot tell."""
    outcomes = evaluator_of(rule, batch, share).truth(tree_of(rule))
    return outcomes if rule._where is None else np.where(is_chosen(rule, batch), outcomes, np.nan)


def support_in(outcomes: Floats) -> Support:
    return Support(int(np.count_nonzero(outcomes == 1)), int(np.count_nonzero(outcomes >= 0)))


def try_out(rule: Rule, schema: Schema) -> None:
    """Raise an InputError if its operands are not of the types that its operations need."""
    held = [one for one in schema if one.is_held]
    numbers = {one.name: np.full(1, np.nan) for one in held if one.type != Type.TEXT}
    texts = {one.name: Text.of([pa.array([""])]) for one in held if one.type == Type.TEXT}
    batch = Batch({}, np.empty((1, 0)), numbers, texts, schema.times)
    is_chosen(rule, batch)
    if rule._holds is not None:
        outcomes_of(rule, batch)


def as_table(rule: Rule) -> dict[str, Any]:
    """Its keys in a rules file."""
    keys = (one for one in fields(rule) if one.repr and one.name != "support")
    table = {one.name: getattr(rule, one.name) for one in keys}
    table = {key: one for key, one in table.items() if one and (key, one) != ("level", "fail")}
    if "key" in table:
        table["key"] = [rule.key] if isinstance(rule.key, str) else list(rule.key)
    return table


def rule_state(rule: Rule) -> dict[str, Any]:
    """Of a learned rule that `holds`. Its trees spare `check` the loading of a parser."""
    trees = [one.stored() for one in (rule._holds, rule._where) if one is not None]
    return as_table(rule) | {"support": rule.support, "parsed": trees}


def restored_rule(state: State, schema: Schema) -> Rule:
    trees, support = (
        list(map(restored_node, state.get("parsed", list))),
        state.get("support", Support),
    )
    require(len(trees) in (1, 2) and 0 <= support.rows <= support.of, "rule")
    require_columns(schema, (name for one in trees for name in one.columns))
    rule = rule_that(*trees, support=support)
    if "tolerance" in state:
        tolerance: Any = state.get("tolerance", dict[str, float] | float)  # type: ignore[arg-type]
        rule = replace(rule, tolerance=tolerance)
    if "precision" in state:
        rule = replace(rule, precision=state.get("precision", float))
    require(rule.holds == state.get("holds", str), "holds")
    try_out(rule, schema)
    return rule


def subject_of(rule: Rule) -> Hashable:
    """What is the same for one rule in any arrangement. Some columns obey only one equation."""
    if (tree := rule._holds) is None:
        return rule.holds or (frozenset(rule.key), rule.decides)
    if tree.operation == "=" and len(tree.columns) > 1:
        return frozenset(tree.columns)
    if tree.operation not in ("<", "<=", ">", ">="):
        return tree
    greater, less = tree.operands if ">" in tree.operation else reversed(tree.operands)
    if greater.operation == "-" and less == constant(0):
        greater, less = greater.operands
    elif less.operation == "-" and greater == constant(0):
        less, greater = less.operands
    return greater, less


@dataclass(frozen=True)
class Rulebook:
    """What a table's owner has said of it. The mappings are by column."""

    rules: tuple[Rule, ...] = ()
    missing: Mapping[str, list[float | str]] = field(default_factory=dict)
    skip: Mapping[str, list[str]] = field(default_factory=dict)
    references: Mapping[str, Reference] = field(default_factory=dict)
    warn: Mapping[str | None, list[str]] = field(default_factory=dict)  # None is for all columns
    fail: Mapping[str | None, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(
            self.rules or self.missing or self.skip or self.references or self.warn or self.fail
        )

    @property
    def in_force(self) -> list[Rule]:
        return [one for one in self.rules if one.level != "off"]

    @property
    def columns(self) -> list[str]:
        """Those that its conditions name."""
        trees = (tree for one in self.in_force for tree in (one._holds, one._where) if tree)
        return list(dict.fromkeys(name for tree in trees for name in tree.columns))

    def replaces(self, learned: Rule) -> bool:
        """Whether the same rule is declared or forbidden, so that it is not to be learned."""
        return subject_of(learned) in map(subject_of, self.rules)

    def skips(self, column: str | None, kind: str) -> bool:
        return column is not None and kind in self.skip.get(column, ())

    def fails(self, column: str | None, kind: str, by_default: bool) -> bool:
        """Whether such a finding fails a load. What is said of its column comes first."""
        for key in column, None:
            if kind in (*self.fail.get(key, ()), *self.warn.get(key, ())):
                return kind in self.fail.get(key, ())
        return by_default

    def extended(self, later: Self) -> Self:
        """A later rule or reference takes the place of the same earlier one. Lists add up."""
        restated = set(map(_topic, later.rules))
        kept = (one for one in self.rules if _topic(one) not in restated)
        return replace(
            self,
            rules=(*kept, *later.rules),
            missing=_added(self.missing, later.missing),
            skip=_added(self.skip, later.skip),
            references={**self.references, **later.references},
            warn=_added(_without(self.warn, later.fail), later.warn),
            fail=_added(_without(self.fail, later.warn), later.fail),
        )


def _topic(rule: Rule) -> Hashable:
    """A column has one lower and one upper limit, one list of values and one pattern."""
    if (tree := rule._holds) and tree.operation in (">=", "<=", "in", "regexp_full_match"):
        first, *others = tree.operands
        if first.operation == "column" and not any(one.columns for one in others):
            return tree.operation, first, rule._where
    return subject_of(rule), rule._where


def _without(
    first: Mapping[Any, list[str]], second: Mapping[Any, list[str]]
) -> dict[Any, list[str]]:
    return {
        key: [one for one in own if one not in second.get(key, ())] for key, own in first.items()
    }


def _added(first: Mapping[Any, list[Any]], second: Mapping[Any, list[Any]]) -> dict[Any, list[Any]]:
    keys = {**first, **second}
    return {key: list(dict.fromkeys(first.get(key, []) + second.get(key, []))) for key in keys}
