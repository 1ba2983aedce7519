"""A table as plain text, fitted to the room that there is."""

import io
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from clusterboard.harness.output.terminal import UNLIMITED, paragraph, printable, say, width

_LEAST_TEXT = 8
"""Text is never folded into a narrower column."""


def cell(value: object) -> str:
    """A value on one line: four decimals, or two digits if it is too small for them."""
    if isinstance(value, float):
        return (
            "" if math.isnan(value) else f"{value:.1e}" if 0 < abs(value) < 5e-5 else f"{value:.4f}"
        )
    text = "" if value is None or value is pd.NA else str(value)
    return printable(re.sub(r"[\t\n\r\u2028\u2029]+", " ", text))


def print_table(
    frame: pd.DataFrame,
    title: str | None = None,
    spare: Sequence[str] = (),
    shown: Callable[[object], str] = cell,
) -> None:
    """Print a table. In a pipe nothing is wrapped or left out."""
    text, hidden = plain_table(frame, width(), spare, shown)
    if title:
        say(title)
    say(text.rstrip("\n"))
    if hidden:
        paragraph(f"A wider terminal also shows {', '.join(hidden)}.")


def plain_table(
    frame: pd.DataFrame,
    room: int = UNLIMITED,
    spare: Sequence[str] = (),
    shown: Callable[[object], str] = cell,
) -> tuple[str, list[str]]:
    """The table's text, and the columns left out of it. Numbers are never cut short.

    If `room` is short, headers break at underscores and text at spaces. If that is not enough, the
    `spare` columns go, from the first on.
    """
    columns = [
        _Column(cell(name), [shown(value) for value in values], values.dtype.kind)
        for name, values in frame.items()
    ]
    tight = sum(column.widest(str.splitlines) + 2 for column in columns) - 2 > room
    hidden = _narrow(columns, spare, room) if tight else []
    padding = (0, 0, 0, 0 if tight else 1)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    for column in columns:
        side: Literal["left", "right"] = "right" if column.numeric else "left"
        table.add_column(Text(column.header), justify=side, overflow="fold", width=column.width)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, row))
    text = io.StringIO()
    Console(file=text, width=UNLIMITED, force_terminal=False, force_jupyter=False).print(table)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines()), hidden


@dataclass
class _Column:
    header: str
    cells: list[str]
    kind: str
    width: int | None = None

    @property
    def numeric(self) -> bool:
        return self.kind in "iuf"

    def widest(self, split: Callable[[str], list[str]]) -> int:
        texts = (self.header, *self.cells)
        return max((cell_len(part) for text in texts for part in split(text)), default=1)


def _narrow(columns: list[_Column], spare: Sequence[str], room: int) -> list[str]:
    """Fit the columns into `room`, one space apart. Returns the names of those removed."""
    by_name = {column.header: column for column in columns}
    for column in columns:
        column.header = column.header.replace("_", "\n")
    hidden = []
    for name in spare:
        if name in by_name and sum(column.widest(str.split) + 1 for column in columns) - 1 > room:
            columns.remove(by_name[name])
            hidden.append(name)
    widths = [column.widest(str.split) for column in columns]
    texts = [at for at, column in enumerate(columns) if not column.numeric]
    for at in texts:
        left = max(room + 1 - sum(widths) - len(widths), 0)
        widths[at] = min(columns[at].widest(str.splitlines), widths[at] + left)
    for _ in range(sum(widths) + len(widths) - 1 - room if texts else 0):
        at = max(texts, key=widths.__getitem__)
        widths[at] -= widths[at] > _LEAST_TEXT
    for column, final in zip(columns, widths, strict=True):
        column.width = final
    return hidden
