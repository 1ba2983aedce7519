"""Tables as an Excel workbook, in which text stays text."""

import io
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import pandas as pd

from clusterboard.harness.errors import UserError

MOST_ROWS = 1_048_575
"""What a sheet holds under its headings."""
MOST_COLUMNS = 16_384
_NARROWEST, _WIDEST = 9, 45
_TEXT = {"align": "left", "indent": 1}
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#f5f7fa", "text_wrap": True}


@dataclass(frozen=True)
class Styled:
    """A cell's value, with a number format such as "0%" and a colour behind it."""

    value: object
    format: str = "General"
    colour: str = "#ffffff"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table, with a title and sentences above it."""

    table: pd.DataFrame
    above: Sequence[str] = ()
    widths: Sequence[int] = ()
    """In letters. With these the sheet is one to read: text wraps, and it prints one page wide."""


def workbook(sheets: Mapping[str, Sheet | pd.DataFrame]) -> bytes:
    """An .xlsx file. The same tables give the same bytes."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        style = cache(lambda **look: book.add_format({"valign": "top", **look}))
        for name, content in sheets.items():
            sheet = content if isinstance(content, Sheet) else Sheet(content)
            rows, columns = sheet.table.shape
            if rows + len(sheet.above) > MOST_ROWS or columns > MOST_COLUMNS:
                raise UserError(
                    f"Excel holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, and this table "
                    f"has {rows:,} and {columns:,}. Write a .csv or .parquet file instead."
                )
            _fill(book.add_worksheet(name), sheet, style)
    return file.getvalue()


def _fill(page: Any, sheet: Sheet, style: Callable[..., Any]) -> None:
    table, widths = sheet.table, sheet.widths or _widths(sheet.table)
    for column, width in enumerate(widths):
        page.set_column(column, column, width)
    for row, line in enumerate(sheet.above):
        look = style(text_wrap=True) if row else style(bold=True, font_size=15)
        page.set_row(row, _height([line], [sum(widths)]) if row else 26)
        page.merge_range(row, 0, row, len(widths) - 1, "", look)
        page.write_string(row, 0, line, look)
    top = len(sheet.above) + bool(sheet.above)
    page.set_row(top, _height(table.columns, widths))
    for column, (name, values) in enumerate(table.items()):
        worded = all(isinstance(value, str) for value in values.dropna()[:1])
        side = _TEXT if worded else {"align": "right"}
        page.write_string(top, column, str(name), style(**_HEADING, **side))
    text = style(**_TEXT, text_wrap=bool(sheet.widths))
    cells = (values.astype(object).where(values.notna(), None) for _, values in table.items())
    for row, record in enumerate(zip(*(values.tolist() for values in cells), strict=True), top + 1):
        if sheet.widths:
            page.set_row(row, _height(record, widths))
        for column, value in enumerate(record):
            look = None
            if isinstance(value, Styled):
                form = {"num_format": value.format, "bg_color": value.colour, "align": "right"}
                value, look = value.value, style(text_wrap=True, **form)
            if isinstance(value, str):
                page.write_string(row, column, value, look or text)
            elif value is not None and math.isfinite(value):
                page.write_number(row, column, value, look)
    page.repeat_rows(top)
    if not sheet.above:
        page.freeze_panes(1, 1)
    if sheet.widths:
        page.hide_gridlines(2)
        page.set_landscape()
        page.fit_to_pages(1, 0)
    else:
        page.autofilter(top, 0, top + len(table), table.shape[1] - 1)


def _height(cells: Iterable[object], widths: Sequence[int]) -> int:
    """In points. Not every program makes a row as tall as its wrapped text."""
    lines = [1]
    for cell, width in zip(cells, widths, strict=True):
        if isinstance(text := cell.value if isinstance(cell, Styled) else cell, str):
            lines.append(sum(len(textwrap.wrap(part, width - 2)) for part in text.splitlines()))
    return 15 * max(lines) + 4


def _widths(table: pd.DataFrame) -> list[int]:
    """Room for the heading beside its filter button, and for the first rows' text."""
    widths = []
    for name, values in table.head(200).items():
        texts = [len(value) + 3 for value in values if isinstance(value, str)]
        widths.append(min(max(_NARROWEST, len(str(name)) + 4, *texts), _WIDEST))
    return widths
