"""The tags that show a ranking in MLflow's UI. They are derived, and never read back into one.

The UI sorts by a single key, and sorts tags as text. So `PLACE` and `TRIAL` are made of fields of
fixed width: a view selects its runs by the first fields, and is ordered by the rest. No user's
text gets into a query.
"""

import struct
from collections.abc import Mapping

import pandas as pd

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.leaderboard.eligibility import objection, rounded
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.records import Outcome, RunSpec

BEST, WINNER, PICKED, ELIGIBLE, CANNOT_WIN = "best", "winner", "picked", "eligible", "cannot_win"
RANK, TIED_WITH, SEED_MEAN = "rank", "tied_with", "seed_mean"
PLACE = "clusterboard.place"
"""The dataset's position, and the row's within its leaderboard: `WIDTH` digits each, from 0."""
TRIAL = "clusterboard.trial"
"""Codes of the algorithm with its scaler and of the dataset; then the better, the higher."""
WIDTH = 5
_COLOUR, _GREY = "mlflow.runColor", "#d0d4d9"

OFF = {
    **dict.fromkeys((BEST, WINNER, PICKED), "false"),
    **dict.fromkeys((RANK, TIED_WITH, SEED_MEAN, PLACE, TRIAL), ""),
}
"""What an absent tag means. A tag is reset, not removed, which would take a request for each."""


def code(*names: str) -> str:
    """Stands for names in a key or a query."""
    return digest(*names)[:8]


def run_marks(spec: RunSpec, outcome: Outcome, rules: Rules) -> dict[str, str]:
    """Those that depend on no other run, and so can be written with the run itself."""
    why = objection(outcome, rules.limits, rules.objectives)
    eligible = outcome.status == "ok" and not why
    marks = {
        ELIGIBLE: str(eligible).lower(),
        CANNOT_WIN: why[:500],
        _COLOUR: "" if eligible else _GREY,
    }
    if spec.trial is not None:
        objective = rules.objectives[0]
        direction = rules.measures[objective].direction
        merit = direction * outcome.metrics.get(objective, -direction * float("inf"))
        search = code(spec.algorithm, spec.scaler) + code(spec.dataset)
        marks[TRIAL] = f"{search}{eligible:d}{_sortable(rounded(merit))}"
    return marks


def ranking_marks(standings: Standings) -> dict[str, dict[str, str]]:
    """By `run_id`, every mark of the runs that were ranked."""
    rules = standings.summary.rules
    marks = {
        run_id: OFF | run_marks(record.spec, record.outcome, rules)
        for run_id, record in standings.records.items()
    }
    for run_id in standings.runs.loc[standings.runs["chosen"], "run_id"]:
        marks[run_id][BEST] = "true"
        if marks[run_id][TRIAL]:  # One more digit puts it above the trials that tie with it.
            marks[run_id][TRIAL] += "1"
    for at, (dataset, board) in enumerate(standings.board.groupby("dataset", sort=False)):
        for row, entry in enumerate(board.to_dict("records")):
            marks[entry["run_id"]] |= {
                PLACE: f"{at:0{WIDTH}}{row:0{WIDTH}}",
                RANK: _whole(entry["rank"]),
                TIED_WITH: _whole(entry["tied_with"]),
                WINNER: str(entry["rank"] == 1).lower(),
                SEED_MEAN: f"{entry[rules.objectives[0]]:.4f}" * (entry["seeds"] > 1),
            }
        if standings.picked(dataset) and (pick := standings.answer(dataset)):
            marks[pick.run_id][PICKED] = "true"
    return marks


def changes(wanted: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    """The tags that have to be written. A colour that the user chose stays."""
    found = {key: v for key, v in wanted.items() if v != stored.get(key, OFF.get(key, ""))}
    if stored.get(_COLOUR, "") not in ("", _GREY):
        found.pop(_COLOUR, None)
    return found


def _whole(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.0f}"


def _sortable(value: float) -> str:
    """Twenty digits, whose order as text is that of the numbers."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", value + 0.0))
    return f"{bits ^ (2**64 - 1 if value < 0 else 2**63):020}"
