"""A table as its format gives it: named columns of text or numbers, with no roles yet."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, TypeAlias, TypeVar

import pyarrow as pa

from clusterboard.harness.config.reading import Column
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing

Item = TypeVar("Item")
Result = TypeVar("Result")
Cells: TypeAlias = pa.ChunkedArray
"""One column: trimmed text without nulls or, where the format has types and a gap is null,
numbers, true and false, lists of float64 (of any lengths) or bytes."""


@dataclass
class Table:
    """Columns of equal length. Positions count from 0 here, and from 1 for users."""

    columns: list[Cells]
    header: Sequence[str] | None
    """The names as given, some perhaps empty; None if there are none."""
    layout: dict[str, Any]
    """The format, and for text its encoding and separator."""
    notes: list[str] = field(default_factory=list)
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a user finds a row."""
    categories: frozenset[int] = frozenset()
    """The columns that the format declares to be categories."""
    index: int | None = None
    """The column, always the last, that holds a DataFrame's index."""
    label: int | None = None
    """The column that the format declares to hold the classes."""
    names: list[str] = field(init=False)
    """A distinct name for each column."""

    def __post_init__(self) -> None:
        given = self.header or [""] * len(self.columns)
        taken: dict[str, None] = {}
        for position, text in enumerate(given):
            stem = " ".join(unicodedata.normalize("NFC", text).split())
            name = stem = stem or ("index" if position == self.index else f"column {position + 1}")
            while name in taken:
                name = f"{stem} ({position + 1})" if name == stem else f"{name}'"
            taken[name] = None
        self.names = list(taken)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def each(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """`work` for every item, on all cores if the table's rows are enough to repay the threads."""
    if rows < 50_000:
        return list(map(work, items))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def folded(name: str) -> str:
    """A name without the differences that users do not mean: case, padding, Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find(column: Column, names: Sequence[str], flag: str, kind: str = "column") -> int:
    """The index in `names` of what a user gave for `flag`."""
    text = str(column)
    if isinstance(column, str):
        if text in names:
            return names.index(text)
        alike = [at for at, name in enumerate(names) if folded(name) == folded(text)]
        if len(alike) == 1:
            return alike[0]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    close = get_close_matches(text, names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"There are: {listing(map(repr, names))}."
    raise UserError(
        f"{flag}: there is no {kind} {text!r}. {hint} Positions run from 1 to {len(names)}."
    )
