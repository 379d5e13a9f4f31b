"""Gather what the report of a clustering shows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from oddrows.report.binning import thinned
from oddrows.report.common import common_content, leading
from oddrows.tables.input import Input
from oddrows.tables.store import Store


def clustering_content(
    found: Mapping[str, Any], table: Store, source: Input, command: str
) -> dict[str, Any]:
    names, front = table.schema.measurements, found["pareto_front"]
    chosen = [names.index(name) for name in found["chosen_columns"]]
    columns = leading(chosen, len(names))
    points = np.array([list(one["reference_point"].values()) for one in found["clusters"]])
    clusters = [
        {"label": one["cluster"], "rows": one["rows"], "values": point}
        for one, point in zip(found["clusters"], points[:, columns].tolist(), strict=True)
    ]
    return common_content(table, source, columns, thinned(table.values), points, command) | {
        "page": "clusters",
        "verdict": f"{found['rows']:,} rows form {len(clusters)} clusters, "
        f"with a silhouette of {found['silhouette']:.2f}.",
        "chosen": found["chosen_columns"],
        "passed_over": [name for name in names if name not in found["chosen_columns"]],
        "clusters": clusters,
        "pair": [columns.index(column) for column in (chosen * 2)[:2]],
        "front": [[one["compactness"], one["separation"], one["silhouette"]] for one in front],
        "front_third": "silhouette",
        "front_help": "None beats these in both ways. The large one has the best silhouette.",
        "subspaces": Counter(tuple(one["columns"][:30]) for one in front).most_common(),
        "subspace_count": "Members of the front",
    }
