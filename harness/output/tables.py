"""A table as plain text, CSV, JSON, Markdown or LaTeX. Users' text stays text in each."""

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from clusterboard.harness.errors import unknown
from clusterboard.harness.output.latex import latex_text, tabular
from clusterboard.harness.output.plain import cell, plain_table
from clusterboard.harness.output.spreadsheet import to_csv_text

# An underscore inside a word marks no emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def render(frame: pd.DataFrame, format: str) -> str:
    """The frame without its index, ending in a line break. CSV and JSON keep every digit."""
    if format not in _WRITERS:
        raise unknown("format", format, _WRITERS)
    return _WRITERS[format](frame)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain JSON data, with None for what is missing or infinite."""
    known = frame.notna() & ~frame.isin([math.inf, -math.inf])
    rows: list[dict[str, Any]] = frame.astype(object).where(known, None).to_dict("records")
    return rows


def json_text(data: object) -> str:
    """Strict JSON in ASCII, which no terminal obeys."""
    return json.dumps(data, indent=1, allow_nan=False) + "\n"


def markdown_text(text: str) -> str:
    """`text` with Markdown's and HTML's signs escaped."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def markdown_table(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """A header and rows of cells that are Markdown already."""
    rule = ["---:" if right else "---" for right in numeric]
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], rule, *rows[1:]))


def _rows(frame: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and then each row."""
    rows = [frame.columns, *frame.itertuples(index=False, name=None)]
    return [[escape(cell(value)) for value in row] for row in rows]


def _numeric(frame: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in frame.dtypes]


def _latex(frame: pd.DataFrame) -> str:
    header, *body = _rows(frame, latex_text)
    return tabular("".join("r" if numeric else "l" for numeric in _numeric(frame)), [header], body)


_WRITERS: dict[str, Callable[[pd.DataFrame], str]] = {
    "table": lambda frame: plain_table(frame)[0],
    "csv": to_csv_text,
    "json": lambda frame: json_text(records(frame)),
    "markdown": lambda frame: markdown_table(_rows(frame, markdown_text), _numeric(frame)),
    "latex": _latex,
}
