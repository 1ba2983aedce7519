"""Showing a ranking in MLflow's UI. Only what differs from the store is written."""

import io
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.records import Fit
from clusterboard.harness.tracking.description import NOTE, describe, is_ours
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import GUEST_TAG
from clusterboard.harness.tracking.marks import (
    BEST,
    OFF,
    PLACE,
    TRIAL,
    WIDTH,
    changes,
    ranking_marks,
)
from clusterboard.harness.tracking.summaries import summary_run
from clusterboard.harness.tracking.views import IMAGES, save_views, views

_TABLES, _IMAGES = "clusterboard.tables", "clusterboard.images"
"""Which of these files a run has been given."""
_CSV_ROWS = 100_000
"""Above this many rows, only the answer gets a labels.csv."""
_IN_GRID = 10


def show_ranking(experiment: Experiment, standings: Standings) -> None:
    """Bring tags, files, views and descriptions up to date. Call it once the summary is stored."""
    # Trials that these standings do not know may be those of a sweep that is still running.
    mark_runs(experiment, standings, {key: off for key, off in OFF.items() if key != TRIAL})
    summary = summary_run(experiment)
    note = describe(standings, experiment.info.experiment_id, summary)
    if GUEST_TAG not in experiment.tags and is_ours(experiment.tags.get(NOTE)):
        experiment.tag(NOTE, note)
    stored = experiment.run_tags[summary]
    if is_ours(stored.get(NOTE)):
        experiment.attach(summary, {}, changes({NOTE: note}, stored))


def mark_runs(
    experiment: Experiment, standings: Standings, others: Mapping[str, str] = OFF
) -> None:
    """The part of `show_ranking` that needs no summary. Runs outside the ranking get `others`."""
    experiment.side_by_side(_updates(experiment, standings, others))
    save_views(experiment, views(standings))


def _updates(
    experiment: Experiment, standings: Standings, others: Mapping[str, str]
) -> Iterator[Callable[[], None]]:
    """One for each run that needs any: its new files, and then all its tags in one request."""
    marks = ranking_marks(standings)
    answers = {one.run_id for one in map(standings.answer, standings.datasets) if one}
    for run_id, stored in list(experiment.run_tags.items()):
        wanted = marks.get(run_id, dict(others))
        files: dict[str, bytes] = {}
        if wanted[BEST] == "true" or run_id in answers:
            tags, files = _tables(experiment, standings, run_id, run_id in answers)
            wanted = wanted | tags
        if _in_grid(wanted[PLACE]) and stored["status"] == "ok" and _IMAGES not in stored:
            wanted = wanted | {_IMAGES: "true", "mlflow.loggedImages": "True"}
            for key, plot in IMAGES.items():
                files |= _grid_image(key, experiment.file_if_there(run_id, plot))
        if tags := changes(wanted, stored):
            yield partial(experiment.attach, run_id, files, tags)


def _tables(
    experiment: Experiment, standings: Standings, run_id: str, answer: bool
) -> tuple[dict[str, str], dict[str, bytes]]:
    """A run's new `_TABLES` tag and its tables, unless it has them or the data is out of reach."""
    name = standings.records[run_id].spec.dataset
    stored, table = experiment.run_tags[run_id].get(_TABLES), standings.summary.verdicts[name].table
    # A table that is not at hand can only come from the store, which then holds its IDs already.
    held = experiment.may_hold(name) or name not in standings.tables
    with_ids = answer and held
    version = digest(table, standings.names(name)) if with_ids else stored or "plain"
    if version == stored or not (name in standings.tables or experiment.table(table)):
        return {}, {}
    dataset, fit = standings.table(name), standings.fit(run_id)
    tables = {"clusters.csv": _clusters(dataset, fit, held)}
    if with_ids:
        tables["labels.csv"] = dataset.labels_table(fit.labels, standings.names(name))
    elif answer or len(fit.labels) <= _CSV_ROWS:
        rows = {"row": np.flatnonzero(dataset.kept) + 1, "cluster": fit.labels}
        tables["labels.csv"] = pd.DataFrame(rows)
    return {_TABLES: version}, {file: to_csv_text(t).encode() for file, t in tables.items()}


def _clusters(dataset: Dataset, fit: Fit, with_means: bool) -> pd.DataFrame:
    """The means of two runs that differ by one row give that row away."""
    sizes = np.bincount(fit.labels[fit.labels >= 0])
    clusters = pd.DataFrame({"cluster": range(len(sizes)), "size": sizes})
    if fit.silhouettes is not None and len(fit.silhouettes) == len(fit.labels):
        clusters["silhouette"] = pd.Series(fit.silhouettes).groupby(fit.labels).mean()
    if not (with_means and dataset.measured):
        return clusters
    means = pd.DataFrame(dataset.X, copy=False).groupby(fit.labels).mean().loc[0:]
    return pd.concat([clusters, means.set_axis(dataset.features, axis=1)], axis=1)


def _in_grid(place: str) -> bool:
    return bool(place) and int(place[WIDTH:]) < _IN_GRID


def _grid_image(key: str, png: bytes | None) -> dict[str, bytes]:
    """The two files that `log_image` would write for the UI's image grid."""
    if png is None:
        return {}
    stem = f"images/{key}+step+0+timestamp+0+plot"
    small = io.BytesIO()
    thumbnail = Image.open(io.BytesIO(png)).convert("RGB")
    thumbnail.thumbnail((300, 300))  # The grid shows it at this size; a click opens the PNG.
    thumbnail.save(small, "webp", lossless=True, quality=0, method=0)
    return {f"{stem}.png": png, f"{stem}+compressed.webp": small.getvalue()}
