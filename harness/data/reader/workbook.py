"""From an Excel workbook to a table, which is found in its sheet as in any text file."""

import io
import re
import warnings
from dataclasses import replace
from datetime import datetime
from typing import Any

import pandas as pd
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.content import Content
from clusterboard.harness.data.reader.frames import typed_cells
from clusterboard.harness.data.reader.layout import HEAD, arrange, drop_footer
from clusterboard.harness.data.reader.limits import check_shape
from clusterboard.harness.data.reader.splitting import Record
from clusterboard.harness.data.reader.table import Table, find
from clusterboard.harness.output.wording import listing


def from_workbook(data: Content, options: ReadOptions) -> Table:
    """The sheet that `options` names, or else the likeliest."""
    with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
        reader.read()
        sheets = reader.wb.worksheets
        titles = [sheet.title for sheet in sheets]
        for sheet in sheets:
            sheet.reset_dimensions()  # Many writers state them wrongly.
        if options.sheet is None:
            sheet = max(sheets, key=_promise)
        else:
            sheet = sheets[find(options.sheet, titles, "--sheet", "sheet")]
        rows, width = [], 1
        for row in sheet.iter_rows():
            rows.append([_value(cell) for cell in row])
            width = max(width, len(row))
            check_shape(len(rows), width)
        parts = {entry.name: part.target for entry, part in reader.parser.find_sheets()}
    grid = pd.DataFrame([row + [None] * (width - len(row)) for row in rows], dtype=object)
    _fill_merged(grid, reader.archive.read(parts[sheet.title]))
    filled = grid.dropna(how="all")
    shown = filled.head(HEAD).fillna("").map(str).itertuples()
    layout = arrange([Record(at + 1, at + 1, cells) for at, *cells in shown], ",", options)
    body = grid.loc[max(layout.skipped, filled.index[0]) : filled.index[-1]]
    names = layout.header or [f"column {at + 1}" for at in body]
    columns = [typed_cells(body[at].rename(name), options) for at, name in enumerate(names)]
    about = {"format": "Excel", "sheet": sheet.title}
    table = Table(columns, layout.header, about, list(layout.notes))
    if options.sheet is None and len(titles) > 1:
        table.notes.append(f"Read sheet {sheet.title!r} of {listing(titles)}; --sheet chooses.")
    return drop_footer(replace(table, place=lambda row: f"row {body.index[row] + 1}"))


def _promise(sheet: Any) -> tuple[bool, int]:
    """Ranks a visible sheet of numbers above a cover or a summary; of equals, the first wins."""
    rows = sheet.iter_rows(max_row=100, values_only=True)
    numeric = sum(any(isinstance(cell, int | float) for cell in row) for row in rows)
    return sheet.sheet_state == "visible", min(numeric, 10)


def _value(cell: Any) -> Any:
    """Numbers and truth values as they are; codes, dates and text as they are shown."""
    value = cell.value
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(value.splitlines()).strip() or None if isinstance(value, str) else value


def _fill_merged(grid: pd.DataFrame, xml: bytes) -> None:
    """Give a merged range's value to all its cells, unless it is a title alone in its row.

    openpyxl tells the ranges only after loading every sheet whole, which no limit could stop.
    """
    for span in re.findall(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)""", xml):
        left, top, right, bottom = range_boundaries(span.decode())
        block = slice(top - 1, bottom), slice(left - 1, right)
        if grid.iloc[block].size and grid.iloc[top - 1].count() > 1:
            grid.iloc[block] = grid.iloc[top - 1, left - 1]
