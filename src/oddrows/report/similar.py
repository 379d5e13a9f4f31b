"""The ordinary rows of the table that are most like an odd one."""

from collections.abc import Mapping

from oddrows.detectors.findings import Finding
from oddrows.detectors.inliers import Inliers
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.runtime.arrays import Floats, Ints

_SIMILAR_ROWS, _DRAWN_ROWS = 3, 10_000


def similar_rows(
    run: Run, findings: Findings, rows: Ints, values: Floats, reasons: Mapping[int, list[Finding]]
) -> dict[int, list[int]]:
    """For ascending rows with these measurements, the positions of a few that are not flagged."""
    names, found = run.table.schema.measurements, dict[int, list[int]]()
    for group, own, places in findings.group_of(rows) if names else []:
        fit, inliers = group.judged.fit, findings.inliers(group)
        if inliers.positions is None or group.judged.inliers:  # a model's rows are not this table's
            flags = run.flags if group.group.rows is None else run.flags[group.group.rows]
            inliers = Inliers.draw(group.group.table, inliers.scaling, flags, _DRAWN_ROWS)
        assert inliers.positions is not None
        for at, place in zip(own.tolist(), places.tolist(), strict=True):
            row, tag = int(rows[at]), 0 if fit.scored.tags is None else fit.scored.tags[place]
            blamed = [names.index(one.column) for one in reasons[row] if one.column in names]
            near = inliers.similar(values[at], blamed, fit.scorer.subspace(tag))
            others = dict.fromkeys(group.positions(inliers.positions[near]).tolist())
            found[row] = [one for one in others if one != row and not run.flags[one]][
                :_SIMILAR_ROWS
            ]
    return found
