"""What a reader must know before relying on a ranking, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence

import pandas as pd

from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import Summary
from clusterboard.harness.output.wording import counted
from clusterboard.harness.records import TRACKS

LABELS_HELPED = {
    TRACKS[1]: "The number of clusters was read from the labels, so this is not label-free.",
    TRACKS[2]: "This ranking used the labels: it is an upper bound, not a label-free result.",
}
_REDUCED = {
    "fitted_rows": "Fitted on a sample of rows, with the others assigned",
    "fitted_components": "Fitted on leading principal components, since the table is wide",
}
_UNFINISHED = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}


def caveats(standings: Standings, datasets: Sequence[str]) -> list[str]:
    """Those that hold of these datasets' runs, in words."""
    runs, board = (t[t["dataset"].isin(datasets)] for t in (standings.runs, standings.board))
    found = [*_of_the_ranking(board), *_of_the_answers(standings, datasets), *_of_the_runs(runs)]
    return [*_of_the_sweep(standings.summary), *found]


def labels_helped(board: pd.DataFrame) -> list[str]:
    """The caveats that must go with a ranking in any format."""
    return [text for track, text in LABELS_HELPED.items() if (board["track"] == track).any()]


def _of_the_sweep(summary: Summary) -> Iterator[str]:
    if summary.unreadable:
        yield f"Unreadable, and left out: {counted(len(summary.unreadable), 'file')}."
    if summary.unfinished:
        yield f"The time budget cut {summary.unfinished:,} of the searches short."


def _of_the_ranking(board: pd.DataFrame) -> Iterator[str]:
    yield from labels_helped(board)
    if (board["seeds"] > 1).any():
        yield "Metrics are means over the seeds; params and clusters are the first seed's."
    if "estimated" in board and (board["estimated"] == 1).any():
        yield "The silhouette and other costly indices are estimates from a sample of the rows."


def _of_the_answers(standings: Standings, datasets: Sequence[str]) -> Iterator[str]:
    for dataset in datasets:
        answer, trust = standings.answer(dataset), standings.summary.verdicts[dataset].trust
        if answer is None:
            continue
        where = f" of {dataset}" if len(datasets) > 1 else ""
        feature = trust.get("entries", {}).get(answer.run_id, {}).get("deciding_feature")
        if feature and trust.get("evidence") != "none":
            # A category's level may be a rare one.
            yield f"One column alone decides the clusters{where}: {feature.partition('=')[0]}."
        if answer.outcome.metrics.get("collapsed_centres"):
            yield f"Some fuzzy centres{where} merged, leaving fewer clusters than k."


def _of_the_runs(runs: pd.DataFrame) -> Iterator[str]:
    for metric, words in _REDUCED.items():
        if metric in runs and len(reduced := runs.dropna(subset=metric)):
            most = reduced.groupby("algorithm", sort=False)[metric].max()
            sizes = (f"{name} on {size:,.0f}" for name, size in most.items())
            yield f"{words}: {', '.join(sizes)}."
    for status, words in _UNFINISHED.items():
        if len(own := runs[runs["status"] == status]):
            first = own.iloc[0]
            share = f"{len(own):,} of {counted(len(runs), 'run')}"
            yield f"{share} {words}, such as {first['algorithm']}: {first['reason']}"
