"""Making an experiment, or taking up the one that has its name."""

import re
import uuid
from collections.abc import Mapping

from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from clusterboard.harness.errors import UserError
from clusterboard.harness.tracking.location import FORMAT, FORMAT_TAG, GUEST_TAG, check_format
from clusterboard.harness.tracking.store import Store


def open_for_writing(store: Store, name: str, tags: Mapping[str, str]) -> Experiment:
    """The active experiment of that name, with these tags and this release's format."""
    client, tags = store.client, {FORMAT_TAG: str(FORMAT), **tags}
    found = client.get_experiment_by_name(name)
    if found:
        check_format(found.tags.get(FORMAT_TAG, str(FORMAT)), store.location)
    if found and found.lifecycle_stage == "active":
        if FORMAT_TAG not in found.tags:
            client.set_experiment_tag(found.experiment_id, GUEST_TAG, "true")
        for key, value in tags.items() - found.tags.items():
            client.set_experiment_tag(found.experiment_id, key, value)
        return found
    if found and (FORMAT_TAG not in found.tags or GUEST_TAG in found.tags):
        raise UserError(
            f"A deleted experiment, which Clusterboard did not make, holds the name {name!r}. "
            "Choose another with --name."
        )
    if found:
        _free_name(store, found)
    folder = None
    if store.location.database:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", name[:40])
        folder = (store.location.artifacts / f"{stem}-{uuid.uuid4().hex[:8]}").as_uri()
    kind = {"mlflow.experimentKind": "custom_model_development"}
    try:
        return client.get_experiment(client.create_experiment(name, folder, tags | kind))
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
        return open_for_writing(store, name, tags)


def _free_name(store: Store, deleted: Experiment) -> None:
    """A deleted experiment holds on to its name. It stays deleted, under another."""
    number = deleted.experiment_id
    store.client.restore_experiment(number)
    store.client.rename_experiment(number, f"{deleted.name} (deleted {number})")
    store.client.delete_experiment(number)
