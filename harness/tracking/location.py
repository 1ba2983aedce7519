"""Where the store is, and which format it has."""

import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials

FORMAT = 2
FORMAT_TAG = "clusterboard.format"
GUEST_TAG = "clusterboard.guest"
"""It marks an experiment that somebody else made, and into which the user sent a sweep."""
DEFAULT_DATABASE = Path("mlruns/mlflow.db")
OWN_FOLDER = re.compile(r"file:.*/artifacts/[\w-]+-[0-9a-f]{8}")
"""The artifact location of an experiment that we created in a SQLite store."""
_SQLITE = re.compile(r"sqlite(\+pysqlite)?:///")
_ADDRESS = re.compile(r"[\w+.@-]{2,}:|databricks(-uc)?$")
"""A scheme or a host, but no drive letter."""


@dataclass(frozen=True)
class Location:
    """`database` is set for a SQLite store, whose artifacts lie beside it."""

    uri: str = field(repr=False)
    database: Path | None = None

    def __str__(self) -> str:
        return str(self.database) if self.database else without_credentials(self.uri)

    @property
    def sql(self) -> bool:
        """Whether we talk to the database itself, and not to a server."""
        return self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))

    def lock_file(self, *names: str) -> Path:
        """Where this machine's processes agree on who uses the store for something."""
        if self.database:
            return self.database.parent / "locks" / digest(self.database.name, *names)
        owner = digest(str(self), *names, str(Path.home()))
        return Path(tempfile.gettempdir()) / f"clusterboard-{owner}.lock"

    @property
    def artifacts(self) -> Path:
        assert self.database
        return self.database.parent / "artifacts"


def locate(uri: str | None) -> Location:
    """`uri`, else MLFLOW_TRACKING_URI, else mlruns/. A folder stands for the mlflow.db in it."""
    uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_DATABASE)
    if prefix := _SQLITE.match(uri):
        return sqlite_at(Path(unquote(uri[prefix.end() :].partition("?")[0])))
    if uri.startswith("file:"):
        uri = url2pathname(urlsplit(uri).path)
    elif _ADDRESS.match(uri) and not Path(uri).exists():
        if not urlsplit(uri).scheme:  # MLflow would take it for a folder.
            raise unknown_scheme(Location(uri))
        return Location(uri)
    path = Path(uri)
    return sqlite_at(path if path.suffix == ".db" else path / DEFAULT_DATABASE.name)


def unknown_scheme(location: Location) -> UserError:
    """The error for an address that is neither MLflow's nor that of one of its plug-ins."""
    scheme = location.uri.partition(":")[0]
    return UserError(
        f"MLflow knows no store whose address begins with {scheme}:. Write a server as "
        "http://HOST:PORT and a folder as ./FOLDER, or install the MLflow plug-in for that scheme."
    )


def sqlite_at(path: Path) -> Location:
    """The store in a SQLite file. SQLAlchemy decodes `%41` in a URI, and stops at `?`."""
    database = path.expanduser().resolve()
    text = database.as_posix()
    if unquote(text) != text or "?" in text:
        text = text.replace("%", "%25").replace("?", "%3F")
    return Location(f"sqlite:///{text}", database)


def check_format(stored: str, location: Location) -> None:
    """Refuse what a later release wrote."""
    if not stored.isdecimal() or int(stored) > FORMAT:
        raise UserError(
            f"The store at {location} has format {stored}, and this Clusterboard reads up to "
            f"format {FORMAT}. Upgrade Clusterboard to a newer version; the store is untouched."
        )
