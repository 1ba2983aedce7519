import pandas as pd
import pytest

from benchmarks.selection import INDICES, missed, picks


def test_each_way_of_choosing_picks_among_the_eligible_runs():
    runs = pd.DataFrame(
        {
            "dataset": ["a"] * 3 + ["b"],
            "eligible": [True, True, False, False],
            "ari": [0.2, 0.8, 1.0, 1.0],
            "score": [0.9, 0.5, 1.0, 1.0],
            **{name: [1.0, 2.0, 3.0, 1.0] for name in INDICES},
        }
    )
    table = picks(runs, runs.assign(rank=[1, 2, None, None]))
    columns = ["winner", "score's distance from the ARI", "silhouette", "a random run"]
    assert list(table.loc["a", columns]) == pytest.approx([0.2, 0.7, 0.8, 0.5])
    assert list(table["best in the pool"]) == [0.8, 0]


def test_missed_targets_are_named():
    means = pd.DataFrame({"mixed": [0.4, 0.6]}, ["held out", "best in the pool"])
    assert missed(means) == ["mixed, held out: 0.400 < 0.42"]
