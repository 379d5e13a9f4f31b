"""Made-up columns of every type. Each maker takes a random generator and a number of rows."""

from datetime import time
from decimal import Decimal

import numpy as np
import pandas as pd

WORDS = ["Germany", "Denmark", "Portugal", "New Zealand", "Köln", "東京", "Yes", "No", "GET", "A"]
DATE_SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y%m%d"]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def measurement(random, count):
    size = pick(random, [1, 1, 1, 100, 1e-9, 1e12, 1e200])
    return random.normal(pick(random, [0, 20]), 1, count).round(random.integers(4)) * size


def heavy_tail(random, count):
    return random.lognormal(0, 3, count)


def counts(random, count):
    return random.poisson(pick(random, [0.05, 1, 30]), count).astype(pick(random, ["i8", "u1"]))


def serial(random, count):
    return pick(random, [0, 1, 50_000, 2**60]) + np.arange(count)


def constant(random, count):
    return [pick(random, [0, 230.0, "same", True, None, "", "2024-01-01"])] * count


def wave(random, count):
    period = pick(random, [5, 30, 200])
    return (20 + 5 * np.sin(np.arange(count) / period) + random.normal(0, 0.1, count)).round(2)


def meter(random, count):
    return (pick(random, [1, -1]) * random.uniform(0, 3, count).cumsum()).round(1)


def angle(random, count):
    return (random.normal(3, 4, count).cumsum() % 360).round(1)


def truths(random, count):
    return random.random(count) < pick(random, [0.01, 0.5])


def decimals(random, count):
    return [Decimal(int(cents)) / 100 for cents in random.integers(10_000, size=count)]


def category(random, count):
    words = random.choice(WORDS[: random.integers(2, len(WORDS) + 1)], count)
    return pick(random, [words, pd.Categorical(words)])


def codes(random, count):
    form = pick(random, ["{:05}", "P-{}", "user{}@example.org", "{} kg", "{}%", "${}", "10.0.0.{}"])
    return list(map(form.format, random.integers(pick(random, [5, 40, 99_999]), size=count)))


def prose(random, count):
    return [" ".join(words) for words in random.choice(WORDS, (count, 3))]


def durations(random, count):
    return pd.to_timedelta(random.integers(pick(random, [0, -500]), 200_000, count), unit="s")


def times_of_day(random, count):
    return [time(*divmod(int(minute), 60)) for minute in random.integers(1440, size=count)]


def dates(random, count):
    days = random.integers(pick(random, [3, 400, 30_000]), size=count)
    return written(random, pd.Timestamp("1990-01-01") + pd.to_timedelta(days, unit="D"))


def written(random, moments):
    """As timestamps, with or without a zone, or as dates or text."""
    zoned = moments.tz_localize("UTC").tz_convert("Europe/Berlin")
    text = moments.strftime(pick(random, DATE_SPELLINGS))
    return pick(random, [moments, zoned, moments.date, text, moments.astype(str)])


READINGS = [wave, wave, meter, angle, measurement, counts]
MAKERS = [
    *(measurement, heavy_tail, counts, serial, constant, wave, meter, truths, decimals),
    *(category, codes, prose, durations, times_of_day, dates),
]
