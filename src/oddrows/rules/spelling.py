"""Which columns of numbers or dates the declared rules must see as they are written."""

from collections.abc import Iterator
from functools import partial

from oddrows.rules.evaluation import TEXT_OPERATIONS
from oddrows.rules.expressions import Node
from oddrows.rules.repeats import repeated_keys
from oddrows.rules.rule import Rulebook
from oddrows.tables.batch import Batch
from oddrows.tables.digests import is_exact
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store


def spelled_columns(book: Rulebook, table: Store) -> list[str]:
    """Reading them again takes time, so one that is only compared as a number is left out."""
    if not (book and len(table)):
        return []
    schema = table.schema
    trees = [tree for one in book.in_force for tree in (one._holds, one._where) if tree]
    names = {name for tree in trees for name in _used_as_text(tree, schema)}
    names |= {name for name, codes in book.missing.items() if str in map(type, codes)}
    names |= {name for name in book.references if schema[name].type == Type.NUMBER}
    if compared := [*book.columns, *(name for rule in book.in_force for name in rule.key)]:
        names = names.union(*table.map(None, partial(_with_long_numbers, compared)))
    for rule in book.in_force:
        numeric = {name for name in rule.key if schema[name].type == Type.NUMBER}
        if numeric - names and (rule.decides or repeated_keys(table, rule.key)):
            names |= numeric
    fields = (one for one in schema if one.name in names and one.place >= 0)
    return [one.name for one in fields if one.type != Type.TEXT]


def _used_as_text(node: Node, schema: Schema) -> Iterator[str]:
    names = [str(one.value) for one in node.operands if one.operation == "column"]
    has_words = any(one.operation == "constant" and type(one.value) is str for one in node.operands)
    if node.operation in TEXT_OPERATIONS or (has_words and node.operation == "in"):
        yield from names
    elif has_words and node.operation in ("=", "<>"):
        yield from (name for name in names if schema[name].type == Type.NUMBER)
    for one in node.operands:
        yield from _used_as_text(one, schema)


def _with_long_numbers(names: list[str], batch: Batch, _: int) -> set[str]:
    return {name for name in names if not is_exact(batch, [name]).all()}
