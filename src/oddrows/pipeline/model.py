"""What a run learned, for judging later rows."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from oddrows.methods.base import Scorer
from oddrows.methods.registry import make_method
from oddrows.pipeline.model_file import read_model, write_model
from oddrows.pipeline.state import Arrays, pack, unpack
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.access import Access
from oddrows.tables.output import Outputs, check_outputs
from oddrows.tables.roles import ColumnUse
from oddrows.tables.scaling import Scaling


@dataclass(frozen=True)
class GroupModel:
    """One group's part. Its scores are `(raw - base) / unit`."""

    key: tuple[str, ...]
    scaling: Scaling
    base: float
    unit: float
    ordinary: Floats  # scaled unflagged rows: for blanks, expected values and drift
    scorer: Scorer


@dataclass(frozen=True)
class Model:
    """Column roles, scaling, groups, the threshold and the fitted detector. It holds data rows."""

    method: str
    parameters: dict[str, Any]
    threshold: float
    columns: list[ColumnUse]
    levels: dict[str, list[str]]
    groups: list[GroupModel]
    access: Access = field(default=Access(), repr=False, compare=False, metadata={"stored": False})

    def save(self, path: str | os.PathLike[str]) -> None:
        check_outputs([Path(path)], [])
        with Outputs(self.access) as outputs, outputs.open(Path(path)) as sink:
            self.write(sink)

    def write(self, sink: BinaryIO) -> None:
        method, arrays = make_method(self.method, self.parameters), Arrays()
        groups: list[Any] = [
            replace(group, scorer=method.stored(group.scorer)) for group in self.groups
        ]
        write_model(pack(replace(self, groups=groups), arrays), arrays, sink)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `--save-model` or `Model.save` wrote."""
    content, arrays = read_model(Path(path))
    try:
        method = make_method(content["method"], content["parameters"])
        groups = []
        for group in content["groups"]:
            scorer = method.restored(unpack(method.stored_as, group["scorer"], arrays))
            groups.append(
                replace(unpack(GroupModel, group | {"scorer": None}, arrays), scorer=scorer)
            )
        model: Model = unpack(Model, content | {"groups": []}, arrays)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: its parts do not fit together") from error
    return replace(model, groups=groups, access=Access.of([Path(path)]))
