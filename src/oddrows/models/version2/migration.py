"""Rewrite the content of a version 2 file in the keys of version 3."""

from copy import deepcopy

from oddrows.models.archive import Archive
from oddrows.models.version2 import keys, numbers, relations, series, text
from oddrows.models.version2.scorer import OldScorer


def from_version_2(stored: Archive) -> Archive:
    content, arrays = deepcopy(stored.content), dict(stored.arrays)
    for group in content["groups"] if content["method"] == "auto" else []:
        state = group["scorer"]
        state["excuses"] = []
        for part in numbers, text, relations, keys, series:
            part.migrate(OldScorer(state, content["columns"], arrays, group["inliers"]))
        state["checks"] = {name: {"version": 1} | one for name, one in state["checks"].items()}
    for column in content.get("profile", {}).get("columns", {}).values():
        column |= {"lacking": 0, "alike": 0, "stretches": [], "wanders": False, "stored": ""}
    return Archive(3, content, arrays)
