"""The default sweep on 100,000 and on 1,000,000 rows."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.processes import blobs_table, clusterboard, scratch
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    usages, facts = [], []
    for size in (100_000, 1_000_000):
        with scratch() as folder:
            blobs_table(size).to_parquet(folder / "data.parquet")
            usages.append(clusterboard(folder, "run", "data.parquet"))
            runs, board = (
                pd.read_csv(folder / f"results/data/{name}.csv") for name in ("runs", "leaderboard")
            )
        assert set(runs["status"]) == {"ok"}
        facts.append(f"{len(runs)} runs, {usages[-1].peak}, winner's ARI {board['ari'][0]:.2f}")
    small, large = (usage.seconds for usage in usages)
    remark = f"grows {large / small:.1f}×; {facts[1]}; at 100,000: {facts[0]}"
    yield Row("Default sweep, 1,000,000 × 10", large, "ours at 100,000", small, 1 / 12, remark)
