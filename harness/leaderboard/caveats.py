"""What a reader must know before relying on a ranking, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping

import pandas as pd

from clusterboard.harness.leaderboard.summary import Trust
from clusterboard.harness.output.wording import counted
from clusterboard.harness.records import TRACKS

LABELS_HELPED = {
    TRACKS[1]: "The number of clusters was read from the labels, so this is not label-free.",
    TRACKS[2]: "This ranking used the labels: it is an upper bound, not a label-free result.",
}
_UNFINISHED = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}


def caveats(runs: pd.DataFrame, board: pd.DataFrame, trusts: Mapping[str, Trust]) -> list[str]:
    """Those that hold of these runs and their leaderboard, in words. `trusts` is by dataset."""
    return [*_of_the_ranking(board, trusts), *_of_the_runs(runs)]


def _of_the_ranking(board: pd.DataFrame, trusts: Mapping[str, Trust]) -> Iterator[str]:
    yield from (text for track, text in LABELS_HELPED.items() if (board["track"] == track).any())
    if (board["seeds"] > 1).any():
        yield "Metrics are means over the seeds; params and clusters are the first seed's."
    if "estimated" in board and (board["estimated"] == 1).any():
        yield "The silhouette and other costly indices are estimates from a sample of the rows."
    for dataset, run_id in board.loc[board["rank"] == 1, ["dataset", "run_id"]].to_numpy():
        if feature := trusts[dataset].get("entries", {}).get(run_id, {}).get("deciding_feature"):
            where = f" in {dataset}" if len(trusts) > 1 else ""
            yield f"One feature alone decides the winner's clusters{where}: {feature}."


def _of_the_runs(runs: pd.DataFrame) -> Iterator[str]:
    if "fitted_rows" in runs and len(sampled := runs.dropna(subset="fitted_rows")):
        most = sampled.groupby("algorithm", sort=False)["fitted_rows"].max()
        sizes = ", ".join(f"{name} {rows:,.0f}" for name, rows in most.items())
        yield f"Fitted on a sample, with the other rows assigned: {sizes}."
    if "collapsed_centres" in runs and (count := (runs["collapsed_centres"] > 0).sum()):
        yield f"Fuzzy runs whose centres merged, leaving fewer clusters than k: {count}."
    for status, words in _UNFINISHED.items():
        if len(own := runs[runs["status"] == status]):
            first = own.iloc[0]
            share = f"{len(own):,} of {counted(len(runs), 'run')}"
            yield f"{share} {words}, such as {first['algorithm']}: {first['reason']}"
