"""From settings and datasets to the plan."""

from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from clusterboard.geometry.partitions import fingerprint
from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.settings import MAX_RUNS, Algorithm, Axis, Component, Settings
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.fit import tasks
from clusterboard.harness.fit.tasks import Checked
from clusterboard.harness.records import TRACKS, Search, Status
from clusterboard.harness.search.outside_labels import labels_file, read_labels
from clusterboard.harness.search.suiting import pairings
from clusterboard.harness.workers.executor import Executor, TaskFailed, call, call_on
from clusterboard.metrics.catalogue import REVISION
from clusterboard.metrics.score import model_digest

_AUTO = ("auto",)


def start_checks(settings: Settings, executor: Executor) -> Future[Checked]:
    """Have a worker load and check every scaler, algorithm and metric."""
    parts = settings.algorithms, settings.components
    return executor.submit(call(tasks.check_parts, *parts, settings.k))


def make_plan(
    settings: Settings, datasets: list[Dataset], checks: Future[Checked], executor: Executor
) -> list[Search]:
    """Every search, dataset by dataset."""
    try:
        algorithms, identities = checks.result()
    except TaskFailed as error:
        raise UserError(f"Cannot load the algorithms: {error}") from error
    _refuse_missing_inputs(settings, datasets, algorithms)
    drafts = [
        (dataset, _draft(settings, dataset, scaler, algorithm, identities))
        for dataset in datasets
        for algorithm, scaler in pairings(settings, algorithms, dataset)
    ]
    _refuse_excess(sum(search.size for _, search in drafts) * len(settings.seeds))
    started: dict[object, Future[dict[str, Axis]]] = {}
    pending = [(s, _derive(settings, dataset, s, executor, started)) for dataset, s in drafts]
    if len(datasets) == 1 and datasets[0].name in started:
        for _ in range(executor.slots() - 1):  # They would wait for the one that probes k.
            executor.submit(call_on(datasets[0], tasks.prepare_scoring))
    searches = [_completed(search, axes) if axes else search for search, axes in pending]
    _refuse_excess(sum(search.size for search in searches) * len(settings.seeds))
    return [replace(search, seed=seed) for search in searches for seed in settings.seeds]


def _draft(
    settings: Settings,
    dataset: Dataset,
    scaler: Component,
    algorithm: Algorithm,
    identities: dict[str, str],
) -> Search:
    scoring, axes, track = settings.scoring, algorithm.axes_on(*dataset.X.shape), TRACKS[0]
    labels = None
    obstacle: tuple[Status, str] | None = None
    if axes.get("k") == ("reference",):
        track = TRACKS[1]
        if dataset.references:
            axes["k"] = (len(np.setdiff1d(dataset.references[0], [-1])),)
        else:
            axes, obstacle = {}, ("skipped", "k=reference needs labels, and this dataset has none")
    if any(scoring.measures()[objective].uses_labels for objective in settings.objectives):
        track = TRACKS[2]
    if algorithm.labels and labels_file(algorithm, dataset).is_file():
        labels = read_labels(algorithm, dataset)
    elif algorithm.labels:
        obstacle = "skipped", "there is no file of labels for this dataset"
    footing = digest(dataset.digest, identities[scoring.scaler.name], REVISION, model_digest())
    identity = digest(
        dataset.name,
        footing,
        [identities.get(scaler.name), identities[algorithm.name]],
        min(algorithm.max_rows or len(dataset.X), len(dataset.X)),
        [scoring.native, scoring.extra],
        sorted((identities[metric.name], str(measure)) for metric, measure in scoring.plugins),
        None if labels is None else fingerprint(labels),
    )
    place = dataset.name, footing, scaler, algorithm
    recipe = {
        "assign": algorithm.assign,
        "scaler": identities.get(scaler.name),
        "scaler_params": scaler.params,
        "version": digest(identities.get(scaler.name), identities[algorithm.name]),
    }
    search = Search(*place, axes, settings.trials, track, identity, labels, obstacle, recipe)
    return replace(search, budget=settings.budget, draws=_draws(dataset))


def _draws(dataset: Dataset) -> int:
    """Each table gets its own draws, whatever its name, its labels and its values' last bits."""
    values = dataset.X[:: max(1, len(dataset.X) // 20), :20].flat
    return int(digest([f"{value + 0:.5g}" for value in values])[:8], 16)


def _derive(
    settings: Settings,
    dataset: Dataset,
    search: Search,
    executor: Executor,
    started: dict[object, Future[dict[str, Axis]]],
) -> Future[dict[str, Axis]] | None:
    """k depends on the dataset alone, so searches that lack nothing else share one call."""
    if not (wanted := [name for name, axis in search.axes.items() if axis == _AUTO]):
        return None
    key = dataset.name if wanted == ["k"] else search
    if key not in started:
        arguments = search.scaler, replace(search.algorithm, axes=search.axes), settings.limits
        started[key] = executor.submit(call_on(dataset, tasks.derive, *arguments))
    return started[key]


def _completed(search: Search, axes: Future[dict[str, Axis]]) -> Search:
    try:
        return replace(search, axes={**search.axes, **axes.result()})
    except TaskFailed as error:
        reason = f"no search space could be derived: {error}"
        return replace(search, axes={}, obstacle=(error.status, reason))


def _refuse_missing_inputs(
    settings: Settings, datasets: list[Dataset], algorithms: list[Algorithm]
) -> None:
    measures = settings.scoring.measures()
    needs = [f"objective={name}" for name in settings.objectives if measures[name].uses_labels]
    needs += ["k=reference" for a in algorithms if a.axes.get("k") == ("reference",)]
    if needs and not any(dataset.references for dataset in datasets):
        raise UserError(f"{needs[0]} needs reference labels. Name their column with --label.")
    for algorithm in algorithms:
        if algorithm.labels and not any(labels_file(algorithm, d).is_file() for d in datasets):
            file = labels_file(algorithm, datasets[0])
            raise UserError(f"{algorithm.name}: there is no file {file}. Check `_labels_`.")


def _refuse_excess(runs: int) -> None:
    if runs > MAX_RUNS:
        raise UserError(
            f"This sweep plans {runs:,} runs, and the limit is {MAX_RUNS:,}. "
            "Use fewer values, or sample them with budget=N."
        )
