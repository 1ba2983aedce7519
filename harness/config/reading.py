"""What a user may say about how a table is read."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from clusterboard.harness.errors import UserError, unknown

Column = str | int
"""A name or a 1-based position. Text is tried as a name first."""

STDIN = Path("-")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
DISTANCES = ("euclidean", "mixed", "cosine", "haversine", "precomputed")


@dataclass(frozen=True)
class ReadOptions:
    """Overrules the reader's own findings; `None` and `()` leave a matter to the reader."""

    label: Column | None = None
    id: Column | None = None
    drop: tuple[Column, ...] = ()
    features: tuple[Column, ...] = ()
    missing: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: Column | None = None
    distance: str | None = None
    keep_codes: bool | None = None

    def __post_init__(self) -> None:
        # YAML and Python callers give one value or any kind of list.
        for name in ("drop", "features", "missing"):
            given = getattr(self, name)
            listed = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, () if listed is None else tuple(listed))
        object.__setattr__(self, "missing", tuple(map(str, self.missing)))
        for name in ("label", "id", "sheet"):
            if not isinstance(getattr(self, name), str | int | float | None):
                raise UserError(
                    f"{name} takes one name or position. To give values of your own, add them to "
                    "the table as a column, and name that."
                )
        if self.separator is not None:
            separator = SEPARATORS.get(self.separator, str(self.separator))
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise UserError(
                    f"--separator takes one character, tab or space, not {self.separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise UserError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        for name in ("header", "keep_codes"):
            if getattr(self, name) not in (None, True, False):
                raise UserError(f"{name} takes true or false, not {getattr(self, name)!r}.")
        if self.distance not in (None, *DISTANCES):
            raise unknown("distance", self.distance, DISTANCES)
        try:
            codecs.lookup(str(self.encoding or "utf-8"))
        except LookupError:
            raise UserError(
                f"--encoding {self.encoding!r} is unknown. Try utf-8, utf-16 or cp1252."
            ) from None
