import json
from pathlib import Path

import numpy as np
import pandas as pd


def test_cluster_prints_and_writes_the_clusters(run):
    random = np.random.default_rng(0)
    truth = random.permutation([0] * 90 + [1] * 60)
    frame = pd.DataFrame(random.normal(size=(150, 2)) + 12 * truth[:, None], columns=["a", "b"])
    frame.assign(noise=random.random(150)).to_csv("in.csv", index=False)
    arguments = "cluster", "in.csv", "--clusters", 2, "--select-columns"
    found = json.loads(run(*arguments, "--json", "--labels", "labels.csv").stdout)
    assert found["chosen_columns"] == ["a", "b"]
    assert [one["rows"] for one in found["clusters"]] == [90, 60]
    assert (pd.read_csv(Path("labels.csv")).cluster == truth).all()
    assert "in the range-scaled columns a, b" in run(*arguments).stdout
    assert "cannot make 151 clusters" in run("cluster", "in.csv", "--clusters", 151).stderr
