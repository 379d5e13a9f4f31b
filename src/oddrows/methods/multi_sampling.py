"""Multi-sampling, after Ha, Seok and Lee (2015): the distance to small random samples."""

from dataclasses import dataclass

from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.metrics import METRICS
from oddrows.neighbors.samples import Samples, draw_samples
from oddrows.neighbors.space import Space
from oddrows.runtime.messages import require_choice, require_whole


@dataclass(frozen=True)
class MultiSampling(Method):
    """The mean over `n_rounds` of the distance to the nearest of `sample_size` drawn rows."""

    stored_as = Samples

    n_rounds: int = 30
    sample_size: int = 16
    metric: str = "euclidean"
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("n_rounds", self.n_rounds, 1)
        require_whole("sample_size", self.sample_size, 2)
        require_whole("seed (random_state)", self.random_state, 0)
        require_choice("metric", self.metric, *METRICS)

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        # Rows are drawn by their place in k-d order, which no shuffle changes.
        model = draw_samples(
            index.points,
            self.n_rounds,
            self.sample_size,
            self.metric,
            self.random_state,
            index.weights,
        )
        return Fit(model.distances(index.points)[index.of_row], model)
