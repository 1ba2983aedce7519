"""The rows of a leaderboard that figures and the report single out."""

import pandas as pd

from clusterboard.harness.figures.captions import parameters
from clusterboard.harness.findings import Findings
from clusterboard.metrics.catalogue import METRICS


def direction(metric: str) -> int:
    """1 if higher is better and -1 if lower is; 0 if neither, or for a user's own metric."""
    return METRICS[metric].direction if metric in METRICS else 0


def arrow(metric: str) -> str:
    """Points to a metric's better values."""
    return {1: "↑", -1: "↓", 0: ""}[direction(metric)]


def fitted_entries(findings: Findings) -> pd.DataFrame:
    """The entries that have a partition, in the leaderboard's order."""
    board = findings.leaderboard
    return board[board["run_id"].isin(list(findings.fits))]


def winner(findings: Findings) -> pd.Series | None:
    """The first entry, unless nothing is eligible."""
    board = findings.leaderboard
    return board.iloc[0] if len(board) and pd.notna(board["rank"].iloc[0]) else None


def leaders(findings: Findings) -> list[pd.Series]:
    """Each algorithm's first entry."""
    return [row for _, row in fitted_entries(findings).drop_duplicates("algorithm").iterrows()]


def siblings(findings: Findings, entry: pd.Series) -> pd.DataFrame:
    """The finished runs from which an entry's run was chosen."""
    runs = findings.runs
    same = runs["status"] == "ok"
    for column in ("algorithm", "scaler", "seed"):
        if pd.notna(entry[column]):
            same &= runs[column] == entry[column]
    return runs[same]


def scan(findings: Findings, entry: pd.Series, parameter: str) -> pd.DataFrame:
    """An entry's best-scoring sibling at each numeric value of a parameter, indexed by value."""
    runs = siblings(findings, entry).sort_values("score", ascending=False, kind="stable")
    values = [parameters(run).get(parameter) for run in runs[["params"]].to_dict("records")]
    runs = runs.set_axis(pd.to_numeric(values, errors="coerce"))
    return runs[runs.index.notna() & ~runs.index.duplicated()].sort_index()
