"""The benchmark tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np


def mixture(rows: int, columns: int, seed: int = 0) -> np.ndarray:
    """20 Gaussian clusters, with centres in [0, 100] and deviations in [0.3, 3], and 100 strays."""
    random = np.random.default_rng(seed)
    centres = random.uniform(0, 100, (20, columns))
    deviations = random.uniform(0.3, 3, (20, 1))
    cluster = random.integers(20, size=rows - 100)
    members = centres[cluster] + deviations[cluster] * random.normal(size=(rows - 100, columns))
    return np.vstack([members, random.uniform(0, 100, (100, columns))])


def gps_traces(rows: int, seed: int = 0) -> np.ndarray:
    """A random walk with heavy-tailed steps, in degrees, and five fixes at (0, 0)."""
    steps = np.random.default_rng(seed).standard_t(2, (rows, 2)) * 1e-4
    fixes = (np.cumsum(steps, axis=0) + np.array([40, 116])).round(5)
    fixes[:5] = 0
    return fixes


def labelled(data: Path, name: str) -> np.ndarray:
    return np.ascontiguousarray(np.load(data / "labelled" / f"{name}.npz")["X"], dtype=np.float64)


def accelerometer(data: Path, number: int = 1) -> np.ndarray:
    return np.loadtxt(data / "accelerometer" / f"{number}.csv", delimiter=",", usecols=(1, 2, 3))


TABLES: dict[str, Callable[[Path], np.ndarray]] = {
    "accelerometer": accelerometer,
    "mixture-2": lambda data: mixture(800_059, 2),
    "mixture-6": lambda data: mixture(584_760, 6),
    "http": lambda data: labelled(data, "16_http"),
    "cover": lambda data: labelled(data, "10_cover"),
}
