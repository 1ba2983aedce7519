"""What can go wrong with a store: whether it may pass, and what to tell the user."""

import sqlite3

from mlflow.exceptions import MlflowException
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.tracking.location import Location

TROUBLE = (MlflowException, OSError, sqlite3.Error, SQLAlchemyError, ModuleNotFoundError)
"""A database's driver is a module that the user installs."""

_REMEDIES = {
    "must be in the 'active' state": "It was deleted in MLflow meanwhile. Restore it if you wish",
    "database is locked": "Close the program that is writing to it",
    "not a database": "Name another store, or move this file away",
    "malformed": "Restore the file from a backup, or move it away",
    "database schema": "Use the MLflow version that wrote it, or run `mlflow db upgrade` on it",
    "No module named": "Install that package",
}


def hit_deleted(error: Exception) -> bool:
    """Whether a write was refused because its run or experiment is deleted."""
    return "must be in the 'active' state" in str(error)


def may_pass(error: Exception, location: Location) -> bool:
    """Whether trying again can help."""
    if location.database:
        return "database is locked" in str(error)
    if isinstance(error, MlflowException):
        status = error.get_http_status_code()
    elif (response := getattr(error, "response", None)) is not None:
        status = response.status_code
    else:  # An error of the network has no number; one of our own disk has.
        return isinstance(error, OperationalError) or (
            isinstance(error, OSError) and error.errno is None
        )
    return bool(status >= 500 or status == 429)


def explained(error: Exception, location: Location) -> UserError:
    """One line with the cause and the remedy."""
    cause = without_credentials(str(error)).strip().partition("\n")[0][:300].rstrip(".")
    if known := [remedy for sign, remedy in _REMEDIES.items() if sign in str(error)]:
        remedy = known[0]
    elif location.database or getattr(error, "errno", None):
        remedy = "Check that the disk has room and that the folder can be written"
    elif may_pass(error, location):
        cause, remedy = "it stayed unreachable or kept failing", "Check the address and the server"
    else:
        remedy = "Check the address and your access rights"
    return UserError(
        f"Cannot use the MLflow store at {location}: {cause}. {remedy}, then run the same command "
        "again. Finished runs are kept."
    )
