"""What a run learned, for judging later rows."""

import os
from dataclasses import asdict, dataclass, field
from typing import Any, BinaryIO

from oddrows.detectors.base import Scorer
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.state import packed
from oddrows.io.access import Access
from oddrows.io.output import Outputs, check_outputs
from oddrows.models.archive import VERSION, Archive, write_archive
from oddrows.models.history import History
from oddrows.models.profile import Profile
from oddrows.rules.rule import Rulebook
from oddrows.rules.rules_file import rulebook_state
from oddrows.runtime.records import record
from oddrows.runtime.remote import located
from oddrows.tables.schema import Schema


@record
class GroupModel:
    """One group's part. Its scores are `(raw - base) / unit`."""

    base: float
    unit: float
    inliers: Inliers
    scorer: Scorer
    #: The small groups that it judges together, if its own key is empty.
    members: frozenset[tuple[str, ...]] = frozenset()


@dataclass(frozen=True)
class Model:
    """What `detect` learned, for `check` to judge later data by.

    Get one from `Result.model` or `load`. That of `auto` holds summaries, rules and common values.
    That of any other method holds rows of the data, so guard it as you do them.

    Attributes
    ----------
    method : str
        The method's name.
    parameters : dict
        The method's parameters.
    threshold : float
        The score above which `check` flags a row.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> model = oddrows.detect(np.random.default_rng(0).normal(size=(200, 2))).model
    >>> model.method, model.threshold
    ('auto', 6.0)
    """

    method: str
    parameters: dict[str, Any]
    threshold: float
    schema: Schema = field(repr=False)
    groups: dict[tuple[str, ...], GroupModel] = field(repr=False)
    access: Access = field(default=Access(), repr=False)
    #: What a sound load looks like. A version 1 file has none.
    profile: Profile | None = field(default=None, repr=False)
    #: What its owner declared.
    declared: Rulebook = field(default_factory=Rulebook, repr=False)
    #: The metrics of its past loads. A model of one table has none.
    history: History | None = field(default=None, repr=False)
    #: A version 1 model is saved again as it was read.
    original: Archive | None = field(default=None, repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `oddrows.load` and `oddrows check` open.

        Parameters
        ----------
        path : path
            The file or its address. It is replaced only once the new one is complete.

        Examples
        --------
        >>> import numpy as np, oddrows
        >>> model = oddrows.detect(np.random.default_rng(0).normal(size=(200, 2))).model
        >>> model.save("readings.oddrows")
        """
        target = located(path)
        check_outputs([target], [])
        with Outputs(self.access) as outputs, outputs.open(target) as sink:
            self.write(sink)

    def write(self, sink: BinaryIO) -> None:
        """Write the model to an open file.

        Parameters
        ----------
        sink : binary file
            Where the bytes go.

        Examples
        --------
        >>> import numpy as np, oddrows
        >>> model = oddrows.detect(np.random.default_rng(0).normal(size=(200, 2))).model
        >>> with open("readings.oddrows", "wb") as sink:
        ...     model.write(sink)
        """
        write_archive(self.original or self._archive(), sink)

    def _archive(self) -> Archive:
        columns = [
            {"name": one.name, "role": one.role.value, "why": one.why, "type": one.type.value}
            | {"read": one.is_read, "withheld": one.withheld, "levels": one.levels}
            | ({"times": asdict(one.times)} if one.times else {})
            | ({"rare_levels": one.rare_levels} if one.rare_levels else {})
            for one in self.schema
        ]
        groups = [
            {"key": key, "base": one.base, "unit": one.unit, "members": sorted(one.members)}
            | {"inliers": one.inliers.state(), "scorer": one.scorer.state()}
            for key, one in self.groups.items()
        ]
        content = {
            "method": self.method,
            "parameters": self.parameters,
            "threshold": self.threshold,
            "columns": columns,
            "id": self.schema.id_name,
            "groups": groups,
        } | ({"profile": self.profile} if self.profile else {})
        if self.history:
            content["history"] = self.history.state()
        if self.declared:
            content["declared"] = rulebook_state(self.declared)
        arrays: dict[str, Any] = {}
        return Archive(VERSION, packed(content, arrays), arrays)
