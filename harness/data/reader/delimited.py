"""From delimited UTF-8 text to a table."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import is_text, kind_of
from clusterboard.harness.data.reader.content import Content
from clusterboard.harness.data.reader.layout import HEAD, Layout, arrange, drop_footer
from clusterboard.harness.data.reader.limits import MAX_CELLS, MAX_ROWS, check_shape
from clusterboard.harness.data.reader.splitting import COMMENT, Record, find_separator, records
from clusterboard.harness.data.reader.table import Cells, Table
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

_LONGEST = 10_000_000
_CLOSING = re.compile(rb'(?:[^"]++|"")*+" *([,;|\t\r\n]|\Z)')
_PADDING = "\0" + "".join(filter(str.isspace, map(chr, range(0x3001))))


def read_delimited(data: Content, options: ReadOptions) -> Table:
    """The table without its titles, units and totals."""
    head, separator = _head(data), options.separator
    if declared := re.match(r'(?i)"?sep=([ -~\t])"?[,; \t]*(?=[\r\n])', head):
        separator, head = separator or declared[1], head[declared.end() :]
    separator = separator or find_separator(head)
    layout = arrange([row for row in records(head, separator) if row.filled], separator, options)
    table = read_body(data, replace(layout, skipped=max(layout.skipped, bool(declared))))
    # One empty row at the end is a row of gaps; a run of them is what a spreadsheet leaves.
    padded = re.search(rb'(\n[,;|\t"]+\r?){2}\s*\Z', data[-4096 - 8 * layout.width :])
    return drop_footer(table, bool(padded))


def read_body(data: Content, layout: Layout) -> Table:
    """The rows below the first `layout.skipped` lines. A line of separators alone is a row."""
    start = sum(len(line.encode()) for line in islice(_lines(data), layout.skipped))
    _check_rows(data, start, layout.width)
    notes = list(layout.notes)
    text = pa.py_buffer(data)[start:]
    columns = _regular(text, layout)
    if layout.separator == " ":
        columns = columns or _regular(_single_spaced(text), layout)
        if columns and _commented(columns[0]):
            columns = None
    if columns is None or any(_misquoted(cells, layout) for cells in columns):
        text = pa.py_buffer(_evened(data, layout, notes))
        columns = _regular(text, replace(layout, separator=","))
    if columns is None:
        raise UserError("A row is too long to read. Check the line ends and --separator.")
    check_shape(len(columns[0]), layout.width)
    if layout.width == 1 and re.search(rb"\n\r?\n[^\r\n]", text):
        notes.append("Empty lines are no rows. Write NA where a value is missing.")

    def place(row: int) -> str:
        rows = (record for record in _body(data, layout) if not _is_remark(record, layout))
        found = next(islice(rows, row, None), None)
        return f"line {found.first}" if found else f"row {row + 1}"

    columns = [pc.utf8_trim(cells, _PADDING) if _spaced(cells) else cells for cells in columns]
    about = {"format": "text", "separator": layout.separator}
    return Table(columns, layout.header, about, notes, place)


def _head(data: Content) -> str:
    """The first lines. They do not end within a quoted cell, unless nothing closes it."""
    lines, size, marks = [], 0, 0
    stray = None
    for line in _lines(data):
        lines.append(line)
        size, marks = size + len(line.encode()), marks + line.count('"')
        if len(lines) >= HEAD or (len(lines) > 10 and size > 50_000) or size > _LONGEST:
            if marks % 2 and stray is None:
                stray = not _CLOSING.match(data, size)
            if marks % 2 == 0 or stray or size > _LONGEST:
                break
    return "".join(lines)


def _lines(data: Content) -> Iterator[str]:
    text = io.TextIOWrapper(pa.BufferReader(pa.py_buffer(data)), encoding="utf-8", newline="")
    while line := text.readline(_LONGEST):
        if len(line) == _LONGEST:
            raise UserError(
                f"A line is beyond the limit of {_LONGEST:,} characters. Is it a table?"
            )
        yield line


def _body(data: Content, layout: Layout) -> Iterator[Record]:
    rows = records(str(data, "utf-8"), layout.separator)
    return (
        row
        for row in rows
        if row.first > layout.skipped and (len(row.cells) >= layout.width or row.filled)
    )


def _check_rows(data: Content, start: int, width: int) -> None:
    """Count the lines before parsing them, unless the first show the limits to be far away."""
    sample = data[start : start + 65536]
    end = "\n" if b"\n" in sample else "\r"
    expected = (sample.count(end.encode()) + 1) * len(data) / 65536
    if 4 * expected > min(MAX_ROWS, MAX_CELLS / width):
        check_shape(data[start:].count(end.encode()), width)


def _regular(text: pa.Buffer, layout: Layout) -> list[Cells] | None:
    """The columns; None unless all rows have the same width."""
    names = [str(at) for at in range(layout.width)]
    if not text.size:
        return [pa.chunked_array([], pa.string()) for _ in names]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**21, 8000 * len(names)))
    # The slower way copes with line ends in cells, and keeps a stray word so that it can be named.
    for floats, spanning in ((layout.floats, False), (frozenset(), True)):
        types = {name: pa.float64() if int(name) in floats else pa.string() for name in names}
        parsing = pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=spanning)
        converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "NA"])
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(pa.BufferReader(text), reading, parsing, converting)
            return list(table.columns)
    return None


def _single_spaced(text: pa.Buffer) -> pa.Buffer:
    """Aligned columns with one space between cells, and none at the ends of a line."""
    codes = np.frombuffer(text, np.uint8)
    quoted = np.logical_xor.accumulate(codes == ord('"'))
    codes = np.where((codes == ord("\t")) & ~quoted, np.uint8(ord(" ")), codes)
    for pad, neighbour in (((1, 0), slice(-1)), ((0, 1), slice(1, None))):
        kept = quoted | (codes != ord(" ")) | np.pad(codes > ord(" "), pad)[neighbour]
        codes, quoted = codes[kept], quoted[kept]
    return pa.py_buffer(codes)


def _commented(first: Cells) -> bool:
    """Whether a comment may have split at its spaces into as many fields as a row."""
    return is_text(first) and bool(pc.any(pc.match_substring_regex(first, "^(#|%|//)")).as_py())


def _spaced(cells: Cells) -> bool:
    # All white space has a byte that is negative or at most 32 as int8, and most columns have none.
    contents = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    return is_text(cells) and any(content.min(initial=127) <= 32 for content in contents)


def _misquoted(cells: Cells, layout: Layout) -> bool:
    """Whether a cell may have swallowed rows, or its quotation mark comes after a space."""
    if not _spaced(cells):
        return False
    odd = cells.filter(pc.match_substring_regex(cells, r'^ +"|[\r\n]'))
    wide = pc.greater_equal(pc.count_substring(odd, layout.separator), layout.width - 1)
    return bool(pc.any(pc.or_(wide, pc.starts_with(odd, " "))).as_py())


def _is_remark(record: Record, layout: Layout) -> bool:
    """Whether a line among the data is a comment, or prose in place of a row."""
    first = record.cells[0]
    if COMMENT.match(first):
        return len(record.cells) != layout.width or (layout.separator == " " and record.comment)
    return len(record.cells) == 1 < layout.width and kind_of(first) == "word"


def _evened(data: Content, layout: Layout, notes: list[str]) -> bytes:
    """The body as regular CSV, which is all that Arrow reads. Refuses a row that may be shifted."""
    width = layout.width
    named = max((at for at, name in enumerate(layout.header or (), 1) if name), default=width)
    text = io.StringIO()
    writer = csv.writer(text)
    remarks, spanning = [], []
    for record in _body(data, layout):
        line, cells = record.first, record.cells
        if _is_remark(record, layout):
            remarks.append(line)
            continue
        if len(cells) > width and layout.separator == "\t" and len(record.filled) == width:
            cells = record.filled
        if len(cells) < named or any(cells[width:]):
            raise UserError(
                f"Line {line} has {counted(len(cells), 'field')}, but the table has "
                f"{counted(width, 'column')}. Correct that line, or give the right --separator."
            )
        if record.last > line:
            spanning.append(line)
        writer.writerow(cells[:width] + [""] * (width - len(cells)))
    if remarks:
        notes.append(f"Skipped {counted(len(remarks), 'line')} of text, from line {remarks[0]}.")
    if spanning:
        rows = counted(len(spanning), "row")
        notes.append(f"Quoted text runs over several lines in {rows}, from line {spanning[0]}.")
    return text.getvalue().encode()
