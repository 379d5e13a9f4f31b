"""Read an SQL expression into our own tree. Whatever is not listed here is refused."""

from collections.abc import Callable, Collection
from typing import Any

from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import TokenType  # type: ignore[attr-defined]

from oddrows.rules.evaluation import FUNCTIONS, UNITS
from oddrows.rules.expressions import RESERVED, Node, applied, column, constant
from oddrows.runtime.arrays import LARGEST_EXACT
from oddrows.runtime.messages import InputError

_BINARY: dict[type, str] = {
    **{exp.Or: "or", exp.And: "and", exp.Like: "like", exp.DPipe: "||"},
    **{exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="},
    **{exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"},
}
# Dialects differ in their functions' names and arguments, so sqlglot is not to know ours.
_UNKNOWN = "oddrows_"


def parsed(text: str, names: Collection[str], resolve: Callable[[str], str]) -> Node:
    """`resolve` gives the one of the columns' `names` that is meant."""
    dialect, sql = Dialect(), f"({text}\n)"
    try:
        tokens = dialect.tokenize(sql)
        _mark_names(tokens, {name.casefold() for name in names})
        statements = dialect.parser().parse(tokens, sql)
        if len(statements) != 1:
            raise InputError("give one expression")
        return _node(statements[0], resolve)
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        place = f" near {near!r}" if near and near != ")" else ""
        raise InputError(f"it is no SQL expression: there is a mistake{place}") from None
    except SqlglotError:
        raise InputError("it is no SQL expression: a quotation may be left open") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None


def _mark_names(tokens: list[Any], names: set[str]) -> None:
    """A column may be called `order` or `end` without quotes."""
    kinds = [one.token_type for one in tokens]
    for place, token in enumerate(tokens[:-1]):
        word, following = token.text.casefold(), kinds[place + 1]
        if not word.isidentifier() or word in RESERVED or token.token_type == TokenType.STRING:
            continue
        is_unit = TokenType.INTERVAL in kinds[:place][-2:]
        ends_case = word == "end" and TokenType.CASE in kinds
        if following == TokenType.L_PAREN:
            token.token_type, token.text = TokenType.VAR, _UNKNOWN + word
        elif word in names and following != TokenType.STRING and not (is_unit or ends_case):
            token.token_type = TokenType.IDENTIFIER


def _node(tree: Any, resolve: Callable[[str], str]) -> Node:
    def of(operation: str, *parts: Any) -> Node:
        node = applied(operation, *(_node(one, resolve) for one in parts))
        return applied("not", node) if tree.args.get("negate") else node

    if type(tree) in _BINARY:
        return of(_BINARY[type(tree)], tree.this, tree.expression)
    match tree:
        case exp.Paren():
            return _node(tree.this, resolve)
        case exp.Column() if not tree.table:
            return column(resolve(tree.name))
        case exp.Literal():
            is_long = tree.this.isdecimal() and float(tree.this) >= LARGEST_EXACT
            return constant(tree.this if tree.is_string or is_long else _number(tree.this))
        case exp.Boolean():
            return constant(bool(tree.this))
        case exp.Null():
            return constant(None)
        case exp.Neg():
            return applied("-", 0, _node(tree.this, resolve))
        case exp.Not():
            return of("not", tree.this)
        case exp.Is() if isinstance(tree.expression, exp.Null):
            return of("is null", tree.this)
        case exp.In() if tree.expressions:
            return of("in", tree.this, *tree.expressions)
        case exp.Between() if not tree.args.get("symmetric"):
            low, high = tree.args["low"], tree.args["high"]
            return applied("and", of(">=", tree.this, low), of("<=", tree.this, high))
        case exp.Cast() if tree.to.is_type("date", "timestamp", "time") and tree.this.is_string:
            return constant(tree.this.this)
        case exp.Interval() if isinstance(tree.this, exp.Literal) and tree.unit:
            if (unit := tree.unit.name.lower().removesuffix("s")) in UNITS:
                return constant(_number(tree.this.this) * UNITS[unit])
        case exp.Case() if tree.this is None:
            result = _node(tree.args.get("default") or exp.Null(), resolve)
            for branch in reversed(tree.args["ifs"]):
                condition, value = (_node(branch.args[key], resolve) for key in ("this", "true"))
                result = applied("if", condition, value, result)
            return result
        case exp.Anonymous():
            if (name := tree.name.removeprefix(_UNKNOWN)) not in FUNCTIONS:
                raise InputError(f"there is no function {name!r}; there are {', '.join(FUNCTIONS)}")
            return of(name, *tree.expressions)
    if tree is not None and tree.find(exp.Query):
        raise InputError("a rule cannot hold a query; `references` looks into another table")
    raise InputError(f"a rule cannot hold {str(tree).replace(_UNKNOWN.upper(), '')}")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r} is no number") from None
