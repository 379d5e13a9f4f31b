"""The benchmark tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

Truth = list[tuple[int, set[int]]]  # an odd row, and the columns in which it is odd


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


def hidden_outliers(rows: int, columns: int, shape: str, seed: int = 0) -> tuple[np.ndarray, Truth]:
    """Groups of two to four columns follow a rule that three rows each break. A fifth are noise.

    In "slabs" one column of a group is near 0. In "sum" the group adds up to a whole number, which
    no pair of three or more columns shows. In "clusters" the columns share one of three levels.
    """
    random = np.random.default_rng(seed)
    table, truth = random.random((rows, columns)), []
    free = random.permutation(columns).tolist()[columns // 5 :]
    while len(free) >= 2:
        size = min(int(random.integers(2, 4 if shape == "sum" else 5)), len(free))
        group, free = free[:size], free[size:]
        odd, part = random.choice(rows, 3, replace=False), table[:, group]
        if shape == "slabs":
            part[np.arange(rows), random.integers(size, size=rows)] = random.normal(0, 0.01, rows)
            part[odd] = random.uniform(0.5, 1, (3, size))
        elif shape == "sum":
            offset = random.normal(0, 0.01, rows) + 0.5 * np.isin(np.arange(rows), odd)
            part[:, 0] = (offset - part[:, 1:].sum(axis=1)) % 1
        else:
            part = random.integers(3, size=(rows, 1)) + random.normal(0, 0.1, (rows, size))
            part[odd, 0] = (part[odd, 0] + 1.5) % 3 - 0.5
        table[:, group] = part
        truth += [(row, set(group)) for row in odd]
    return table, truth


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
