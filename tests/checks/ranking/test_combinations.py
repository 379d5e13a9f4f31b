import numpy as np
import pandas as pd

import oddrows
from oddrows.checks.ranking.frequencies import Frequencies


def test_the_rarest_pair_of_a_crosstab_ranks_first_and_is_not_flagged():
    random = np.random.default_rng(0)
    kind = random.choice(["bird", "fish"], 2000)
    moves = np.where(random.random(2000) < 0.3, "rests", np.where(kind == "bird", "flies", "swims"))
    frame = pd.DataFrame({"kind": kind, "moves": moves, "zone": random.choice(list("abcd"), 2000)})
    frame.loc[7, ["kind", "moves"]] = "fish", "flies"
    table = pd.crosstab(frame.kind, frame.moves)
    result = oddrows.detect(frame)
    assert result.ranking(1).tolist() == [7]
    assert not result.is_outlier.any()
    assert oddrows.detect(frame, top=1).findings().why.tolist() == [
        f'moves is "flies", as in fewer than 5 of the {table.loc["fish"].sum():,} rows '
        'whose kind is "fish"'
    ]


def test_a_lone_column_ranks_by_its_counts():
    frame = pd.DataFrame({"x": np.repeat(["oak", "elm", "pine", "larch"], [500, 100, 20, 2])})
    scores = pd.Series(oddrows.detect(frame).scores).groupby(frame.x).mean()
    assert scores.sort_values().index.tolist() == frame.x.value_counts().index.tolist()


def test_frequencies_are_standardized_logarithms_of_counts():
    values = pd.Series(np.random.default_rng(0).geometric(0.2, 3000).astype(float))
    counts = values.value_counts()
    others = counts[counts < 5].mean()
    logs = -np.log(values.map(counts.where(counts >= 5, others)))
    asked = np.append(values, [0.5, np.nan])[:, None]
    found = Frequencies.fit([np.sort(values)]).beside(asked, asked)[:, 1]
    wanted = (np.append(logs, -np.log(others)) - logs.mean()) / (logs.std(ddof=0) + 0.1) / 2
    np.testing.assert_allclose(found, [*wanted, 0], atol=1e-12)
