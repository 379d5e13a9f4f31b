"""The contract of a detector. Nothing above this package asks which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.fences import far_fence, tail_fence
from oddrows.detectors.findings import Finding, contrasted
from oddrows.detectors.inliers import Blamed, Inliers, Subspace
from oddrows.detectors.proposals import Proposal, Testimony
from oddrows.detectors.state import State
from oddrows.runtime.arrays import Floats, Ints, release
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling
from oddrows.tables.schema import Schema
from oddrows.tables.store import Piece, Store

if TYPE_CHECKING:
    from oddrows.neighbors.space import Space


@record
class Task:
    """What a run asks of a fit."""

    cutoff: Cutoff  # which only a method that is exact for the top rows alone needs
    scale: str = "robust"
    #: Whether the scorer must be able to score new rows and to be saved, at whatever cost.
    keeps_model: bool = True
    #: Whether the table holds many small groups, each to be judged by its own level.
    is_pooled: bool = False
    #: Where several detectors on one table leave work for each other.
    shared: dict[str, Any] | None = None
    #: The `Rulebook` of the table's owner, for the method that takes one.
    declared: Any = None


class Scored(NamedTuple):
    """Of one batch, or of a whole table."""

    scores: Floats
    hits: list[Proposal] = []  # noqa: RUF012
    tags: Ints | None = None  # a number for each row, which `explain` gets back


class Scorer(ABC):
    """What a detector has learned. By default it explains a row by the inliers most like it."""

    #: The kind of finding for a row that is explained that way.
    kind: ClassVar[str] = "isolated"

    @abstractmethod
    def score_batch(self, batch: Batch, inliers: Inliers) -> Scored:
        """Score each new row on its own."""

    @abstractmethod
    def score_new(self, rows: Floats) -> Floats:
        """As `score_batch`, for an estimator's matrix."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that `Detector.restore` needs, as JSON and arrays."""

    def score(self, table: Store, inliers: Inliers) -> Scored:
        return score_in_batches(table, partial(self.score_batch, inliers=inliers))

    def rescore(self, batch: Batch, hits: list[Proposal]) -> Floats:
        """The scores of rows that are left with only these hits, for a scorer that gives any."""
        raise NotImplementedError

    def subspace(self, tag: int) -> Subspace:
        """The columns in which a row is odd, where the scorer knows."""
        return None

    def explain(self, batch: Batch, tags: list[int], inliers: Inliers) -> list[list[Finding]]:
        """For each row, why it scores as it does, when no check found anything in it."""
        blamed = inliers.blame(batch.values, list(map(self.subspace, tags)))
        return [findings_for(batch, row, own, self.kind) for row, own in enumerate(blamed)]

    def rules(self) -> list[str]:
        """What it has learned, in plain words."""
        return []

    def testimony(self, batch: Batch) -> list[Testimony]:
        """What each of its rules says of these rows."""
        return []

    def report_section(self, names: list[str], findings: list[list[Finding]]) -> dict[str, Any]:
        """What the report shows of this method, given the findings of the listed rows."""
        return {}

    def without_rows(self) -> "Scorer":
        """Only able to explain, so that the fitted rows need not stay in memory."""
        return self


@record
class Fit:
    """A scorer, with the scores of the rows that it was fitted on."""

    scored: Scored
    scorer: Scorer
    #: Facts about the run, fit for JSON.
    details: dict[str, Any] = field(default_factory=dict)
    #: Stands in for the scores when a fence is set, if only some of those are exact.
    sample_scores: Floats | None = None
    #: For a method that works on a grid, where its cells stand.
    cells: Floats | None = None
    #: The scale on which rows are compared. A fit on an estimator's matrix needs none.
    scaling: Scaling | None = None
    #: Where scores are bounded, one that any new row passes if it is far enough out.
    ceiling: float = np.inf
    #: Rows in a random order, if it drew some. They spare a second draw for the inliers.
    drawn: Ints | None = None
    #: Findings about whole columns.
    general: list[Finding] = field(default_factory=list)

    @property
    def scores(self) -> Floats:
        return self.scored.scores

    @property
    def typical_scores(self) -> Floats:
        return self.scores if self.sample_scores is None else self.sample_scores


