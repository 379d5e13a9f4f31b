"""What version 2 learned of dependencies and repeats."""

from typing import Any

from oddrows.models.version2.scorer import OldScorer

# A firm dependency flagged a row against four that agreed, and a loose one flagged none.
_FIRM_WEIGHT, _LOOSE_WEIGHT = 4.0, 0.25


def migrate(old: OldScorer) -> None:
    if conflict := old.checks.get("conflict"):
        rules = [_dependency(fact) for fact in conflict["facts"]]
        old.checks["conflict"] = {"version": 2, "rules": rules}
    if duplicate := old.checks.get("duplicate"):
        # It did not store which keys are real, so each load has to show that.
        duplicate["rules"] = []
        duplicate["version"] = 2


def _dependency(fact: dict[str, Any]) -> dict[str, Any]:
    """A key whose value was in doubt had the code -1, and is left out."""
    is_known = [code != -1 for code in fact["expected"]]

    def known(items: list[Any], first: int = 0) -> list[Any]:
        return [item for item, is_kept in zip(items, is_known[first:], strict=False) if is_kept]

    numbers, words = fact["keys"]["numbers"], fact["keys"]["words"]
    lookup = {name: known(fact[name]) for name in ("expected", "agreeing", "totals")}
    keys = {"numbers": known(numbers), "words": known(words, len(numbers))}
    return {
        "key": [fact["key"]],
        "decides": fact["column"],
        "support": {"rows": sum(fact["agreeing"]), "of": sum(fact["totals"])},
        "chance": fact["chance"],
        "is_of_subject": not fact["is_firm"],
        "weight": _FIRM_WEIGHT if fact["is_firm"] else _LOOSE_WEIGHT,
        "blank_weight": float(fact["fills_blanks"]),
        "lookup": lookup | {"keys": keys, "values": fact["values"]},
    }
