"""A SQL store, where MLflow's client is not enough. All of MLflow's private names are here."""

from collections.abc import Iterable
from typing import Any

from mlflow import MlflowClient
from mlflow.store.tracking.dbmodels.models import SqlRun
from sqlalchemy import NullPool, create_engine, inspect

from clusterboard.harness.errors import UserError
from clusterboard.harness.tracking.location import Location


def has_schema(location: Location) -> bool:
    """False for an empty database. One that lacks tables is refused: a client would migrate it.

    This also fails at once where MLflow would wait minutes for a database that is down.
    """
    with create_engine(location.uri, poolclass=NullPool).connect() as connection:
        tables = set(inspect(connection).get_table_names())
    if not tables or tables >= SqlRun.metadata.tables.keys():
        return bool(tables)
    if {"alembic_version", "experiments", "runs"} <= tables:
        raise UserError(
            f"The store at {location} was made by an older MLflow, and is untouched. Back it up "
            "and run `mlflow db upgrade` on it, after which that MLflow can no longer use it; "
            "or name another store with --tracking-uri."
        )
    raise UserError(
        f"The database at {location} holds other tables than MLflow's, and is untouched. "
        "Name another store with --tracking-uri."
    )


def engine(client: MlflowClient) -> Any:
    """MLflow has no public way to its engine."""
    return _backend(client).engine


def purge(client: MlflowClient, run_ids: Iterable[str], experiment_id: str | None) -> None:
    """Erase what is deleted. The public way, `mlflow gc`, also empties other people's trash."""
    for run_id in run_ids:
        _backend(client)._hard_delete_run(run_id)
    if experiment_id:
        _backend(client)._hard_delete_experiment(experiment_id)


def _backend(client: MlflowClient) -> Any:
    return client._tracking_client.store
