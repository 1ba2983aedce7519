"""Saved views, so that MLflow's UI opens on the comparison. The browser tests guard the format."""

import json
from typing import Any
from urllib.parse import quote

import pandas as pd

from clusterboard.harness.summary import Rules
from clusterboard.harness.tracking.encoding import BEST
from clusterboard.harness.tracking.experiment import Experiment

BOARD = "board"
_SHOWN = ("n_clusters", "coverage", "silhouette", "davies_bouldin", "ari", "fit_seconds")


def view_link(server: str, experiment_id: str, view: str = BOARD, charts: bool = False) -> str:
    """The address of a saved view."""
    page = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
    mode = "&compareRunsMode=CHART" if charts else ""
    return f"{page}?workflowType=machine_learning&viewStateShareKey={quote(view)}{mode}"


def saved_views(experiment: Experiment) -> list[str]:
    """The keys of the experiment's views."""
    prefix = "mlflow.sharedViewState."
    return sorted(
        tag.removeprefix(prefix) for tag in experiment.info.tags if tag.startswith(prefix)
    )


def save_views(experiment: Experiment, runs: pd.DataFrame, rules: Rules) -> None:
    """One view of the best runs, and one of each tuned algorithm's trials."""
    objective = rules.objectives[0]
    rising = rules.measures[objective].direction < 0
    places = [name for name in ("dataset", "scaler") if runs[name].nunique() > 1]
    best = runs[runs["chosen"]]
    condition = f"tags.{BEST} = 'true'"
    state = _state(condition, ["algorithm", *places], _metrics(best, objective), rising, grid=True)
    _save(experiment, BOARD, "Leaderboard", state)
    trials = runs[runs["trial"].notna() & runs[objective].notna()]
    for algorithm, own in trials.groupby("algorithm"):
        if algorithm.replace("-", "_").isidentifier():
            params = pd.DataFrame(map(json.loads, own["params"])).astype(str)
            varied = [name for name in params if params[name].nunique() > 1]
            condition = f"params.algorithm = '{algorithm}' AND metrics.{objective} > -1e300"
            state = _state(condition, varied + places, _metrics(own, objective), rising, grid=False)
            _save(experiment, f"trials-{algorithm}", f"Trials of {algorithm}", state)


def _metrics(runs: pd.DataFrame, objective: str) -> list[str]:
    """Only those that every run has: parallel coordinates draw nothing otherwise."""
    shown = [name for name in _SHOWN if name in runs and runs[name].notna().all()]
    return list(dict.fromkeys([objective, *shown]))


def _state(
    condition: str, params: list[str], metrics: list[str], rising: bool, grid: bool
) -> dict[str, Any]:
    charts: list[dict[str, Any]] = [
        {
            "type": "PARALLEL",
            "selectedParams": params,
            "selectedMetrics": metrics[:4][::-1],
            "showAllRuns": False,
        },
        *({"type": "BAR", "metricKey": name} for name in metrics[:1] + metrics[3:4]),
    ]
    if grid:
        charts.append({"type": "IMAGE", "imageKeys": ["clusters"], "step": 0})
    for number, chart in enumerate(charts):
        section = {"PARALLEL": "parallel", "BAR": "bars", "IMAGE": "plots"}[chart["type"]]
        chart |= {"uuid": f"chart-{number}", "metricSectionId": section, "runsCountToCompare": 30}
        chart |= {"deleted": False, "isGenerated": False}
    titles = {"parallel": "Overview", "bars": "Scores", "plots": "Clusters"}
    return {
        "searchFilter": condition,
        "orderByKey": f"metrics.`{metrics[0]}`",
        "orderByAsc": rising,
        "selectedColumns": [f"params.`{n}`" for n in params] + [f"metrics.`{n}`" for n in metrics],
        "runsHiddenMode": "SHOW_ALL",
        "compareRunCharts": charts,
        "compareRunSections": [
            {"uuid": key, "name": title, "display": True, "isReordered": True, "deleted": False}
            | {"isGenerated": False, "columns": 2 if key == "bars" else 1, "cardHeight": 420}
            for key, title in titles.items()
            if grid or key != "plots"
        ],
    }


def _save(experiment: Experiment, key: str, name: str, state: dict[str, Any]) -> None:
    view = {"name": name, "createdAt": experiment.info.creation_time, "state": json.dumps(state)}
    experiment.tag(f"mlflow.sharedViewState.{key}", json.dumps(view))
