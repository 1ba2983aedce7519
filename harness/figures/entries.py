"""The rows of a leaderboard that figures and the report single out."""

import pandas as pd

from clusterboard.harness.figures.captions import parameters
from clusterboard.harness.leaderboard.findings import Findings


def arrow(findings: Findings, metric: str) -> str:
    """Points to a metric's better values."""
    return {1: "↑", -1: "↓", 0: ""}[findings.rules.measures[metric].direction]


def fitted_entries(findings: Findings) -> pd.DataFrame:
    """The entries that have a partition, in the leaderboard's order."""
    board = findings.leaderboard
    return board[board["run_id"].isin(list(findings.fits))]


def answer(findings: Findings) -> pd.Series | None:
    """The user's pick or else the winner, unless there is neither."""
    runs = findings.runs[findings.runs["run_id"] == findings.answer]
    return runs.iloc[0] if len(runs) else None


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
    """One of an entry's siblings for each numeric value of a parameter, indexed by value.

    They share the entry's other discrete parameters, unless that leaves nothing to compare. At each
    value the entry's own run is preferred, then an eligible one, then the best score.
    """
    runs = siblings(findings, entry)
    runs = runs.assign(own=runs["run_id"] == entry["run_id"])
    runs = runs.sort_values(["own", "eligible", "score"], ascending=False, kind="stable")
    tried = [parameters(run) for run in runs[["params"]].to_dict("records")]
    runs = runs.set_axis(pd.to_numeric([run.get(parameter) for run in tried], errors="coerce"))
    held = [
        (name, value)
        for name, value in parameters(entry).items()
        if name != parameter and not isinstance(value, float)
    ]
    alike = runs.loc[[all(run.get(name) == value for name, value in held) for run in tried]]
    if alike.index.nunique() > 1:
        runs = alike
    return runs[runs.index.notna() & ~runs.index.duplicated()].sort_index()
