"""Open a model file of any version."""

import os
from collections.abc import Callable
from dataclasses import replace

from oddrows.detectors.base import Scorer
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.registry import make_detector
from oddrows.detectors.state import State, require, require_columns
from oddrows.io.access import Access
from oddrows.knowledge.languages import LANGUAGES
from oddrows.models.archive import Archive, read_archive
from oddrows.models.history import History
from oddrows.models.model import GroupModel, Model
from oddrows.models.profile import Profile
from oddrows.rules.rules_file import restored_rulebook
from oddrows.runtime.messages import InputError
from oddrows.runtime.plugins import MissingPlugin
from oddrows.runtime.remote import Location, located
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.time_spelling import DAY, OrderEvidence, TimeKind, Times


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `--save-model` or `Model.save` wrote, in this or an earlier release.

    Parameters
    ----------
    path : path
        The model file, or its address in object storage. Opening it runs no code from it.

    Returns
    -------
    Model
        The model, for `check`.

    Raises
    ------
    InputError
        If the file is no model, or is damaged.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> model = oddrows.detect(np.random.default_rng(0).normal(size=(200, 2))).model
    >>> model.save("readings.oddrows")
    >>> oddrows.load("readings.oddrows").method
    'auto'
    """
    return load_from(located(path))


def load_from(path: Location) -> Model:
    stored = read_archive(path)
    try:
        if stored.version == 1:
            from oddrows.models.version1.migration import migrated, restorer

            model = replace(_restored(migrated(stored), restorer(stored)), original=stored)
        elif stored.version == 2:
            from oddrows.models.version2.migration import from_version_2

            model = _restored(from_version_2(stored), None)
        else:
            model = _restored(stored, None)
    except MissingPlugin as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: its parts do not fit together") from error
    return replace(model, access=Access.of([path]))


def _restored(stored: Archive, restore: Callable[[State, Schema], Scorer] | None) -> Model:
    state = State(stored.content, stored.arrays)
    method, parameters = state.get("method", str), state.get("parameters", dict)
    restore = restore or make_detector(method, parameters).restore
    schema = Schema(tuple(map(_field, state.parts("columns"))), state.get("id", str | None))  # type: ignore[arg-type]
    require(schema.id_name is None or schema.id_name in schema, "id")
    require_columns(schema, schema.named(Role.CATEGORY), Type.TEXT)
    groups = {
        tuple(group.get("key", list[str])): GroupModel(
            group.get("base", float),
            group.get("unit", float),
            Inliers.restore(group.part("inliers"), len(schema.measurements)),
            restore(group.part("scorer"), schema),
            frozenset(map(tuple, group.get("members", list[list[str]]))),
        )
        for group in state.parts("groups")
    }
    keys = [key for own, group in groups.items() for key in group.members or [own]]
    require(groups and set(map(len, keys)) == {len(schema.named(Role.GROUP))}, "groups")
    profile = state.get("profile", Profile).validated(schema) if "profile" in state else None
    model = Model(
        method, parameters, state.get("threshold", float), schema, groups, profile=profile
    )
    if "history" in state:
        require(profile, "profile")
        model = replace(model, history=History.restore(state.part("history"), schema))
    if "declared" not in state:
        return model
    require(make_detector(method, parameters).takes_rules, "declared")
    return replace(model, declared=restored_rulebook(state.part("declared"), schema))


def _field(state: State) -> Field:
    return Field(
        state.get("name", str),
        Role(state.get("role", str)),
        state.get("why", str),
        Type(state.get("type", str)),
        state.get("read", bool),
        state.get("withheld", bool),
        tuple(state.get("levels", list[str])),
        times=_times(state.part("times")) if state.get("type", str) == Type.TIME else None,
        rare_levels=state.whole("rare_levels", 1) if "rare_levels" in state else 0,
    )


def _times(state: State) -> Times:
    require((order := state.get("order", str)) in ("", "dmy", "mdy", "ymd"), "order")
    times = Times(
        TimeKind(state.get("kind", str)),
        state.get("spelling", str),
        order,
        OrderEvidence(state.get("evidence", str)),
        state.whole("first_year", 1, 9999),
        state.whole("offset", -5 * DAY, 5 * DAY),
        state.get("language", str) if "language" in state else "en",
    )
    require(times.language in LANGUAGES, "language")
    require(order or times.evidence == OrderEvidence.NEEDLESS, "order")
    return times
