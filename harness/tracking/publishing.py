"""What shows the ranking in MLflow's UI."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from clusterboard.harness.data.disclosure import FEW_ROWS, anonymous
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.tracking.encoding import BEST
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.views import save_views

_CSV_ROWS = 100_000
"""Above this many rows, a best run's labels are in its fit.npz only."""


def _extras(standings: Standings, run_id: str) -> dict[str, bytes]:
    """What a best run holds beyond the others: tables that MLflow's UI can show."""
    dataset, fit = standings.table(standings.records[run_id].spec.dataset), standings.fit(run_id)
    sizes = np.bincount(fit.labels[fit.labels >= 0])
    clusters = pd.DataFrame({"cluster": range(len(sizes)), "size": sizes})
    if fit.silhouettes is not None and len(fit.silhouettes) == len(fit.labels):
        clusters["silhouette"] = pd.Series(fit.silhouettes).groupby(fit.labels).mean()
    means = pd.DataFrame(dataset.X, copy=False).groupby(fit.labels).mean().loc[0:]
    means.loc[sizes < FEW_ROWS] = np.nan
    tables = {
        "clusters.csv": pd.concat(
            [clusters, means.set_axis(anonymous(dataset).features, axis=1)], axis=1
        )
    }
    if len(fit.labels) <= _CSV_ROWS:
        rows = {"row": np.flatnonzero(dataset.kept) + 1, "cluster": fit.labels}
        tables["labels.csv"] = pd.DataFrame(rows)
    return {name: to_csv_text(table).encode() for name, table in tables.items()}


def show_ranking(experiment: Experiment, standings: Standings) -> None:
    """Tag the best runs, give those that are new to it richer files, and save the views."""
    run_ids = list(standings.runs.loc[standings.runs["chosen"], "run_id"])
    for run_id in experiment.best - set(run_ids):
        experiment.attach(run_id, {}, {BEST: "false"})
    for run_id in run_ids:
        if run_id not in experiment.best:
            files = _extras(standings, run_id) | _grid_image(experiment.file(run_id, "pca.png"))
            experiment.attach(run_id, files, {BEST: "true", "mlflow.loggedImages": "True"})
    experiment.best = set(run_ids)
    save_views(experiment, standings.runs, standings.summary.rules)


def _grid_image(png: bytes) -> dict[str, bytes]:
    """The two files that `log_image` would write for the UI's image grid."""
    stem = "images/clusters+step+0+timestamp+0+plot"
    small = io.BytesIO()
    thumbnail = Image.open(io.BytesIO(png)).convert("RGB")
    thumbnail.thumbnail((300, 300))  # The grid shows it at this size; a click opens the PNG.
    thumbnail.save(small, "webp", lossless=True, quality=0, method=0)
    return {f"{stem}.png": png, f"{stem}+compressed.webp": small.getvalue()}
