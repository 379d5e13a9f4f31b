"""Several methods on one table, side by side."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from oddrows.api.outputs import Target
from oddrows.api.passages import documented
from oddrows.detectors.base import Detector, Task
from oddrows.detectors.cutoff import Cutoff, oddest_first
from oddrows.detectors.registry import COMPARED_METHODS, make_detector, parameter_names
from oddrows.engine.plan import budget_of, make_plan
from oddrows.io.opening import open_input
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.context import Context
from oddrows.runtime.messages import InputError, require_whole
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection
from oddrows.tables.loading import read_table
from oddrows.tables.roles import Choices, decide_schema
from oddrows.tables.scaling import check_scale
from oddrows.tables.schema import ColumnUse, Role
from oddrows.tables.source import ReadOptions
from oddrows.tables.store import Store

_YES = {"1", "true", "yes"}
_NO = {"0", "false", "no"}


@dataclass(frozen=True)
@documented
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    scores : dict of str to ndarray
        Each method's scores, in input order.
    seconds : dict of str to float
        Each method's time, not counting the neighbour graph that they share.
    graph_seconds : float
        The time that this graph took.
    top : int
        The length of the lists of top rows that are compared.
    labels : ndarray of bool, or None
        The true outliers, if `label` was given.
    columns : list of ColumnUse
        How each column was used, and why.

    Examples
    --------
    {table}
    >>> comparison = oddrows.compare(table, ["auto", "knn"], top=1)
    >>> int(comparison.scores["knn"].argmax())
    7
    """

    scores: dict[str, Floats]
    seconds: dict[str, float]  # beyond the shared graph
    graph_seconds: float
    top: int
    labels: Flags | None
    columns: list[ColumnUse]

    @documented
    def to_dict(self) -> dict[str, Any]:
        """Give the result as `--json` prints it.

        Returns
        -------
        dict
            It has each method's top rows, which count from 1, and how the lists overlap. With
            labels, it also has each method's ROC-AUC and average precision.

        Examples
        --------
        {table}
        >>> comparison = oddrows.compare(table, ["auto", "knn"], top=1)
        >>> comparison.to_dict()["agreed"]
        [8]
        """
        tops = {
            name: (oddest_first(one, self.top) + 1).tolist() for name, one in self.scores.items()
        }
        votes = Counter(row for rows in tops.values() for row in rows)
        return {
            "rows": len(next(iter(self.scores.values()))),
            "top": self.top,
            "graph_seconds": self.graph_seconds,
            "columns": [asdict(use) for use in self.columns],
            "methods": [
                {
                    "method": name,
                    "seconds": self.seconds[name],
                    **self._accuracy(self.scores[name]),
                    "top_rows": rows,
                    "overlap": {
                        other: len(set(rows) & set(theirs)) for other, theirs in tops.items()
                    },
                }
                for name, rows in tops.items()
            ],
            "agreed": [row for row, count in votes.items() if count == len(tops)],
            "agreed_by_most": [
                row for row, count in votes.most_common() if len(tops) / 2 < count < len(tops)
            ],
        }

    def _accuracy(self, scores: Floats) -> dict[str, float]:
        if self.labels is None:
            return {}
        from sklearn.metrics import average_precision_score, roc_auc_score

        return {
            "roc_auc": float(roc_auc_score(self.labels, scores)),
            "average_precision": float(average_precision_score(self.labels, scores)),
        }


@with_plain_options
@documented
def compare(
    data: Any,
    methods: str | Sequence[str] = COMPARED_METHODS,
    *,
    label: str | int | None = None,
    top: int = 20,
    k: int | None = None,
    seed: int | None = None,
    columns: Selection = None,
    ignore: Selection = None,
    id: Selection = None,
    scale: str = "robust",
    jobs: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
    sql: str | None = None,
    table: str | None = None,
    config: Target = None,
) -> Comparison:
    """Run several methods on one table, to see where they agree.

    The keywords mirror the options of `oddrows compare`. The table must fit in memory.

    Parameters
    ----------
    {data}
    methods : str or list of str, default "auto,knn,lof,rdos,multi-sampling"
        Any methods of `detect`, and also "isolation-forest" and "one-class-svm".
    label : str or int, optional
        A column of two values that marks the true outliers, for measuring accuracy.
    top : int, default 20
        How many of each method's top rows to compare.
    {k, seed, roles, scale, jobs, reading, config}

    Returns
    -------
    Comparison
        Each method's scores and time.

    {raises}

    Examples
    --------
    {table}
    >>> comparison = oddrows.compare(table, ["auto", "knn"], top=1)
    >>> list(comparison.scores)
    ['auto', 'knn']
    """
    names = [name.strip() for name in (methods.split(",") if isinstance(methods, str) else methods)]
    detectors = {name: _detector(name, k, seed) for name in names}
    require_whole("top", top, 1)
    check_scale(scale)
    with using_jobs(jobs):
        source = open_input(
            data, ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet, sql, table)
        )
        if not all(make_plan(source, one, budget_of(None)).fits for one in detectors.values()):
            raise InputError("compare needs the table in memory, and it would not fit")
        reads_all = any(one.reads_all_columns for one in detectors.values())
        choices = Choices(columns, ignore, id, None, label)
        store = read_table(source, Context(), partial(decide_schema, source, choices, reads_all))
        labels, top = _labels(store), min(top, len(store))
        task = Task(Cutoff(lambda _: 0.0, top), scale, shared={})
        start = time.perf_counter()
        for one in detectors.values():
            one.prepare(store, task)
        graph_seconds, scores, seconds = time.perf_counter() - start, {}, {}
        for name, one in detectors.items():
            start = time.perf_counter()
            scores[name] = one.fit(store, task).scores
            seconds[name] = time.perf_counter() - start
    return Comparison(scores, seconds, graph_seconds, top, labels, store.schema.uses())


def _detector(name: str, k: int | None, seed: int | None) -> Detector:
    from oddrows.detectors.baselines import BASELINES

    if name in BASELINES:
        return BASELINES[name](seed or 0)
    return make_detector(
        name,
        {},
        random_state=seed,
        n_neighbors=k if "n_neighbors" in parameter_names(name) else None,
    )


def _labels(table: Store) -> Flags | None:
    """1, true or yes marks an outlier; of any other two values, the rarer does."""
    if not (names := table.schema.named(Role.LABEL)):
        return None
    values, codes = table.whole().texts[names[0]].labels()
    if len(values) != 2 or "" in values:
        raise InputError(f"the label {names[0]!r} must have two values and no blank")
    odd = int(np.bincount(codes).argmin())
    if set(values) & _NO and set(values) & _YES:
        odd = int(values[1] in _YES)
    return np.asarray(codes == odd)
