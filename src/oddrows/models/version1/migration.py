"""Rewrite the content of a version 1 file in the keys of the current version."""

from collections.abc import Callable
from functools import partial
from typing import Any

from oddrows.detectors.base import Scorer
from oddrows.detectors.state import State
from oddrows.models.archive import VERSION, Archive
from oddrows.tables.schema import Schema


def migrated(stored: Archive) -> Archive:
    old = stored.content
    ids = [one for one in old["columns"] if one["role"] == "id"]
    named = [one for one in ids if one["why"] == "named as the id"]
    columns = [
        one
        | {"read": one["used"], "type": "number" if one["role"] == "measurement" else "text"}
        | {"withheld": one["role"] == "ignored", "levels": old["levels"].get(one["name"], [])}
        for one in old["columns"]
    ]
    groups = [
        one
        | {"inliers": one["scaling"] | {"rows": one["ordinary"]}, "scorer": _scorer(one["scorer"])}
        | {"members": []}
        for one in old["groups"]
    ]
    changes = {
        "columns": columns,
        "groups": groups,
        "id": (named + ids)[0]["name"] if ids else None,
    }
    return Archive(VERSION, old | changes, stored.arrays)


def restorer(stored: Archive) -> Callable[[State, Schema], Scorer] | None:
    """Version 1's `auto` is another detector than today's, and has a scorer of its own."""
    if stored.content["method"] != "auto":
        return None
    from oddrows.models.version1.scorer import restore

    return partial(restore, stored.arrays)


def _scorer(old: dict[str, Any]) -> dict[str, Any]:
    if "views" in old:
        return {**old, **old["scaling"], "views": [view | view["index"] for view in old["views"]]}
    return {**old, **old.get("index", {})}
