"""Know a model's groups in a load that stores their labels in another type."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

import pyarrow as pa

from oddrows.models.model import Model
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Role
from oddrows.tables.store import Store

_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ t]00:00:00(?:\.0+)?|[ t](\d\d:\d\d:\d\d)(?:\.0+)?)")
_FRACTION = re.compile(r"(-?\d+)\.(\d*?)0*")


def respell_groups(table: Store, model: Model) -> None:
    """Such as 2024-02-01 00:00:00 for the group 2024-02-01, or 2 for the group 2.0."""
    keys = [one for key, group in model.groups.items() for one in (key, *group.members) if one]
    for place, name in enumerate(table.schema.named(Role.GROUP)):
        known = {key[place] for key in keys}
        forms = Counter(map(_plain, known))
        by_form = {_plain(one): one for one in known if forms[_plain(one)] == 1}
        present = set().union(*table.map(None, partial(_labels, name)))
        labels = {one: by_form[_plain(one)] for one in present - known if _plain(one) in by_form}
        # Beside 1.1, the label 1.10 is another version.
        if labels := {new: old for new, old in labels.items() if old not in present}:
            table.pieces = [one.changed(partial(_respelled, name, labels)) for one in table.pieces]


def _respelled(name: str, labels: dict[str, str], batch: Batch) -> Batch:
    text = batch.text(name)
    words = map(labels.get, text.folded_words, text.words)
    merged = Text.of([pa.array(words, pa.string())])
    respelled = Text(merged.codes[text.codes], merged.distinct)
    return replace(batch, texts=batch.texts | {name: respelled})


def _labels(name: str, batch: Batch, _: int) -> set[str]:
    return set(batch.text(name).folded_words)


def _plain(label: str) -> str:
    """Without the zeros that a type adds."""
    if date := _DATE.fullmatch(label):
        return " ".join(filter(None, date.groups()))
    if number := _FRACTION.fullmatch(label):
        return ".".join(filter(None, number.groups()))
    return label
