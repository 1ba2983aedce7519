"""The report's tables of runs, as plain values for the templates."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from clusterboard.harness.leaderboard.relations import relation
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.wording import metric_name
from clusterboard.harness.records import PLOT_FILES
from clusterboard.metrics import catalogue

_FORMS = {"n_clusters": "number", "coverage": "percent"}
_SHOWN: tuple[str, ...] = ("n_clusters", "coverage", "score", *catalogue.SCORE_PARTS)
_SHOWN += ("davies_bouldin", "ari", "fit_seconds")
_STATUSES = ("failed", "timeout", "skipped")


@dataclass(frozen=True)
class Column:
    """A numeric column of the leaderboard."""

    name: str
    title: str
    about: str
    direction: int
    """1 if more is better, -1 if less is, else 0."""
    form: str
    """The template filter that writes its values."""


def metric_columns(standings: Standings, dataset: str) -> list[Column]:
    """The objectives, the parts of the score and the usual indices, where any entry has them."""
    board, rules = standings.board[standings.board["dataset"] == dataset], standings.summary.rules
    about = {name: metric.about for name, metric in catalogue.METRICS.items()}
    return [
        Column(
            name,
            metric_name(name).removeprefix("n_").replace("_", " "),
            about.get(name, "A metric of your own"),
            rules.measures[name].direction,
            _FORMS.get(name, "index"),
        )
        for name in dict.fromkeys([*rules.objectives, *_SHOWN])
        if name in board and board[name].notna().any()
    ]


def entries(standings: Standings, dataset: str, brief: bool) -> list[dict[str, Any]]:
    """The leaderboard's rows. Unless `brief`, a finished one has `plots` and a `relation`."""
    rows: list[dict[str, Any]]
    rows = standings.board[standings.board["dataset"] == dataset].to_dict("records")
    answer = None if brief else standings.answer(dataset)
    base = None if answer is None else standings.fit(answer.run_id).labels
    for row in (row for row in rows if row["status"] == "ok" and not brief):
        run_id = row["run_id"]
        row["plots"] = [standings.ledger.file(run_id, plot) for plot in PLOT_FILES]
        if base is not None:
            row["relation"] = relation(base, standings.fit(run_id).labels)
    return rows


def budgets(every: pd.DataFrame) -> list[dict[str, Any]]:
    """For each algorithm, how many runs it had and how they ended."""
    return [
        {
            "algorithm": algorithm,
            "runs": len(runs),
            "eligible": int(runs["eligible"].sum()),
            "seconds": runs["fit_seconds"].sum(),
            "reason": next(iter(runs["reason"].replace("", None).mode()), ""),
        }
        | {status: int((runs["status"] == status).sum()) for status in _STATUSES}
        for algorithm, runs in every.groupby("algorithm")
    ]
