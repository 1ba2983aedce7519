"""Removing an experiment for good."""

from functools import partial

from mlflow.entities import ViewType

from clusterboard.harness.errors import unknown
from clusterboard.harness.tracking import database
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import FORMAT_TAG, GUEST_TAG, OWN_FOLDER, check_format
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import every_summary, remove_tables


def find_removable(store: Store, name: str) -> Experiment:
    """One of our experiments, which may be in MLflow's trash already."""
    found = store.experiment(name)
    if not found or FORMAT_TAG not in found.tags:
        raise unknown("experiment", name, (e.name for e in store.experiments(ViewType.ALL)))
    check_format(found.tags[FORMAT_TAG], store.location)
    return Experiment(store, name, found)


def remove(experiment: Experiment) -> bool:
    """Remove our runs, files and tables. Returns whether the experiment went too.

    It stays if others made it or have runs in it. A server keeps params and metrics in its trash.
    """
    store, info = experiment.store, experiment.info
    client, number = store.client, info.experiment_id
    runs = list(experiment.search("", ViewType.ALL))
    everyones = store.paged(
        lambda at: client.search_runs([number], "", ViewType.ALL, page_token=at)
    )
    alone = GUEST_TAG not in info.tags and sum(1 for _ in everyones) == len(runs)
    # Deleting comes first, so that a user who may not delete is refused before any file goes.
    if info.lifecycle_stage == "active":
        if alone:
            store.patiently(lambda: client.delete_experiment(number))
        for run in [] if alone else runs:
            store.patiently(partial(client.delete_run, run.info.run_id))
    remove_tables(experiment, every_summary(experiment))
    for run in runs:
        experiment.remove_files(run.info.run_id)
    if alone and OWN_FOLDER.fullmatch(info.artifact_location):
        store.patiently(lambda: store.remove(info.artifact_location))
    if store.location.sql:
        ids = [run.info.run_id for run in runs]
        store.patiently(lambda: database.purge(client, ids, number if alone else None))
    if not alone and info.lifecycle_stage == "active":
        for key in (key for key in info.tags if key.startswith("clusterboard.")):
            store.patiently(partial(client.delete_experiment_tag, number, key))
    return alone
