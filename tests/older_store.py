"""A store with the schema of MLflow 2.22, made by MLflow's own migrations up to that release."""

from pathlib import Path

import mlflow.store.db_migrations
from alembic import command
from alembic.config import Config
from mlflow.store.tracking.dbmodels.initial_models import Base
from sqlalchemy import NullPool, create_engine, inspect, text

REVISION = "0584bdc529eb"


def make_older_store(uri):
    config = Config()
    config.set_main_option("script_location", str(Path(mlflow.store.db_migrations.__file__).parent))
    config.set_main_option("sqlalchemy.url", uri)
    Base.metadata.create_all(create_engine(uri, poolclass=NullPool))
    command.upgrade(config, REVISION)


def schema(uri):
    """Each table's columns, and the revision."""
    with create_engine(uri, poolclass=NullPool).connect() as connection:
        look = inspect(connection)
        tables = {t: [c["name"] for c in look.get_columns(t)] for t in look.get_table_names()}
        revision = tables and connection.scalar(text("SELECT version_num FROM alembic_version"))
        return tables, revision
