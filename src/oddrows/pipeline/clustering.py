"""Cluster the rows of a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from oddrows.evolution.clusters import Clustering, find_clusters
from oddrows.evolution.nsga import Settings
from oddrows.neighbors.donors import fill_blanks
from oddrows.pipeline.command_line import command_line
from oddrows.pipeline.outputs import Target, per_row, planned_outputs, write_report
from oddrows.pipeline.preparation import Prepared, prepare
from oddrows.pipeline.report_content import clustering_content
from oddrows.runtime.arguments import plain, with_plain_options
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.columns import Selection
from oddrows.tables.formats.base import ReadOptions
from oddrows.tables.output import Outputs
from oddrows.tables.reading import open_input, paths_in
from oddrows.tables.roles import MEASUREMENT, Choices
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.writing import write_table


@dataclass(frozen=True)
class Clusters:
    """Labels count from 0, the largest cluster first."""

    method: str
    labels: Ints
    found: Clustering = field(repr=False)
    table: Prepared = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        found, names = self.found, np.array(self.table.named(MEASUREMENT))
        sizes = np.bincount(self.labels, minlength=len(found.centres)).tolist()
        points = found.scaling.undo(found.centres).tolist()
        measures = "compactness", "separation", "silhouette"
        return {
            "rows": len(self.labels),
            "method": self.method,
            "silhouette": found.silhouette,
            "generations": found.generations,
            "columns": [asdict(use) for use in self.table.uses],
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
    **reading: Any,
) -> Clusters:
    """Run NLMOGA, or FS-NLMOGA with `select_columns`. The keywords mirror `oddrows cluster`."""
    command = command_line(cluster, locals())
    known = [one.name for one in fields(Settings)]
    for name in set(param or {}).difference(known):
        raise InputError(f"clustering has no parameter {name!r}; it has {', '.join(known)}")
    settings = Settings(**{"random_state": seed or 0, **(param or {})})
    targets = planned_outputs(paths_in(data), labels=labels, report=report)
    with using_jobs(jobs):
        choices, access = Choices(columns, ignore, id), Access.of(paths_in(data))
        table = prepare(open_input(data, ReadOptions(**reading)), choices)
        scaling = fit_scaling(table.values, "robust")
        scaled = scaling.apply(table.values)
        rows = np.where(np.isnan(scaled), scaling.undo(fill_blanks(scaled, scaled)), table.values)
        found = find_clusters(rows, plain(clusters), select_columns, settings)
        result = Clusters(
            "fs-nlmoga" if select_columns else "nlmoga", found.labels(rows), found, table
        )
        with Outputs(access, table.source.sources) as outputs:
            for kind, path in targets.items():
                with outputs.open(path) as sink:
                    if kind == "report":
                        write_report(clustering_content(result.to_dict(), table, command), sink)
                    else:
                        write_table(per_row(table, {"cluster": result.labels}), path, sink)
    return result
