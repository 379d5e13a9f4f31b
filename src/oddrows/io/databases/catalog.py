"""Find the table that --table names. Only the database's own spelling of it reaches a query."""

from collections.abc import Iterable
from typing import NamedTuple

from oddrows.runtime.messages import InputError, listed


class Table(NamedTuple):
    schema: str
    name: str
    is_visible: bool  # without its schema

    @property
    def spellings(self) -> list[str]:
        """The shortest comes first."""
        names = [self.name, quoted(self.name)]
        whole = [
            f"{schema}.{name}" for schema in (self.schema, quoted(self.schema)) for name in names
        ]
        return [*names, *whole] if self.is_visible else whole


def table_query(
    wanted: str | None, catalog: Iterable[tuple[str, str, bool]], label: str, product: str
) -> str:
    tables = [Table(*row) for row in catalog]
    if not tables:
        raise InputError(f"{label} is a {product} database with no tables")
    choices = f"Its tables are {listed([table.spellings[0] for table in tables], 30)}"
    if wanted is None:
        raise InputError(
            f"{label} is a {product} database; choose rows with --table TABLE or "
            f'--sql "select * from TABLE". {choices}'
        )
    found = [table for table in tables if wanted in table.spellings] or [
        table for table in tables if wanted.casefold() in map(str.casefold, table.spellings)
    ]
    if not found:
        raise InputError(f"{label} has no table {wanted!r}. {choices}")
    names = [f"{quoted(table.schema)}.{quoted(table.name)}" for table in found]
    if len(found) > 1:
        raise InputError(f"in {label}, {wanted!r} could be any of {listed(names)}")
    return f"SELECT * FROM {names[0]}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
