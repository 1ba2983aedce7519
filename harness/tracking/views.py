"""Saved views, so that MLflow's UI opens on the ranking. The browser tests guard the format."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.tracking import marks
from clusterboard.harness.tracking.encoding import param_key
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.marks import PLACE, TRIAL, WIDTH, code

BOARD, PLOTS, TRIALS = "board", "plots", "trials"
IMAGES = {"clusters": "pca.png", "silhouettes": "silhouette.png"}
_TAG = "mlflow.sharedViewState."
_OURS = re.compile(rf"{re.escape(_TAG)}({BOARD}|{PLOTS}|{TRIALS})(-.+)?")
_SHOWN = ("n_clusters", "silhouette", "coverage", "ari", "davies_bouldin", "fit_seconds")
_RUN_NAME = "attributes.`Run Name`"
_WIDTHS = {_RUN_NAME: 340, f"tags.`{marks.CANNOT_WIN}`": 380, "params.`dataset`": 180}
_GREYED = "Grey trials cannot win; the table view says why"
_APART = 3
"""Up to this many datasets each get their own views of trials."""

_Chart = dict[str, Any]


@dataclass(frozen=True)
class View:
    """`state` is in MLflow's own form."""

    key: str
    title: str
    state: dict[str, Any]


def runs_link(experiment_id: str, view: str | None = BOARD, charts: bool = False) -> str:
    """The part of an address that follows the server's. MLflow would start on its GenAI page."""
    link = f"#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    return link + f"&viewStateShareKey={view}" * bool(view) + "&compareRunsMode=CHART" * charts


def run_link(experiment_id: str, run_id: str, file: str = "") -> str:
    page = f"#/experiments/{experiment_id}/runs/{run_id}{file and '/artifacts/'}{file}"
    return f"{page}?workflowType=machine_learning"


def dataset_view(kind: str, dataset: str, standings: Standings) -> str:
    """The key of a dataset's `BOARD` or `PLOTS`."""
    return kind if len(standings.datasets) == 1 else f"{kind}-{code(dataset)}"


def views(standings: Standings) -> list[View]:
    """The first opens on the leaderboard or, with several datasets, on each one's winner."""
    several, found = len(standings.datasets) > 1, []
    first_ten = "0" * (WIDTH - 1) + "_"
    if several:
        firsts = standings.board.drop_duplicates("dataset")
        board = _board(standings, firsts, "_" * WIDTH + "0" * WIDTH)
        found.append(View(BOARD, "Each dataset's winner", board))
        found.append(
            View(PLOTS, "Plots of the winners (as charts)", _plots(first_ten + "0" * WIDTH))
        )
    for at, (dataset, entries) in enumerate(standings.board.groupby("dataset", sort=False)):
        of, start = f" of {dataset}" * several, f"{at:0{WIDTH}}"
        board_key, plots_key = (dataset_view(kind, dataset, standings) for kind in (BOARD, PLOTS))
        found.append(View(board_key, f"Leaderboard{of}", _board(standings, entries, f"{start}%")))
        found.append(View(plots_key, f"Plots{of} (as charts)", _plots(start + first_ten)))
    return [*found, *_trials(standings)]


def save_views(experiment: Experiment, wanted: Sequence[View]) -> None:
    """Write those that changed, and remove ours that no longer apply. Users' own views stay."""
    tags = {_TAG + view.key: _saved(view, experiment) for view in wanted}
    changed = [tag for tag in tags.items() if tag not in experiment.tags.items()]
    experiment.side_by_side(partial(experiment.tag, *tag) for tag in changed)
    unused = _saved(View("", "(no longer used)", wanted[0].state), experiment)
    for key in [key for key in experiment.tags if _OURS.fullmatch(key) and key not in tags]:
        if experiment.tags[key] != unused:
            experiment.untag(key, otherwise=unused)


def _saved(view: View, experiment: Experiment) -> str:
    # The UI's menu lists the newest first.
    kind, _, part = view.key.partition("-")
    age = [BOARD, PLOTS, TRIALS, ""].index(kind) + 4 * (bool(part) or not kind)
    created = max((experiment.info.creation_time or 0) - age, 0)
    return json.dumps({"name": view.title, "createdAt": created, "state": json.dumps(view.state)})


