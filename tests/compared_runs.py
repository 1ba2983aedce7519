"""Made-up runs, and their comparison."""

import numpy as np
import pandas as pd

from clusterboard.harness.compare.comparison import compare
from clusterboard.harness.config.settings import Scoring

ENTRY = ["experiment", "dataset", "scaler", "algorithm"]
MEASURES = Scoring(None).measures()
DEFAULTS = {
    "experiment": "one",
    "scaler": "standard",
    "seed": 0,
    "params": "{}",
    "status": "ok",
    "eligible": True,
    "track": "label-free",
    "footing": "f",
    "fit_seconds": 1.0,
    "score": 0.5,
}


def run(dataset, algorithm, ari, **others):
    return DEFAULTS | {"dataset": dataset, "algorithm": algorithm, "ari": ari} | others


def failure(dataset, algorithm, status="failed", **others):
    blank = {"score": np.nan, "fit_seconds": np.nan, "eligible": False}
    return run(dataset, algorithm, np.nan, status=status, **blank, **others)


def compared(rows, by=None):
    runs = pd.DataFrame(rows)
    best = runs[runs["eligible"]].groupby([*ENTRY, "seed"])["score"].idxmax()
    runs["chosen"] = runs.index.isin(best)
    scores = runs[runs["chosen"]].groupby(ENTRY, as_index=False)["score"].mean()
    board = runs.drop_duplicates(ENTRY).drop(columns="score").merge(scores, how="left")
    board["rank"] = board.groupby(["experiment", "dataset"])["score"].rank("first", ascending=False)
    return compare(runs, board, by, MEASURES)


def ladder(datasets, names=("a", "b", "c")):
    return [
        run(f"d{at}", name, 0.9 - step * (0.1 + at / 100), score=0.5 + step / 10)
        for at in range(datasets)
        for step, name in enumerate(names)
    ]
