"""Writing to the terminal, where users' text must stay text."""

import math
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def print_table(frame: "pd.DataFrame", title: str | None = None) -> None:
    """Print a table. Numbers are never cut short; in a pipe nothing is wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name, values in frame.items():
        numeric = values.dtype.kind in "iuf"
        table.add_column(
            Text(printable(str(name))),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=max((len(cell(value)) for value in values), default=0) if numeric else None,
        )
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(printable(cell(value))) for value in row))
    if title:
        say(title)
    Console(width=None if sys.stdout.isatty() else 10_000).print(table, crop=False)
