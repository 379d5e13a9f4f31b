"""Drive pymoo's NSGA-II, which ranks, selects and keeps. A `Search` breeds and judges."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError, require_whole
from oddrows.runtime.progress import phase


@dataclass(frozen=True)
class Settings:
    """The first three defaults are the paper's."""

    population: int = 200
    crossover: float = 0.95
    mutation: float = 0.01
    max_generations: int = 100
    patience: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("population", self.population, 4)
        require_whole("max_generations", self.max_generations, 0)
        require_whole("patience", self.patience, 1)
        require_whole("seed (random_state)", self.random_state, 0)
        for name in ("crossover", "mutation"):
            if not (isinstance(rate := getattr(self, name), Real) and 0 <= float(rate) <= 1):
                raise InputError(f"{name} must be between 0 and 1, not {rate!r}")


class Search(Protocol):
    """Candidates are the rows of a matrix of genes."""

    def start(self) -> Floats: ...

    def breed(self, mothers: Floats, fathers: Floats) -> Floats: ...

    def judge(self, genes: Floats) -> tuple[Floats, Floats, Floats]:
        """The genes after learning, the objectives to minimise, and a fault that should be 0."""

    def has_improved(self, front: Floats) -> bool:
        """Whether the last generation, which left this front of objectives, brought anything."""


@dataclass(frozen=True)
class Front:
    """The candidates that no other beats in every objective."""

    genes: Floats
    objectives: Floats
    generations: int


def evolve(search: Search, settings: Settings) -> Front:
    """Breed until `patience` generations in a row bring nothing."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.population import Population
    from pymoo.core.problem import Problem
    from pymoo.core.termination import NoTermination

    def judged(genes: Floats) -> Any:
        genes, objectives, fault = search.judge(genes)
        return Population.new(X=genes, F=objectives, G=fault[:, None])

    first = judged(search.start())
    problem = Problem(n_var=first[0].X.size, n_obj=first[0].F.size, n_ieq_constr=1)
    algorithm = NSGA2(pop_size=settings.population, sampling=first, eliminate_duplicates=False)
    algorithm.setup(problem, seed=settings.random_state, termination=NoTermination())
    algorithm.tell(infills=algorithm.ask())
    search.has_improved(algorithm.opt.get("F"))

    generation = idle = 0
    with phase("Evolving", settings.max_generations) as advance:
        while generation < settings.max_generations and idle < settings.patience:
            pairs = algorithm.mating.selection.do(
                problem,
                algorithm.pop,
                settings.population,
                n_parents=2,
                to_pop=False,
                algorithm=algorithm,
                random_state=algorithm.random_state,
            )
            parents = algorithm.pop.get("X")[pairs]
            algorithm.tell(infills=judged(search.breed(parents[:, 0], parents[:, 1])))
            idle = 0 if search.has_improved(algorithm.opt.get("F")) else idle + 1
            generation += 1
            advance(1)
    objectives, distinct = np.unique(algorithm.opt.get("F"), axis=0, return_index=True)
    return Front(algorithm.opt.get("X")[distinct], objectives, generation)
