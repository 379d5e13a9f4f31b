"""A run's findings. Their sentences are worked out when they are asked for."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise, repeat

import numpy as np

from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import REMOVING_KINDS, Action, Excerpt, Finding, shown
from oddrows.detectors.inliers import MOST_INLIERS, Inliers
from oddrows.detectors.proposals import Proposal
from oddrows.engine.loop import GroupRun, Run
from oddrows.runtime.arrays import Ints, distinct, ranges, taken
from oddrows.tables.batch import Batch

# Inliers are thinned so that explaining all the flagged rows compares about this many values.
_COMPARISONS, _FEWEST_INLIERS = 1e9, 500
_FEWEST_REPEATS, _SUMMED_UP = 3, 5000
_MOST_REMEMBERED = 20_000


class Findings:
    """A row's findings are the hits of checks. A row with none is explained by its scorer."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._known: dict[int, list[Finding]] = {}
        self._hits = [(one, hits) for one in run.groups for hits in one.judged.fit.scored.hits]

    @cached_property
    def flagged_count(self) -> int:
        return int(np.count_nonzero(self._run.flags))

    @cached_property
    def rows(self) -> Ints:
        """Those that are flagged, or in which a check found something, or that lie far out."""
        run = self._run
        return distinct(np.concatenate([self._index[0], np.flatnonzero(run.flags), run.far]))

    def rows_with_proposals(self) -> Ints:
        """Those in which a check proposes or suggests a change."""
        parts = [
            group.positions(hits.rows)
            for group, hits in self._hits
            if hits.action != Action.REVIEW or hits.kind in REMOVING_KINDS
        ]
        return distinct(np.concatenate([np.empty(0, np.int64), *parts]))

    def of_rows(self, rows: Sequence[int]) -> dict[int, list[Finding]]:
        """For any rows, flagged or not, strongest first."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        if new := sorted(set(rows) - self._known.keys()):
            self._known |= self._find(np.array(new, np.int64), with_ranks=True)
        return {row: self._known[row] for row in rows}

    def listed(self, rows: Ints) -> dict[int, list[Finding]]:
        """For ascending rows, without the reasons for a mere rank."""
        if not self._hits:
            return self.of_rows(rows.tolist())
        return self._find(rows, with_ranks=False)

    def causes(self, flagged: bool = True) -> list[tuple[int, str]]:
        """The causes that several rows share, commonest first, with the count of those rows."""
        counts: Counter[str] = Counter()
        for group, hits in self._hits:
            counts[hits.cause] += int((self._flags_of(group, hits) == flagged).sum())
        if flagged:
            counts += self._explained_causes()
        return [(count, cause) for cause, count in counts.most_common() if count >= _FEWEST_REPEATS]

    def main_causes(self, rows: Ints) -> Ints:
        """For each row, a number for the cause of its strongest hit, or -1."""
        (hit_rows, _, starts), numbers = self._index, dict[str, int]()
        if not len(hit_rows):
            return np.full(len(rows), -1)
        causes = np.array([numbers.setdefault(one.cause, len(numbers)) for _, one in self._hits])
        own, owners = self._hits_in(rows)
        sizes = [np.broadcast_to(one.scores, len(one.rows)) for _, one in self._hits]
        scores, found = np.concatenate(sizes)[own], np.full(len(rows), -1)
        weakest_first = np.argsort(scores, kind="stable")
        weakest_first = weakest_first[scores[weakest_first] > 0]
        blocks = np.searchsorted(starts, own[weakest_first], "right") - 1
        found[owners[weakest_first]] = causes[blocks]
        return found

    def excerpts(self, row: int) -> list[Excerpt]:
        """The series around those of a row's findings that have one."""
        starts, found = self._index[2], []
        for number in self._hits_in(np.array([row]))[0].tolist():
            block = bisect_right(starts, number) - 1
            grounds = self._hits[block][1].grounds
            found.append(grounds.excerpt(number - int(starts[block])) if grounds else None)
        return [one for one in found if one]

    def group_of(self, rows: Ints) -> Iterator[tuple[GroupRun, Ints, Ints]]:
        """For ascending rows: each group, which of them it has, and where they are in it."""
        for group in self._run.groups:
            if (members := group.group.rows) is None:
                yield group, np.arange(len(rows)), rows
                continue
            places = np.searchsorted(members, rows).clip(max=len(members) - 1)
            if len(own := np.flatnonzero(members[places] == rows)):
                yield group, own, places[own]

    def inliers(self, group: GroupRun) -> Inliers:
        values = max(len(self._run.table.schema.measurements), 1) * max(self.flagged_count, 1)
        most = int(np.clip(_COMPARISONS / values, _FEWEST_INLIERS, MOST_INLIERS))
        return group.inliers(self._run.flags).thinned(most)

    @cached_property
    def _index(self) -> tuple[Ints, Ints, Ints]:
        """Every hit's row in ascending order; its number among all; and where each block starts."""
        parts = [group.positions(hits.rows) for group, hits in self._hits]
        rows = np.concatenate([np.empty(0, np.int64), *parts])
        order = np.argsort(rows, kind="stable")
        return rows[order], order, np.cumsum([0, *map(len, parts)])

    def _hits_in(self, rows: Ints) -> tuple[Ints, Ints]:
        """The numbers of some rows' hits among all, and which of the rows has each."""
        hit_rows, order, _ = self._index
        firsts, lasts = (np.searchsorted(hit_rows, rows, side) for side in ("left", "right"))
        return order[ranges(firsts, lasts)], np.repeat(np.arange(len(rows)), lasts - firsts)

    def _flags_of(self, group: GroupRun, hits: Proposal) -> np.ndarray:
        rows = group.positions(hits.rows)
        return self._is_flagging(np.asarray(hits.scores), rows)

    def _is_flagging(self, scores: np.ndarray, rows: Ints) -> np.ndarray:
        run = self._run
        is_cause = (scores > run.threshold) | (scores >= run.scores[rows])
        return np.asarray(run.flags[rows] & is_cause)

    def _find(self, rows: Ints, with_ranks: bool) -> dict[int, list[Finding]]:
        run, batch = self._run, self._run.table.take(rows)
        whole = run.gate.table if run.gate and run.gate.aside else None
        found = self._from_hits(rows, whole.take(rows) if whole else batch)
        scores, flags = taken(run.scores, rows), run.flags[rows]
        # A flagged row needs a cause, and any other row at least a reason for its rank.
        lacks = np.array(
            [
                not any(one.flagged for one in own) if flag else with_ranks and not own
                for own, flag in zip(found, flags.tolist(), strict=True)
            ],
            bool,
        )
        lacking = np.flatnonzero(lacks)
        for group, own, places in self.group_of(rows[lacking]):
            if not len(own := lacking[own]):
                continue
            fit = group.judged.fit
            tags = np.zeros(len(own), int) if fit.scored.tags is None else fit.scored.tags[places]
            explained = fit.scorer.explain(batch.take(own), tags.tolist(), self.inliers(group))
            for at, reasons in zip(own.tolist(), explained, strict=True):
                place = {
                    "row": int(rows[at]),
                    "score": float(scores[at]),
                    "flagged": bool(flags[at]),
                }
                placed = (one._replace(**place) for one in reasons)  # type: ignore[arg-type]
                found[at][:0] = [one for one in placed if not run.is_accepted(one)]
        return dict(zip(rows.tolist(), found, strict=True))

    def _from_hits(self, rows: Ints, batch: Batch) -> list[list[Finding]]:
        """Block by block, and then sorted by row, with the strongest first."""
        numbers, owners = self._hits_in(rows)
        order, starts = np.argsort(numbers), self._index[2]
        numbers, owners = numbers[order], owners[order]
        bounds = np.searchsorted(numbers, starts)
        found: list[Finding] = []
        scores = np.empty(len(numbers))
        for block in np.flatnonzero(np.diff(bounds)).tolist():
            hits, span = self._hits[block][1], slice(*bounds[block : block + 2])
            places, own = numbers[span] - starts[block], owners[span]
            scores[span] = np.broadcast_to(hits.scores, len(hits.rows))[places]
            column, in_block = hits.column, places.tolist()
            found += map(
                Finding,
                rows[own].tolist(),
                repeat(column),
                repeat(hits.kind),
                scores[span].tolist(),
                map(hits.sentence, in_block),
                repeat(hits.cause),
                repeat(None) if column is None else map(partial(batch.cell, column), own.tolist()),
                map(hits.expected_of, in_block),
                repeat(hits.action),
                self._is_flagging(scores[span], rows[own]).tolist(),
            )
        found = [found[at] for at in np.lexsort((-scores, owners)).tolist()]
        ends = np.cumsum(np.bincount(owners, minlength=len(rows))).tolist()
        return [found[first:last] for first, last in pairwise([0, *ends])]

    def _explained_causes(self) -> Counter[str]:
        """Among the oddest flagged rows that no check accounts for."""
        rows = top_positions(self._run.scores, min(self.flagged_count, _SUMMED_UP))[0]
        known = [
            group.positions(hits.rows)[self._flags_of(group, hits)] for group, hits in self._hits
        ]
        rows = np.sort(rows[~np.isin(rows, np.concatenate([rows[:0], *known]))])
        explained = self.of_rows(rows.tolist()).values()
        return Counter(named_causes([one for own in explained for one in own if one.flagged]))


def named_causes(explained: Sequence[Finding]) -> list[str]:
    """For findings that no check made. A value that several of them share is its own cause."""
    same = Counter((one.column, one.value) for one in explained)
    return [
        f"{one.column} is {shown(one.value)}"
        if same[one.column, one.value] >= _FEWEST_REPEATS
        else one.cause
        for one in explained
    ]
