"""What version 2 learned of equations, orders and durations."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from oddrows.checks.relations.durations import duration_rule, span_in
from oddrows.checks.relations.learned import learned_state
from oddrows.checks.relations.orders import order_rule
from oddrows.checks.relations.pairs import Pair
from oddrows.detectors.state import packed
from oddrows.models.version2.scorer import OldScorer
from oddrows.rules.blame import Suspects, UsualValues, are_common
from oddrows.rules.equations import Equation, Operand
from oddrows.rules.expressions import Node, applied, column
from oddrows.rules.learned import Learned
from oddrows.rules.rule import Support

_Fact = dict[str, Any]


def migrate(old: OldScorer) -> None:
    timed = {one["name"] for one in old.columns if one["type"] == "time"}
    steps: dict[str, Callable[[_Fact], Learned[Any]]] = {
        "rule": _equation,
        "orders": lambda fact: _order(fact, fact["column"] in timed),
        "durations": _duration,
    }
    for name in steps.keys() & old.checks.keys():
        facts = map(steps[name], old.checks[name]["facts"])
        old.checks[name] = packed({"rules": list(map(learned_state, facts))}, old.arrays)


def _equation(fact: _Fact) -> Learned[Suspects]:
    operands = [Operand(**one) for one in fact["equation"]["operands"]]
    equation = Equation(**fact["equation"] | {"operands": operands})
    usual = [_usual(*pair) for pair in zip(operands, fact["habits"], strict=True)]
    factors = fact["second_factors"]
    rates = factors if equation.constant != 1 else []
    discounts = factors if equation.constant == 1 else []
    rule = equation.rule(_condition(fact["excuse"]) if fact["excuse"] else None)
    suspects = Suspects(usual, rates, discounts, fact["slipped_factors"])
    return Learned(replace(rule, support=Support(fact["rows"], fact["of"])), suspects)


def _usual(operand: Operand, old: _Fact) -> UsualValues:
    common = [
        pair for pair in zip(old["levels"], old["counts"], strict=True) if are_common(pair[1])
    ]
    levels, counts = [level for level, _ in common], [count for _, count in common]
    ends = old["low"], old["high"]
    return UsualValues(operand.column, operand.decimals, *ends, levels, counts, old["is_vouched"])


def _condition(excuse: _Fact) -> Node:
    own = column(excuse["column"])
    if excuse["is_blank"]:
        return applied("is null", own)
    words = [word.strip() for word in excuse["usual"]["words"]]
    return applied("in", own, *excuse["usual"]["numbers"], *words)


def _order(fact: _Fact, is_timed: bool) -> Learned[Pair]:
    pair = Pair(*(fact["pair"][key] for key in Pair._fields))
    rule = order_rule(pair.first, pair.second, fact["slack"], is_timed, fact["pair"]["is_rough"])
    return Learned(replace(rule, support=Support(fact["holds"], fact["rows"])), pair)


def _duration(fact: _Fact) -> Learned[str]:
    span = span_in(fact["unit"].removesuffix("s"), fact["first"], fact["second"])
    rule = duration_rule(fact["column"], span, fact["low"], fact["high"])
    return Learned(replace(rule, support=Support(fact["rows"], fact["of"])), fact["column"])
