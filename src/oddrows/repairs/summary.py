"""What was changed and what is only suggested, by cause."""

from dataclasses import dataclass, field

from oddrows.detectors.findings import Action
from oddrows.runtime.messages import counted

_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Repairs:
    """How much was changed.

    Attributes
    ----------
    replaced, blanked : int
        Cells, not counting those of dropped rows or those that already held the new value.
    dropped : int
        Rows.
    made, suggested : list
        The changes and the suggestions that were not taken, by cause, as the command lists them.
    """

    replaced: int
    blanked: int
    dropped: int
    made: "list[Cause]" = field(default_factory=list, repr=False, compare=False)
    suggested: "list[Cause]" = field(default_factory=list, repr=False, compare=False)

    def counts(self) -> dict[str, int]:
        return {"replaced": self.replaced, "blanked": self.blanked, "dropped": self.dropped}

    def __str__(self) -> str:
        return (
            f"Replaced {counted(self.replaced, 'cell')}, blanked {counted(self.blanked, 'cell')} "
            f"and dropped {counted(self.dropped, 'row')}."
        )


@dataclass
class Cause:
    """The lines that ask for one action, in one column, for one kind of finding."""

    kind: str | None
    column: str | None
    action: Action
    is_everywhere: bool  # whether they name no row, and so mean every cell with their value
    count: int = 0
    #: The first row, from 0, of a few different changes: by the cell before and after.
    examples: dict[tuple[str | None, str | None], int | None] = field(default_factory=dict)


class Causes:
    def __init__(self) -> None:
        self._known: dict[tuple[str | None, str | None, Action, bool], Cause] = {}

    def add(
        self,
        kind: str | None,
        column: str | None,
        action: Action,
        row: int | None,
        change: tuple[str | None, str | None],
    ) -> None:
        key = kind, None if action == Action.DROP else column, action, row is None
        if (cause := self._known.get(key)) is None:
            cause = self._known[key] = Cause(*key)
        cause.count += 1
        if len(cause.examples) < _MOST_EXAMPLES:
            cause.examples.setdefault(change, row)

    def remove(self, kind: str | None, column: str | None, action: Action, row: int | None) -> None:
        if cause := self._known.get((kind, column, action, False)):
            cause.count -= 1
            cause.examples = {change: at for change, at in cause.examples.items() if at != row}

    def commonest_first(self) -> list[Cause]:
        causes = (one for one in self._known.values() if one.count > 0)
        return sorted(causes, key=lambda one: -one.count)
