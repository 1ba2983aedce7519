"""Saved views, so that MLflow's UI opens on the comparison. The browser tests guard the format."""

import json
from typing import Any
from urllib.parse import quote

import pandas as pd

from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.tracking.encoding import BEST, param_key
from clusterboard.harness.tracking.experiment import Experiment

BOARD = "board"
_TAG = "mlflow.sharedViewState."
_SHOWN = ("n_clusters", "silhouette", "coverage", "ari", "davies_bouldin", "fit_seconds")
_RUN_NAME = "attributes.`Run Name`"


def view_link(server: str, experiment_id: str, view: str = BOARD, charts: bool = False) -> str:
    """The address of a saved view."""
    page = f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs"
    mode = "&compareRunsMode=CHART" if charts else ""
    return f"{page}?workflowType=machine_learning&viewStateShareKey={quote(view)}{mode}"


def trial_views(experiment: Experiment) -> dict[str, str]:
    """The titles of our views of the experiment's trials, by key."""
    tags = sorted(tag for tag in experiment.info.tags if tag.startswith(f"{_TAG}trials-"))
    return {tag.removeprefix(_TAG): json.loads(experiment.info.tags[tag])["name"] for tag in tags}


def save_views(experiment: Experiment, runs: pd.DataFrame, rules: Rules) -> None:
    """One view of the best runs, and one of each tuned algorithm's trials."""
    objective = rules.objectives[0]
    order = {
        "orderByKey": f"metrics.`{objective}`",
        "orderByAsc": rules.measures[objective].direction < 0,
    }
    places = [name for name in ("dataset", "scaler") if runs[name].nunique() > 1]
    metrics = _metrics(runs[runs["chosen"]], objective)
    bars = [{"type": "BAR", "metricKey": name} for name in metrics[:1] + metrics[2:3]]
    grid = [{"type": "IMAGE", "imageKeys": ["clusters"], "step": 0}]
    view = _view(["algorithm", *places], metrics, {"Scores": bars, "Clusters": grid})
    # The grid holds ten plots, and would not choose the best ten by itself.
    shown = {"searchFilter": f"tags.{BEST} = 'true'", "runsHiddenMode": "FIRST_10_RUNS"}
    _save(experiment, BOARD, "Leaderboard", view | shown | order)

    trials = runs[runs["trial"].notna() & runs[objective].notna()]
    for algorithm, own in trials.groupby("algorithm"):
        if algorithm.replace("-", "_").isidentifier():
            params = pd.DataFrame(map(json.loads, own["params"]))
            varied = [name for name in params if params[name].astype(str).nunique() > 1]
            scatters = [
                {
                    "type": "SCATTER",
                    "xaxis": {"key": param_key(name), "type": "PARAM"},
                    "yaxis": {"key": objective, "type": "METRIC"},
                }
                for name in varied
            ]
            keys = [*map(param_key, varied), *places]
            view = _view(keys, _metrics(own, objective), {"Parameters": scatters})
            condition = f"params.algorithm = '{algorithm}' AND metrics.{objective} > -1e300"
            shown = {"searchFilter": condition, "runsHiddenMode": "SHOW_ALL"}
            _save(experiment, f"trials-{algorithm}", f"Trials of {algorithm}", view | shown | order)


def _metrics(runs: pd.DataFrame, objective: str) -> list[str]:
    """Only those that every run has: parallel coordinates draw nothing otherwise."""
    shown = [name for name in _SHOWN if name in runs and runs[name].notna().all()]
    return list(dict.fromkeys([objective, *shown]))


def _view(
    params: list[str], metrics: list[str], further: dict[str, list[dict[str, Any]]]
) -> dict[str, Any]:
    """The table's columns, and sections of charts that begin with parallel coordinates."""
    parallel = {
        "type": "PARALLEL",
        "selectedParams": params,
        "selectedMetrics": metrics[:3][::-1],  # The last axis colours the lines.
        "showAllRuns": True,
    }
    sections = {"Overview": [parallel], **further}
    own = {"deleted": False, "isGenerated": False}
    columns = [f"metrics.`{name}`" for name in metrics] + [f"params.`{name}`" for name in params]
    return {
        "selectedColumns": columns,
        "columnOrder": [_RUN_NAME, *columns, "runDateAndNestInfo", "duration"],
        "columnWidths": {_RUN_NAME: 340},
        "isAccordionReordered": True,
        "compareRunCharts": [
            chart | own | {"uuid": f"{title}-{number}", "metricSectionId": title}
            for title, charts in sections.items()
            for number, chart in enumerate(charts)
        ],
        "compareRunSections": [
            {"uuid": title, "name": title, "display": True, "isReordered": True, **own}
            | {"columns": min(len(charts), 2), "cardHeight": 1200 if title == "Clusters" else 420}
            for title, charts in sections.items()
            if charts
        ],
    }


def _save(experiment: Experiment, key: str, name: str, state: dict[str, Any]) -> None:
    view = {"name": name, "createdAt": experiment.info.creation_time, "state": json.dumps(state)}
    experiment.tag(_TAG + key, json.dumps(view))
