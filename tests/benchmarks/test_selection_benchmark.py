import pandas as pd
import pytest

from benchmarks.selection import INDICES, checks, means, picks


def test_picks_means_and_checks():
    runs = pd.DataFrame(
        {
            "dataset": ["uci/a"] * 3 + ["sipu/b"],
            "eligible": [True, True, False, False],
            "ari": [0.2, 0.8, 1.0, 1.0],
            **{name: [1.0, 2.0, 3.0, 1.0] for name in INDICES},
        }
    )
    table = means(picks(runs, runs.assign(rank=[2, 1, None, None])))
    rows = ["winner", "silhouette", "davies_bouldin", "a random run", "best in the pool"]
    assert list(table["uci"][rows]) == pytest.approx([0.8, 0.8, 0.2, 0.5, 0.8])
    assert (table["sipu"]["winner"], table["all"]["winner"]) == (0, 0.4)

    built_in = pd.DataFrame(
        {"ari": [0.7, 0.8, 1, 1, 1], "n_clusters": [2, 3, 2, 5, 3]},
        index=["wdbc", "wine", "income_age", "silhouette_scan", "profiling"],
    )
    met = [check[-1] for check in checks(table, built_in)]
    assert met == [False, False, True, True, False, True, False, True]
