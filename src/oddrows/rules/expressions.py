"""An expression as a small tree of our own, and its spelling in SQL."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from oddrows.detectors.state import require

COMPARISONS = "=", "<>", "<", "<=", ">", ">="
#: From the loosest to the tightest. Any other operation is a function.
_OPERATORS = ("or",), ("and",), (*COMPARISONS, "like"), ("+", "-", "||"), ("*", "/", "%")
#: The words that must be quoted to name a column.
RESERVED = frozenset(
    {"and", "or", "not", "in", "is", "null", "true", "false", "between", "like"}
    | {"case", "when", "then", "else", "interval"}
)


class Node(NamedTuple):
    """A "column" or a "constant" with its value, or an operation with its operands."""

    operation: str
    operands: tuple["Node", ...] = ()
    value: float | str | None = None

    @property
    def columns(self) -> list[str]:
        """In the order in which they are written."""
        if self.operation == "column":
            return [str(self.value)]
        return list(dict.fromkeys(name for one in self.operands for name in one.columns))

    def stored(self) -> list[Any]:
        if not self.operands:
            return [self.operation, self.value]
        return [self.operation, *(one.stored() for one in self.operands)]

    def __str__(self) -> str:
        if self.operation == "column":
            return _name(str(self.value))
        if self.operation == "constant":
            return _literal(self.value)
        if (level := _level(self)) < len(_OPERATORS):
            left, right = self.operands
            return f"{_within(left, level)} {self.operation} {_within(right, level + 1)}"
        first, *others = self.operands
        if self.operation == "in":
            return f"{_within(first, level)} in ({', '.join(map(str, others))})"
        if self.operation in ("is null", "is not null"):
            return f"{_within(first, level)} {self.operation}"
        return f"{self.operation}({', '.join(map(str, self.operands))})"


def column(name: str) -> Node:
    return Node("column", value=name)


def constant(value: float | str | None) -> Node:
    is_number = value is not None and not isinstance(value, str | bool)
    return Node("constant", value=float(value or 0) if is_number else value)


def applied(operation: str, *operands: Node | float | str) -> Node:
    return Node(
        operation, tuple(one if isinstance(one, Node) else constant(one) for one in operands)
    )


def restored_node(stored: Any) -> Node:
    require(isinstance(stored, list) and len(stored) > 1 and type(stored[0]) is str, "expression")
    operation, *parts = stored
    if operation == "column":
        return column(str(parts[0]))
    if operation == "constant":
        return constant(parts[0])
    return Node(operation, tuple(map(restored_node, parts)))


def solved_for(equation: Node, name: str) -> Node:
    """What an equation of sums, products and powers makes of a column that it names once."""
    side, other = equation.operands
    if name not in side.columns:
        side, other = other, side
    while side.operation != "column":
        left, right = side.operands
        if name in left.columns:
            side, other = left, _UNDOING_RIGHT[side.operation](other, right)
        else:
            side, other = right, _UNDOING_LEFT[side.operation](other, left)
    return other


def _root(result: Node, power: Node) -> Node:
    return applied("power", result, applied("/", 1, power))


_UNDOING_RIGHT: dict[str, Callable[[Node, Node], Node]] = {
    "+": lambda result, right: applied("-", result, right),
    "-": lambda result, right: applied("+", result, right),
    "*": lambda result, right: applied("/", result, right),
    "/": lambda result, right: applied("*", result, right),
    "power": _root,
}
_UNDOING_LEFT: dict[str, Callable[[Node, Node], Node]] = {
    "+": _UNDOING_RIGHT["+"],
    "-": lambda result, left: applied("-", left, result),
    "*": _UNDOING_RIGHT["*"],
    "/": lambda result, left: applied("/", left, result),
}


def _level(node: Node) -> int:
    levels = (level for level, own in enumerate(_OPERATORS) if node.operation in own)
    return next(levels, len(_OPERATORS))


def _within(node: Node, level: int) -> str:
    return f"({node})" if _level(node) < level else str(node)


def _name(name: str) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in RESERVED:
        return name
    return '"' + name.replace('"', '""') + '"'


def _literal(value: float | str | None) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "null" if value is None else repr(value).lower().removesuffix(".0")
