"""Cluster the rows of a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from oddrows.api.command_line import command_line
from oddrows.api.outputs import Target, per_row, planned_outputs, write_report
from oddrows.api.passages import documented
from oddrows.io.access import Access
from oddrows.io.opening import open_input, paths_in
from oddrows.io.output import Outputs
from oddrows.io.writing import write_table
from oddrows.runtime.arguments import plain, with_plain_options
from oddrows.runtime.arrays import Ints
from oddrows.runtime.context import Context
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import format_name
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection
from oddrows.tables.loading import read_table
from oddrows.tables.roles import Choices, decide_schema
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.source import ReadOptions
from oddrows.tables.store import Store

if TYPE_CHECKING:
    from oddrows.detectors.mooda.clusters import Clustering


@dataclass(frozen=True)
@documented
class Clusters:
    """What `cluster` found.

    Attributes
    ----------
    method : str
        It is "nlmoga" or "fs-nlmoga".
    labels : ndarray of int
        Each row's cluster, in input order. They count from 0, with the largest cluster first.

    Examples
    --------
    {blobs}
    >>> oddrows.cluster(rows, 2).labels[[0, 99]].tolist()
    [0, 1]
    """

    method: str
    labels: Ints
    found: "Clustering" = field(repr=False)
    table: Store = field(repr=False)

    @documented
    def to_dict(self) -> dict[str, Any]:
        """Give the result as `--json` prints it.

        Returns
        -------
        dict
            It has each cluster's size and reference point, the chosen columns, the silhouette
            and the Pareto front.

        Examples
        --------
        {blobs}
        >>> [one["rows"] for one in oddrows.cluster(rows, 2).to_dict()["clusters"]]
        [60, 40]
        """
        found, names = self.found, np.array(self.table.schema.measurements)
        sizes = np.bincount(self.labels, minlength=len(found.centres)).tolist()
        points = found.scaling.undo(found.centres).tolist()
        measures = "compactness", "separation", "silhouette"
        return {
            "rows": len(self.labels),
            "method": self.method,
            "silhouette": found.silhouette,
            "generations": found.generations,
            "columns": [asdict(use) for use in self.table.schema.uses()],
            "chosen_columns": names[found.mask].tolist(),
            "clusters": [
                {
                    "cluster": label,
                    "rows": size,
                    "reference_point": dict(zip(names.tolist(), point, strict=True)),
                }
                for label, (size, point) in enumerate(zip(sizes, points, strict=True))
            ],
            "pareto_front": [
                dict(zip(measures, member, strict=True)) | {"columns": names[mask].tolist()}
                for member, mask in zip(found.front.tolist(), found.front_masks, strict=True)
            ],
        }


@with_plain_options
@documented
def cluster(
    data: Any,
    clusters: int,
    *,
    select_columns: bool = False,
    seed: int | None = None,
    param: Mapping[str, Any] | None = None,
    columns: Selection = None,
    ignore: Selection = None,
    id: Selection = None,
    labels: Target = None,
    report: Target = None,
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
) -> Clusters:
    """Cluster the rows of a table by NLMOGA or FS-NLMOGA.

    The keywords mirror the options of `oddrows cluster`. The table must fit in memory.

    Parameters
    ----------
    {data}
    clusters : int
        The number of clusters.
    select_columns : bool, default False
        Use FS-NLMOGA, which also chooses the columns to cluster in.
    {seed, param, roles}
    labels : path, optional
        Write each row's cluster here.
    report : path, optional
        Write an HTML report.
    {jobs, reading, config}

    Returns
    -------
    Clusters
        The labels and the reference points.

    {raises}

    See Also
    --------
    NLMOGA, FSNLMOGA : The estimators, with their parameters and their source.

    Examples
    --------
    {blobs}
    >>> np.bincount(oddrows.cluster(rows, 2).labels).tolist()
    [60, 40]
    """
    command = command_line(cluster, locals())
    from oddrows.detectors.mooda.clusters import find_clusters
    from oddrows.detectors.mooda.nsga import Settings
    from oddrows.neighbors.donors import fill_blanks

    known = [one.name for one in fields(Settings)]
    for name in set(param or {}).difference(known):
        raise InputError(f"clustering has no parameter {name!r}; it has {', '.join(known)}")
    settings = Settings(**{"random_state": seed or 0, **(param or {})})
    targets = planned_outputs(paths_in(data), labels=labels, report=report)
    with using_jobs(jobs):
        reading = ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet, sql, table)
        choices, access = Choices(columns, ignore, id), Access.of(paths_in(data), reading.is_query)
        source = open_input(data, reading)
        store = read_table(source, Context(), partial(decide_schema, source, choices, False))
        scaling = fit_scaling(store.values, "robust")
        scaled = scaling.apply(store.values)
        rows = np.where(np.isnan(scaled), scaling.undo(fill_blanks(scaled, scaled)), store.values)
        found = find_clusters(rows, plain(clusters), select_columns, settings)
        result = Clusters(
            "fs-nlmoga" if select_columns else "nlmoga", found.labels(rows), found, store
        )
        with Outputs(access, source.sources) as outputs:
            for kind, path in targets.items():
                with outputs.open(path) as sink:
                    if kind == "report":
                        from oddrows.report.clusters import clustering_content

                        write_report(
                            clustering_content(result.to_dict(), store, source, command), sink
                        )
                    else:
                        batches = per_row(source, {"cluster": result.labels})
                        write_table(batches, format_name(path), sink)
    return result