def _board(standings: Standings, entries: pd.DataFrame, places: str) -> dict[str, Any]:
    objective = standings.summary.rules.objectives[0]
    metrics = _metrics(entries[entries["eligible"]], objective)
    several = entries["dataset"].nunique() > 1
    params = ["algorithm", *(["scaler"] if entries["scaler"].nunique() > 1 else [])]
    columns = ["params.`dataset`" if several else f"tags.`{marks.RANK}`"]
    columns += [f"tags.`{marks.SEED_MEAN}`"] * bool((entries["seeds"] > 1).any())
    columns += [f"tags.`{marks.CANNOT_WIN}`"] * (not entries["eligible"].all())
    columns += _columns("metrics", metrics[:2])
    columns += [f"tags.`{marks.TIED_WITH}`"] * bool(entries["tied_with"].notna().any())
    columns += _columns("metrics", metrics[2:]) + _columns("params", params)
    bars = [{"type": "BAR", "metricKey": name} for name in metrics[:1] + metrics[2:3]]
    parallel = _parallel(["dataset"] * several + params, metrics)
    sections = {"Scores": bars, "Overview": [parallel]}
    return _state(PLACE, places, True, columns, sections)


def _plots(places: str) -> dict[str, Any]:
    """MLflow's grid holds ten plots, and shows the table's last row first."""
    grids = [{"type": "IMAGE", "imageKeys": [key], "step": 0} for key in IMAGES]
    sections = {"Plots": [grid | {"showRunParams": False} for grid in grids]}
    return _state(PLACE, places, False, [f"tags.`{marks.RANK}`"], sections)


def _trials(standings: Standings) -> Iterator[View]:
    """One for each scaler, since a parameter such as eps has another range under each."""
    objective, runs = standings.summary.rules.objectives[0], standings.runs
    apart = 1 < len(standings.datasets) <= _APART
    searches = runs[runs["trial"].notna()].groupby(["algorithm", "scaler", *["dataset"] * apart])
    for (algorithm, scaler, *dataset), own in searches:
        params = pd.DataFrame(map(json.loads, own["params"]))
        varied = [param_key(name) for name in params if params[name].map(str).nunique() > 1]
        scored = own[own[objective].notna()]
        if scored.empty or not varied:
            continue
        scatters = [
            {
                "type": "SCATTER",
                "xaxis": {"key": name, "type": "PARAM"},
                "yaxis": {"key": objective, "type": "METRIC"},
            }
            for name in varied
        ]
        mixed = ["dataset"] * (own["dataset"].nunique() > 1)
        always = [param_key(name) for name in params if params[name].notna().all()]
        metrics = _metrics(scored, objective)
        parallel = _parallel(mixed + [name for name in varied if name in always], metrics)
        columns = _columns("params", mixed + varied) + _columns("metrics", metrics[:2])
        columns += [f"tags.`{marks.CANNOT_WIN}`", *_columns("metrics", metrics[2:])]
        search = code(algorithm, scaler) + "".join(map(code, dataset))
        yield View(
            f"{TRIALS}-{search}",
            f"Trials of {algorithm} ({', '.join([scaler, *dataset])})",
            _state(TRIAL, f"{search}%", False, columns, {_GREYED: [*scatters, parallel]}),
        )


def _metrics(runs: pd.DataFrame, objective: str) -> list[str]:
    """Only those that every run has: parallel coordinates draw nothing otherwise."""
    shown = [name for name in _SHOWN if name in runs and runs[name].notna().all()]
    return list(dict.fromkeys([objective, *shown]))


def _columns(kind: str, names: Sequence[str]) -> list[str]:
    return [f"{kind}.`{name}`" for name in names]


def _parallel(params: list[str], metrics: list[str]) -> _Chart:
    return {
        "type": "PARALLEL",
        "selectedParams": params,
        "selectedMetrics": metrics[:3][::-1],  # The last axis colours the lines.
        "showAllRuns": True,
    }


def _state(
    tag: str, pattern: str, ascending: bool, columns: list[str], sections: dict[str, list[_Chart]]
) -> dict[str, Any]:
    """The runs whose tag is like the pattern, in its order, as a table and in charts."""
    own = {"deleted": False, "isGenerated": False}
    return {
        "searchFilter": f"tags.`{tag}` LIKE '{pattern}'",
        "orderByKey": f"tags.`{tag}`",
        "orderByAsc": ascending,
        "runsHiddenMode": "SHOW_ALL" if tag == TRIAL else "FIRST_10_RUNS",
        "selectedColumns": columns,
        "columnOrder": [_RUN_NAME, *columns, "runDateAndNestInfo", "duration"],
        "columnWidths": _WIDTHS,
        "isAccordionReordered": True,
        "compareRunCharts": [
            chart | own | {"uuid": f"{title}-{number}", "metricSectionId": title}
            for title, charts in sections.items()
            for number, chart in enumerate(charts)
        ],
        "compareRunSections": [
            {"uuid": title, "name": title, "display": True, "isReordered": True, **own}
            | {"columns": min(len(charts), 2), "cardHeight": 1200 if title == "Plots" else 420}
            for title, charts in sections.items()
        ],
    }
