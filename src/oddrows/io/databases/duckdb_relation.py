"""A DuckDB relation, with the types that its Arrow stream would damage cast to text."""

from typing import Any

from oddrows.io.databases.catalog import quoted

# The stream drops an offset, wraps a large number round, or gives DuckDB's own bytes.
_DAMAGED = "time with time zone", "uhugeint", "bignum", "bit", "variant"
_NESTED = "list", "array", "struct", "map", "union"


def is_relation(data: Any) -> bool:
    return type(data).__name__ == "DuckDBPyRelation"


def with_exact_types(relation: Any) -> Any:
    if not any(map(_is_damaged, relation.types)):
        return relation
    columns = []
    for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        column = f"#{place}"  # by position, since names may repeat
        if _is_damaged(kind):
            column = f"to_json({column})::VARCHAR" if kind.id in _NESTED else f"{column}::VARCHAR"
        columns.append(f"{column} AS {quoted(name)}")
    return relation.project(", ".join(columns))


def _is_damaged(kind: Any) -> bool:
    if kind.id not in _NESTED:
        return kind.id in _DAMAGED
    # An array lists its size among its children.
    return any(_is_damaged(child) for _, child in kind.children if not isinstance(child, int))
