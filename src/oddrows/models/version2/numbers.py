"""What version 2 learned of numbers and dates."""

from typing import Any

from oddrows.checks.check import CERTAIN
from oddrows.checks.excuses import SETTLING
from oddrows.models.version2.scorer import OldScorer

State = dict[str, Any]

_LIKELY = 8.0  # the odds of version 2's score of 9


def migrate(old: OldScorer) -> None:
    for fact in old.facts("placeholder"):
        fact["odds"] = CERTAIN if fact["is_sure"] else 0.0
    for fact in old.facts("constant"):
        fact["odds"] = _LIKELY if fact["is_sure"] else 0.0
    for fact in old.facts("spans"):
        fact["earlier"] = fact["pair"]["first"]
    for fact in old.facts("extreme"):
        fact |= {"sign_odds": _LIKELY, "middle": [], "digits": {"decimals": 0, "roundness": 1.0}}
        old.state["excuses"] += [_excuse(fact["column"], group) for group in fact["groups"]]
    if state := old.checks.get("inconsistent"):
        state["sound_odds"] = 1.0
        old.state["excuses"] += _regimes(state)


def _excuse(column: str, group: State) -> State:
    levels = []
    because = "other columns of the row are far out too"
    if group["category"] is not None:
        levels = [{"column": group["category"], "numbers": [], "words": [group["level"]]}]
        because = f"that is usual in rows of this {group['category']}"
    conditions = {"bounds": group["bounds"], "levels": levels, "cause": None}
    return {
        "column": column,
        "claim": "SIZE",
        "because": because,
        "weight": SETTLING,
        "outlines": [],
    } | conditions


def _regimes(state: State) -> list[State]:
    """A regime now covers its column's whole range, where it once went by the prediction."""
    terms = {term["column"]: term for scale in state["scales"] for term in scale["terms"]}
    found = []
    for regime in state["regimes"]:
        term = terms[regime["cause"].rpartition(" is too ")[0]]
        bounds = {"column": term["column"], "low": term["least"], "high": term["greatest"]}
        excuse = _excuse(term["column"], {"category": None, "bounds": [bounds]})
        found.append(excuse | {"because": "a group of rows shares this", "cause": regime["cause"]})
    return found
