"""The benchmark tables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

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


def factors(rows: int, columns: int, hidden: int, seed: int = 0) -> np.ndarray:
    """Columns that mix a few hidden Gaussian factors, with a little noise."""
    random = np.random.default_rng(seed)
    mixed = random.normal(size=(rows, hidden)) @ random.normal(size=(hidden, columns))
    return mixed + random.normal(0, 0.1, (rows, columns))


def binary(rows: int, columns: int, seed: int = 0) -> np.ndarray:
    random = np.random.default_rng(seed)
    return 1.0 * (random.random((rows, columns)) < random.uniform(0.05, 0.5, columns))


def with_blanks(rows: np.ndarray, share: float) -> np.ndarray:
    return np.where(np.random.default_rng(0).random(rows.shape) < share, np.nan, rows)


def orders(rows: int, seed: int = 0) -> Any:
    """A shop's export as a pandas frame, with ids, dates, text, dependencies and a product rule."""
    import pandas as pd

    random = np.random.default_rng(seed)
    buyer, item = random.integers(3000, size=rows), random.zipf(1.5, rows) % 40
    placed = np.sort(random.integers(180, size=rows))
    days = (np.datetime64("2024-01-01") + np.arange(190)).astype(str)
    price, count = (random.lognormal(3, 1, 40).round() + 0.99)[item], random.geometric(0.45, rows)

    def texts(values: Any, places: np.ndarray) -> Any:
        return pd.array(list(values), "str").take(places)

    countries = random.choice(["Portugal", "Germany", "France", "Canada", "New Zealand"], 3000)
    return pd.DataFrame(
        {
            "order_id": 100_000 + np.arange(rows),
            "placed": texts(days, placed),
            "shipped": texts(days, placed + random.integers(1, 8, rows)),
            "buyer": texts((f"C{one:05}" for one in range(3000)), buyer),
            "country": texts(countries, buyer),
            "item": texts((f"SKU-{one:03}" for one in range(40)), item),
            "count": count,
            "price": price,
            "total": (count * price).round(2),
            "email": texts((f"user{one}@example.com" for one in range(3000)), buyer),
            "zip": texts((f"{one:05}" for one in random.integers(1000, 99_999, 3000)), buyer),
        }
    )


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
