"""How well the label-free winner matches the labels: python -m benchmarks.selection SUITE_FOLDER

Every dataset goes through the real pipeline at default settings. Labels only judge the outcome.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from clusterboard.harness.config.resolve import Request, resolve
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.sweep import sweep_in_memory
from clusterboard.harness.workers import open_executor
from clusterboard.metrics.catalogue import METRICS

MAX_ROWS = 10_000
INDICES = (
    "disco",
    "neighbour_agreement",
    "pearson_gamma",
    "dunn",
    "silhouette",
    "calinski_harabasz",
    "davies_bouldin",
)
LEAST_ARI = {"wdbc": 0.65, "wine": 0.85}
CLUSTERS = {"income_age": 2, "silhouette_scan": 4, "profiling": 3}

Check = tuple[str, float, str, bool]
"""What was measured, its value, the target, and whether it is met."""


def picks(runs: pd.DataFrame, leaderboard: pd.DataFrame) -> pd.DataFrame:
    """For each dataset, the ARI of the eligible run that each way of choosing picks, or else 0."""
    eligible = runs[runs["eligible"]]
    by_dataset = eligible.groupby("dataset")["ari"]
    columns = {"winner": _winners(leaderboard)["ari"]}
    for name in INDICES:
        merit = (METRICS[name].direction * eligible[name]).dropna()
        best = merit.groupby(eligible["dataset"]).idxmax()
        columns[name] = eligible.loc[best].set_index("dataset")["ari"]
    columns |= {"a random run": by_dataset.mean(), "best in the pool": by_dataset.max()}
    return pd.DataFrame(columns).reindex(runs["dataset"].unique()).fillna(0.0)


def means(picked: pd.DataFrame) -> pd.DataFrame:
    """A row for each way of choosing; a column for all datasets and one for each battery."""
    batteries = picked.groupby(picked.index.str.split("/").str[0]).mean()
    return pd.concat([picked.mean().rename("all"), batteries.T], axis=1)


def checks(table: pd.DataFrame, built_in: pd.DataFrame) -> list[Check]:
    """The targets, given the table of means and the built-in datasets' winners."""
    floors = [
        ("mean ARI of the winner", table["all"]["winner"], 0.76),
        ("mean ARI of the best in the pool", table["all"]["best in the pool"], 0.88),
        *(
            [("mean ARI of the winner, uci", table["uci"]["winner"], 0.38)]
            if "uci" in table
            else []
        ),
        *((f"ARI on {name}", built_in["ari"][name], least) for name, least in LEAST_ARI.items()),
    ]
    counts = built_in["n_clusters"]
    return [(what, value, f">= {least}", value >= least) for what, value, least in floors] + [
        (f"clusters in {name}", counts[name], f"= {k}", counts[name] == k)
        for name, k in CLUSTERS.items()
    ]


def _winners(leaderboard: pd.DataFrame) -> pd.DataFrame:
    return leaderboard[leaderboard["rank"] == 1].set_index("dataset")


def _sweep(data: Sequence[Path], overrides: Sequence[str]) -> Standings:
    settings = resolve(Request(data, ["trust=false", *overrides]))
    with closing(open_executor(settings)) as executor:
        return sweep_in_memory(settings, executor)


def measure(suite: Path, overrides: Sequence[str]) -> bool:
    """Sweep, and print the tables. Returns whether all targets are met."""
    swept = _sweep([suite], [f"suite.max_rows={MAX_ROWS}", *overrides])
    built_in = _sweep([], [f"dataset={','.join([*LEAST_ARI, *CLUSTERS])}", *overrides])

    picked = picks(swept.runs, swept.board)
    winners = _winners(swept.board)[["scaler", "algorithm", "n_clusters", "score"]]
    table = means(picked)
    results = checks(table, _winners(built_in.board))
    print(winners.join(picked[["winner", "best in the pool"]], how="right").round(3).to_string())
    print(f"\nMean ARI on {len(picked)} datasets, {len(swept.runs):,} runs")
    print(table.round(3).to_string(), end="\n\n")
    for what, value, target, met in results:
        print(f"{what:<36}{value:>7.3g}  {target:<9}{'met' if met else 'MISSED'}")
    return all(met for *_, met in results)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.selection", description=__doc__)
    parser.add_argument("suite", type=Path, help="a folder of batteries with reference labels")
    parser.add_argument("overrides", nargs="*", help="for example suite.include=[uci]")
    args = parser.parse_intermixed_args()
    return 0 if measure(args.suite, args.overrides) else 1


if __name__ == "__main__":
    sys.exit(main())
