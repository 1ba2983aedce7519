"""How well the label-free winner matches the labels: python -m benchmarks.selection DATA

Every dataset goes through the real pipeline at default settings. Labels only judge the outcome.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score

from benchmarks.training import real
from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.config.settings import Settings
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.eligibility import breaches
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.sweep import sweep_in_memory
from clusterboard.harness.workers import open_executor
from clusterboard.metrics.catalogue import METRICS
from clusterboard.metrics.external import external_indices
from clusterboard.metrics.score.estimate import model, score_indices
from clusterboard.metrics.score.sketch import sketch

MAX_ROWS = 10_000
INDICES = ("disco", "neighbour_agreement", "silhouette", "calinski_harabasz")
NOTEBOOK_COUNTS = (*range(2, 11), 12, 15, 20, 30, 40)
TARGETS = {
    "numeric": {"held out": 0.58, "best in the pool": 0.70},
    "mixed": {"held out": 0.42, "best in the pool": 0.52},
    "embeddings": {"held out": 0.68, "best in the pool": 0.72},
    "suite": {"held out": 0.856, "best in the pool": 0.88},
}


def picks(runs: pd.DataFrame, leaderboard: pd.DataFrame) -> pd.DataFrame:
    """For each dataset, the ARI of the eligible run that each way of choosing picks, or else 0."""
    eligible = runs[runs["eligible"]]
    by_dataset = eligible.groupby("dataset")["ari"]
    winners = leaderboard[leaderboard["rank"] == 1].set_index("dataset")
    columns = {"winner": winners["ari"], "winner's score": winners["score"]}
    columns["score's distance from the ARI"] = (winners["score"] - winners["ari"]).abs()
    for name in INDICES:
        merit = (METRICS[name].direction * eligible[name]).dropna()
        best = merit.groupby(eligible["dataset"]).idxmax()
        columns[name] = eligible.loc[best].set_index("dataset")["ari"]
    columns |= {"a random run": by_dataset.mean(), "best in the pool": by_dataset.max()}
    return pd.DataFrame(columns).reindex(runs["dataset"].unique()).fillna(0.0)


def missed(means: pd.DataFrame) -> list[str]:
    """The targets that a table of means, with a column for each collection, falls short of."""
    return [
        f"{collection}, {row}: {means[collection][row]:.3f} < {least}"
        for collection in means
        for row, least in TARGETS[collection].items()
        if means[collection][row] < least
    ]


def held_out(swept: Standings, bench: Workbench, fold: int) -> float:
    """The ARI of the winner under the networks that saw nothing of this table's origin."""
    outline, judges = sketch(bench.scoring_space), model().without(fold)
    runs = swept.runs[(swept.runs["dataset"] == bench.dataset.name) & swept.runs["score"].notna()]
    found = [(-1.0, 0.0)]
    for run_id in runs.drop_duplicates("partition")["run_id"]:
        score = float(score_indices(outline, swept.fit(run_id).labels, judges)["score"])
        metrics = {**swept.records[run_id].outcome.metrics, "score": score}
        if not breaches(metrics, swept.summary.rules.limits):
            found.append((score, metrics["ari"]))
    return max(found, key=lambda pair: pair[0])[1]


def notebook(bench: Workbench) -> float:
    """The ARI of scikit-learn's k-means in the scoring space, at the k of the best silhouette."""
    X = bench.scoring_space.X
    rows = sample_rows(len(X), 2000)
    distances = pairwise_distances(X[rows])

    def silhouette(labels: Ints) -> float:
        return float(silhouette_score(distances, labels[rows], metric="precomputed"))

    counts = [k for k in NOTEBOOK_COUNTS if k <= len(X) // 5]
    best = max((KMeans(k, random_state=0).fit_predict(X) for k in counts), key=silhouette)
    return float(external_indices(best.astype(np.int64), list(bench.dataset.references))["ari"])


def _sweep(settings: Settings) -> Standings:
    with closing(open_executor(settings)) as executor:
        return sweep_in_memory(settings, executor)


def measure(data: Path, collection: str, overrides: Sequence[str]) -> pd.Series:
    """Sweep one collection and print each dataset's winner. Returns the means."""
    folder = data / "suite" if collection == "suite" else data / "tables" / collection
    settings = resolve(Request([folder], ["trust=false", f"suite.max_rows={MAX_ROWS}", *overrides]))
    swept, folds = _sweep(settings), real.folds(data / "tables")
    picked = picks(swept.runs, swept.board)
    picked.insert(0, "held out", picked["winner"])
    for name in swept.datasets:
        bench = Workbench(swept.table(name), settings.scoring)
        picked.loc[name, "notebook"] = notebook(bench)
        if (origin := real.origin(Path(name).name)) in folds:
            picked.loc[name, "held out"] = held_out(swept, bench, folds[origin])
    winners = swept.board[swept.board["rank"] == 1].set_index("dataset")
    shown = picked[["winner's score", "winner", "held out", "notebook", "best in the pool"]]
    table = winners[["scaler", "algorithm", "n_clusters"]].join(shown, how="right")
    print(f"{collection}: {len(swept.runs):,} runs\n{table.round(3).to_string()}\n", flush=True)
    return picked.mean()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.selection", description=__doc__)
    parser.add_argument("data", type=Path, help="holds suite/ and tables/")
    parser.add_argument("overrides", nargs="*", help="for example workers=1")
    parser.add_argument("--only", action="append", choices=TARGETS, help="one collection")
    args = parser.parse_intermixed_args()
    means = pd.DataFrame({c: measure(args.data, c, args.overrides) for c in args.only or TARGETS})
    print(f"Means over the datasets\n{means.round(3).to_string()}")
    for target in missed(means):
        print(f"MISSED {target}")
    return int(bool(missed(means)))


if __name__ == "__main__":
    sys.exit(main())
