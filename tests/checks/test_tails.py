"""The limits of many columns at once are those that a plain loop finds for each."""

import math
from collections import Counter

import numpy as np

from oddrows.checks.tails import limits, limits_of_each
from oddrows.rules.counts import lead


def least_edge(values, centre, above, outer):
    outer = min(outer, (len(values) - 1) // 4)
    if width := values[-1 - outer] - values[outer]:
        return width / 2
    if lead(len(above), 0) > 1 and len(above) >= 0.0025 * len(values):
        return above[(len(above) - 1) // 2]
    return abs(centre) / 4 if centre % 1 else max(abs(centre) / 4, 1)


def plain_high(values, scale_up):
    count, centre = len(values), values[len(values) // 2]
    outer = max(math.ceil(0.03 * count), min(3, count // 5))
    above = [value - centre for value in values[::-1] if value > centre]
    floor = least_edge(values, centre, above, outer)
    is_last = len(above) < outer and values[outer] < centre
    logs = [math.log(max(one, floor)) for one in above + [floor] * (40 if is_last else 1)]
    counts, repeats = Counter(above), math.ceil(0.005 * max(count, 1000))
    for past in range(min(outer, len(above)) + 1):
        if past and counts[above[past - 1]] >= repeats:
            break
        tail = logs[past : past + 41]
        spacing = (sum(one - tail[-1] for one in tail) + 1) / (len(tail) + 1)
        ratio = 2 * math.sqrt(max(100 / count, 1))
        needed = max(math.log(ratio), 5 * spacing / math.sqrt(max(past, 1)))
        if not past or logs[past - 1] - logs[past] > needed:
            limit = logs[past] + needed + spacing * math.log(scale_up)
    return centre + math.exp(limit)


def columns(count):
    random = np.random.default_rng(0)
    for _ in range(count):
        size = int(np.exp(random.uniform(1, 8)))
        values = random.choice(
            [
                random.normal(5, 1, size),
                random.standard_cauchy(size).round(),
                random.poisson(random.uniform(0, 3), size),
                random.random(size) < 0.8,
                (random.random(size) < random.random() ** 4) * random.lognormal(size=size) + 0.5,
            ]
        )
        wrong = random.integers(size // 20 + 2)
        values[:wrong] = random.choice([1000, -50, 9]) + random.integers(2) * np.arange(wrong)
        yield np.sort(values)


def test_they_are_those_of_a_plain_loop():
    some = list(columns(1200))
    wanted = [[-plain_high((-one[::-1]).tolist(), 3), plain_high(one.tolist(), 3)] for one in some]
    np.testing.assert_allclose(limits_of_each(some, 3), wanted, rtol=1e-9, atol=1e-9)


def test_they_do_not_depend_on_the_other_columns():
    some = list(columns(300))
    assert limits_of_each(some, 3) == [list(limits(one, 3)) for one in some]
