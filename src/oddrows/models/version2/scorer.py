"""What each part of the migration works on."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class OldScorer(NamedTuple):
    state: dict[str, Any]  # of one group, to be rewritten in place
    columns: list[dict[str, Any]]
    arrays: dict[str, NDArray[Any]]
    inliers: dict[str, Any]  # of the same group

    @property
    def checks(self) -> dict[str, Any]:
        checks: dict[str, Any] = self.state["checks"]
        return checks

    def facts(self, name: str) -> list[dict[str, Any]]:
        return list(self.checks[name]["facts"]) if name in self.checks else []
