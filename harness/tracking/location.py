"""Where the store is, and which format it has."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from clusterboard.harness.errors import UserError
from clusterboard.harness.output.secrets import without_credentials

FORMAT = 1
FORMAT_TAG = "clusterboard.format"
DEFAULT_DATABASE = Path("mlruns/mlflow.db")


@dataclass(frozen=True)
class Location:
    """`database` is set for a SQLite store, whose artifacts lie beside it."""

    uri: str = field(repr=False)
    database: Path | None = None

    def __str__(self) -> str:
        return str(self.database) if self.database else without_credentials(self.uri)

    @property
    def artifacts(self) -> Path:
        assert self.database
        return self.database.parent / "artifacts"


def locate(uri: str | None) -> Location:
    """`uri`, else MLFLOW_TRACKING_URI, else mlruns/. A folder stands for the mlflow.db in it."""
    uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_DATABASE)
    if uri.startswith("sqlite:///"):
        return sqlite_at(Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])))
    if uri.startswith("file:"):
        uri = url2pathname(urlsplit(uri).path)
    if "://" in uri or uri == "databricks":
        return Location(uri)
    path = Path(uri)
    return sqlite_at(path if path.suffix == ".db" else path / DEFAULT_DATABASE.name)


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
