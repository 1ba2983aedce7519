"""What can go wrong with a store: whether it may pass, and what to tell the user."""

import re
import socket
import sqlite3
import ssl

from mlflow.exceptions import MlflowException
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.tracking.location import Location, unknown_scheme

TROUBLE = (MlflowException, OSError, sqlite3.Error, SQLAlchemyError, ModuleNotFoundError)
"""A database's driver is a module that the user installs."""

_REMEDIES = {
    "must be in the 'active' state": "It was deleted in MLflow meanwhile. Restore it if you wish",
    "database is locked": "Close the program that is writing to it",
    "not a database": "Name another store, or move this file away",
    "malformed": "Restore the file from a backup, or move it away",
    "database schema": "Use the MLflow version that wrote it, or run `mlflow db upgrade` on it",
    "No module named": "Install that package",
    "certificate": "Name a certificate that you trust in MLFLOW_TRACKING_SERVER_CERT_PATH",
}
_OUTAGE = re.compile(
    r"refused|time(d )?out|reset|closed|terminat|gone away|lost conn|can't connect|unreachable"
    r"|no route|temporar|starting up|shutting down|recovery|too many|deadlock|slots|\bEOF\b",
    re.IGNORECASE,
)
"""Databases' drivers give one kind of error for an outage and for a wrong password."""


def hit_deleted(error: Exception) -> bool:
    """Whether a write was refused because its run or experiment is deleted."""
    return "must be in the 'active' state" in str(error)


def forbidden(error: Exception) -> bool:
    """Whether the server, or a proxy before it, does not let the user do this."""
    return _status(error) in (403, 405, 501)


def may_pass(error: Exception, location: Location) -> bool:
    """Whether trying again can help."""
    if location.database:
        return "database is locked" in str(error)
    root = _root(error)
    if location.sql and isinstance(error, OperationalError | MlflowException):
        return bool(_OUTAGE.search(str(root)))
    if isinstance(root, socket.gaierror):
        return root.errno == socket.EAI_AGAIN
    if isinstance(root, ssl.SSLError):
        return isinstance(root, ssl.SSLEOFError | ssl.SSLZeroReturnError)
    if isinstance(root, ValueError | FileNotFoundError):  # A malformed address or setting.
        return False
    if status := _status(error):
        return status >= 500 or status == 429
    # An error of the network has no number; one of our own disk has.
    return isinstance(error, OSError) and error.errno is None


def explained(error: Exception, location: Location) -> UserError:
    """One line with the cause and the remedy."""
    if "got unsupported URI" in str(error):
        return unknown_scheme(location)
    told = error if _status(error) not in (None, 500) else _root(error)
    cause = without_credentials(str(told)).strip().partition("\n")[0][:300].rstrip(".")
    if known := [remedy for sign, remedy in _REMEDIES.items() if sign in f"{error} {told}"]:
        remedy = known[0]
    elif getattr(error, "errno", None) or isinstance(_root(error), sqlite3.OperationalError):
        remedy = "Check that the disk has room and that the folder can be written"
    elif may_pass(error, location):
        cause = f"it stayed unreachable or kept failing ({cause})"
        remedy = "Check the address and the server"
    else:
        remedy = "Check the address, your password and your access rights"
    return UserError(
        f"Cannot use the MLflow store at {location}: {cause}. {remedy}, then run the same command "
        "again. Finished runs are kept."
    )


def _status(error: Exception) -> int | None:
    """MLflow reports every failure to reach a server as 500."""
    if isinstance(error, MlflowException):
        return int(error.get_http_status_code())
    return getattr(getattr(error, "response", None), "status_code", None)


def _root(error: BaseException) -> BaseException:
    """The first in a chain of errors, each of which was raised while handling the one before."""
    earlier = error.__cause__ or error.__context__
    return _root(earlier) if isinstance(earlier, Exception) else error