@dataclass(frozen=True)
class Detector(ABC):
    """A method with its parameters, which are the fields of the dataclass."""

    #: Whether it takes columns of every kind, or the measurements alone.
    reads_all_columns: ClassVar[bool] = False
    #: Whether it learns rules, and takes declared ones.
    takes_rules: ClassVar[bool] = False
    #: Whether its model can learn from a later load without the rows of the earlier ones.
    relearns: ClassVar[bool] = False
    #: Whether it can follow the rows through time.
    reads_time_order: ClassVar[bool] = False
    #: Whether its scores mean the same in every group of rows.
    has_fixed_scale: ClassVar[bool] = False
    #: A row that scores less is ordinary, even if no other scores more.
    least_unusual: ClassVar[float] = -np.inf
    #: Whether the kinds of its findings tell one sort of evidence from another.
    names_evidence: ClassVar[bool] = False
    #: Whether it can judge many small groups in one fit.
    pools_groups: ClassVar[bool] = False
    #: Whether its model holds rows and rare values of the data, or only summaries of them.
    model_holds_rows: ClassVar[bool] = True
    #: How many inliers its model keeps, or how many stand-ins for them.
    model_inliers: ClassVar[int] = 10_000

    @abstractmethod
    def fit(self, table: Store, task: Task) -> Fit:
        """Learn from a table, and score its rows."""

    @abstractmethod
    def fit_space(self, space: "Space", cutoff: Cutoff) -> Fit:
        """As `fit`, for a matrix that is taken as it is."""

    @abstractmethod
    def restore(self, state: State, schema: Schema) -> Scorer:
        """The scorer whose `state` this was."""

    def prepare(self, table: Store, task: Task) -> None:  # noqa: B027
        """Do the work that it shares with other detectors."""

    def row_bytes(self, rows: int) -> float:
        """What a row of such a table costs in memory, beyond its values."""
        return 80

    def scratch_row_bytes(self, rows: int, width: int) -> float:
        """What it costs in scratch files, beyond its values."""
        return 8

    def rereads_input(self) -> bool:
        """Whether it makes so few passes from disk that it does without a copy of the rows."""
        return False

    def obstacle_to_disk(self) -> str | None:
        """Why it needs the whole table in memory, if it does."""
        return None

    def far_fence(self, scores: Floats) -> float:
        """The automatic threshold of `detect`."""
        return far_fence(scores)

    def far_rows(self, table: Store, inliers: Inliers | None = None) -> Ints:
        """Rows that its automatic cut should not pass over, by a model's `inliers` if given."""
        return np.empty(0, np.int64)

    def tail_fence(self, scores: Floats) -> float:
        """The automatic threshold of the estimators."""
        return tail_fence(scores)


def score_in_batches(table: Store, score: Callable[[Batch], Scored]) -> Scored:
    """The loop that every detector's scoring goes through, in memory, from disk or on Dask."""
    shared, scores = table.context.share(score), table.context.per_row(len(table))
    hits: dict[int, list[Proposal]] = {}
    tags: list[Ints] = []

    def take(piece: Piece, own: Scored) -> None:
        scores[piece.first : piece.last] = own.scores
        release(scores)
        hits[piece.first] = [replace(one, rows=one.rows + piece.first) for one in own.hits]
        if own.tags is not None:
            tags[:] = tags or [np.empty(len(table), own.tags.dtype)]
            tags[0][piece.first : piece.last] = own.tags

    label = "Scoring" if len(table.pieces) > 1 else None
    table.each(label, lambda batch, _: shared.get()(batch), take)
    found = [one for first in sorted(hits) for one in hits[first]]
    return Scored(scores, found, tags[0] if tags else None)


def findings_for(batch: Batch, row: int, blamed: Blamed, kind: str) -> list[Finding]:
    """The engine fills in the row and the score."""
    names, found = list(batch.places), []
    for column, expected in blamed:
        name, value = names[column], float(batch.values[row, column])
        cause = f"{name} is {'higher' if value > expected else 'lower'} than expected"
        why = contrasted(name, value, expected)
        found.append(Finding(None, name, kind, 0.0, why, cause, value, expected))
    return found
