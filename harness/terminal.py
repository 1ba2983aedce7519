"""Writing to the terminal, where users' text must stay text."""

import math
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEAST_TEXT = 8
"""Text is never folded into a narrower column."""


def printable(text: str) -> str:
    """`text` with the codes that a terminal would obey spelt out."""
    return _CONTROL.sub(lambda code: ascii(code.group())[1:-1], text)


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Print progress or a remark."""
    print(printable(text), file=sys.stderr, flush=True)


def cell(value: object) -> str:
    """A table's value as text: four decimals, and nothing for a missing value."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}"
    return "" if value is None or str(value) == "<NA>" else str(value)


def paragraph(text: str) -> None:
    """Print a sentence of the result, which a terminal breaks between words."""
    width = max(_width(), 20)
    say(textwrap.fill(text, width, subsequent_indent="  ", break_on_hyphens=False))


def print_table(
    frame: "pd.DataFrame",
    title: str | None = None,
    spare: Sequence[str] = (),
    shown: Callable[[object], str] = cell,
) -> None:
    """Print a table. Numbers are never cut short; in a pipe nothing is wrapped or left out.

    In a narrow terminal, headers break at underscores and text at spaces. If that is not enough,
    the `spare` columns go, from the first on.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    room = _width()
    columns = [
        _Column(printable(str(name)), [printable(shown(v)) for v in values], values.dtype.kind)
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
    if title:
        say(title)
    # Without a height too, rich takes a dumb terminal to be 80 columns wide.
    Console(width=10_000, height=25).print(table)
    if hidden:
        paragraph(f"A wider terminal also shows {', '.join(hidden)}.")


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
        from rich.cells import cell_len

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
    for column, width in zip(columns, widths, strict=True):
        column.width = width
    return hidden


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
