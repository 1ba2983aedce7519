"""The summary run, the best runs' tags and the stored tables: what a sweep adds at its end."""

import io
import time
import uuid
from collections.abc import Callable, Collection, Mapping

from mlflow.entities import Experiment as MlflowExperiment
from mlflow.entities import Param
from mlflow.exceptions import MlflowException
from PIL import Image

from clusterboard.harness.data.archive import from_bytes, to_bytes
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.summary import Summary
from clusterboard.harness.tracking.encoding import BEST, KEY, KIND
from clusterboard.harness.tracking.experiment import Experiment, NewRun
from clusterboard.harness.tracking.location import FORMAT_TAG
from clusterboard.harness.tracking.store import Store

_FILE = "summary.json"
_LAST_SWEEP = "clusterboard.last_sweep"


def find_experiment(store: Store, name: str | None) -> Experiment:
    """An existing experiment; without a name, the one whose sweep finished last."""
    condition = f"tags.`{FORMAT_TAG}` != ''"
    found: list[MlflowExperiment] = []
    if store.exists:
        found = store.patiently(lambda: store.client.search_experiments(filter_string=condition))
    if not found:
        raise UserError(
            f"There is no experiment in {store.location}. Start with `clusterboard run`."
        )
    if name is None:
        name = max(found, key=lambda other: float(other.tags.get(_LAST_SWEEP, 0))).name
    elif not any(other.name == name for other in found):
        raise unknown("experiment", name, (other.name for other in found))
    return Experiment(store, name)


def experiment_of(store: Store, run_id: str) -> str:
    """The name of a run's experiment."""

    def look_up() -> str:
        client = store.client
        try:
            return str(client.get_experiment(client.get_run(run_id).info.experiment_id).name)
        except MlflowException as error:
            if error.get_http_status_code() not in (400, 404):
                raise
        return ""

    if name := store.exists and store.patiently(look_up):
        return name
    raise UserError(f"There is no run {run_id} in {store.location}. Take a run_id from runs.csv.")


def latest_summary(experiment: Experiment) -> tuple[str, Summary] | None:
    """The summary run's id and content, if a sweep has finished."""
    runs = _summary_runs(experiment)
    return (runs[-1], Summary.from_json(experiment.file(runs[-1], _FILE))) if runs else None


def write_summary(experiment: Experiment, summary: Summary, files: Mapping[str, bytes]) -> str:
    """Replace the summary run. The old one goes only once the new one is whole."""
    earlier = _summary_runs(experiment)
    facts = {"runs": len(summary.plan), "objective": ",".join(summary.rules.objectives)}
    run = NewRun(
        "summary",
        {KIND: "summary", KEY: uuid.uuid4().hex},
        [Param(name, str(value)) for name, value in facts.items()],
        {},
        {_FILE: summary.to_json().encode(), **files},
    )
    run_id = experiment.write(run)
    for old in earlier:
        experiment.delete(old)
    experiment.tag(_LAST_SWEEP, repr(time.time()))
    return run_id


def mark_best(
    experiment: Experiment, run_ids: Collection[str], extras: Callable[[str], dict[str, bytes]]
) -> None:
    """Tag exactly these runs as best, and give those that are new to it their richer files."""
    for run_id in experiment.best - set(run_ids):
        experiment.attach(run_id, {}, {BEST: "false"})
    for run_id in run_ids:
        if run_id not in experiment.best:
            files = extras(run_id) | _grid_image(experiment.file(run_id, "pca.png"))
            experiment.attach(run_id, files, {BEST: "true", "mlflow.loggedImages": "True"})
    experiment.best = set(run_ids)


def write_table(experiment: Experiment, name: str, dataset: Dataset) -> None:
    """Store a table, unless it is there already."""
    store, uri = experiment.store, _tables(experiment)
    if not store.patiently(lambda: store.holds(uri, f"{name}.npz")):
        store.patiently(lambda: store.write(uri, {f"{name}.npz": to_bytes(dataset)}))


def read_table(experiment: Experiment, name: str) -> Dataset | None:
    """A stored table, if it was stored."""
    store, uri = experiment.store, _tables(experiment)
    content = store.patiently(lambda: store.read(uri, f"{name}.npz"))
    return None if content is None else from_bytes(content)


def _tables(experiment: Experiment) -> str:
    location = experiment.store.location
    root = location.artifacts.as_uri() if location.database else experiment.info.artifact_location
    return f"{root}/tables"


def _summary_runs(experiment: Experiment) -> list[str]:
    condition = f"tags.{KIND} = 'summary' AND attributes.status = 'FINISHED'"
    return [run.info.run_id for run in experiment.search(condition)]


def _grid_image(png: bytes) -> dict[str, bytes]:
    """The two files that `log_image` would write for the UI's image grid."""
    stem = "images/clusters+step+0+timestamp+0+plot"
    small = io.BytesIO()
    thumbnail = Image.open(io.BytesIO(png)).convert("RGB")
    thumbnail.thumbnail((300, 300))  # The grid shows it at this size; a click opens the PNG.
    thumbnail.save(small, "webp", lossless=True, quality=0, method=0)
    return {f"{stem}.png": png, f"{stem}+compressed.webp": small.getvalue()}
