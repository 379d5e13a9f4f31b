"""A rule, as a rules file spells it."""

from dataclasses import dataclass
from typing import NamedTuple


class Support(NamedTuple):
    rows: int  # that keep the rule
    of: int  # that it could judge


@dataclass(frozen=True)
class Rule:
    holds: str | None = None
    where: str | None = None
    tolerance: float = 0.0
    key: tuple[str, ...] = ()
    decides: str | None = None
    level: str = "fail"
    support: Support | None = None  # a declared rule needs none

    def __str__(self) -> str:
        key = " and ".join(self.key)
        stated = self.holds or (
            f"{key} decides {self.decides}" if self.decides else f"{key} is unique"
        )
        if self.support is None:
            return stated
        return f"{stated} in {self.support.rows:,} of {self.support.of:,} rows"


@dataclass(frozen=True)
class Rulebook:
    """What a table's owner has said of it."""

    rules: tuple[Rule, ...] = ()

    def replaces(self, learned: Rule) -> bool:
        """Whether the same rule is declared or forbidden, so that it is not to be learned."""
        return False
