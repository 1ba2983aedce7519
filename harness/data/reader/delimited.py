"""Delimited text, from bytes to a table of text cells."""

import codecs
import csv
import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import is_text, kind_of
from clusterboard.harness.data.reader.layout import COMMENT, Layout, Record, find_layout, records
from clusterboard.harness.data.reader.limits import MAX_CELLS, MAX_ROWS, check_shape
from clusterboard.harness.data.reader.table import Cells, Table, each
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

Content: TypeAlias = bytes | mmap.mmap

_ENCODINGS = [
    *("utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"),
    *("cp932", "cp949", "gb18030", "big5"),
]
"""What spreadsheets write most. A table has too few words to tell Latin code pages apart."""
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale|average|mean):?")
_LONGEST = 10_000_000


def as_utf8(data: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in UTF-8 without a byte-order mark or NULs, and the encoding that it had."""
    if encoding or not _is_ascii(data):
        data = data[:]
        if encoding is None and not _is_utf8(data):
            from charset_normalizer import from_bytes

            match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
            encoding = match.encoding if match else "cp1252"
        try:
            data = data.decode(encoding).encode() if encoding else data
        except (UnicodeError, LookupError):
            raise UserError(
                f"This is a binary file, or not {encoding} text. Save as CSV, or give --encoding."
            ) from None
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", data[:4096])) > len(data[:4096]) / 20:
        raise UserError("This is a binary file, not a table. Save it as CSV, Excel or Parquet.")
    if isinstance(data, bytes):
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
    return data[:-1] if data[-1:] == b"\x1a" else data, encoding or "utf-8"


def read_delimited(data: Content, options: ReadOptions) -> Table:
    """The table in UTF-8 text, without titles, units, blank rows and totals."""
    head, size = [], 0
    for line in _lines(data):
        head.append(line)
        size += len(line)
        if len(head) >= 120 or (len(head) > 10 and size > 50_000) or size > _LONGEST:
            break
    try:
        layout = find_layout(head or [""], options)
    except csv.Error as error:
        raise UserError(f"This is not a delimited table ({error}). Save it as CSV.") from None
    table = read_body(data, layout)
    _drop_footer(table)
    return table


def read_body(data: Content, layout: Layout) -> Table:
    """The rows below the first `layout.skipped` lines."""
    start = sum(len(line.encode()) for line in islice(_lines(data), layout.skipped))
    _check_rows(data, start, layout.width)
    notes = list(layout.notes)
    quoted = data.find(layout.quote.encode(), start) >= 0
    unpaired = quoted and data[start:].count(layout.quote.encode()) % 2 == 1
    padded = quoted and data.find(f"{layout.separator} {layout.quote}".encode(), start) >= 0
    commented = re.search(rb"\n(# |%|//)", data[start : start + 65536])
    text = pa.py_buffer(data)[start:]
    columns = None if unpaired or padded or commented else _regular(text, layout, quoted)
    if columns is None:
        text = pa.py_buffer(_evened(data, layout, unpaired, notes))
        columns = _regular(text, replace(layout, separator=",", quote='"'), quoted=True)
    if columns is None:
        raise UserError("A row is too long to read. Check the line ends and --separator.")
    check_shape(len(columns[0]), layout.width)

    def place(row: int) -> str:
        rows = (record for record in _body(data, layout) if not _is_remark(record, layout))
        found = next(islice(rows, row, None), None)
        return f"line {found.first + layout.skipped}" if found else f"row {row + 1}"

    about = {"format": "text", "separator": layout.separator}
    return Table(columns, layout.header, about, notes, place)


def _is_ascii(data: Content) -> bool:
    """And without NULs."""
    parts = np.array_split(np.frombuffer(data, np.int8), 8)
    return all(each(lambda part: part.min(initial=1) > 0, parts, len(data) // 100))


def _is_utf8(data: bytes) -> bool:
    """UTF-16 without a byte-order mark can be valid UTF-8 too, but half of it is zeros."""
    valid = len(data.decode(errors="ignore").encode()) == len(data)
    return valid and data.count(0, 0, 100) < len(data[:100]) / 4


def _lines(data: Content) -> Iterator[str]:
    text = io.TextIOWrapper(pa.BufferReader(pa.py_buffer(data)), encoding="utf-8", newline="")
    while line := text.readline(_LONGEST):
        if len(line) == _LONGEST:
            raise UserError(
                f"A line is beyond the limit of {_LONGEST:,} characters. Is it a table?"
            )
        yield line


def _body(data: Content, layout: Layout, strict: bool = False) -> Iterator[Record]:
    lines = islice(_lines(data), layout.skipped, None)
    return records(lines, layout.separator, layout.quote, strict)


def _check_rows(data: Content, start: int, width: int) -> None:
    """Count the lines before parsing them, unless the first show the limits to be far away."""
    sample = data[start : start + 65536]
    end = "\n" if b"\n" in sample else "\r"
    expected = (sample.count(end.encode()) + 1) * len(data) / 65536
    if 4 * expected > min(MAX_ROWS, MAX_CELLS / width):
        check_shape(data[start:].count(end.encode()), width)


def _regular(text: pa.Buffer, layout: Layout, quoted: bool) -> list[Cells] | None:
    """The columns without blank rows; None unless all rows have the same width."""
    names = [str(at) for at in range(layout.width)]
    if not text.size:
        return [pa.chunked_array([], pa.string()) for _ in names]
    types = {name: pa.float64() if int(name) in layout.floats else pa.string() for name in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**21, 4000 * len(names))),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=quoted and layout.quote,
                escape_char="\\" if layout.quote == "'" else False,
                newlines_in_values=quoted,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=["", "NA"], check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        pass
    else:
        columns = [_trimmed(cells) if is_text(cells) else cells for cells in table.columns]
        if (blank := _blank_rows(columns)) is None:
            return columns
        if not layout.floats:
            return [cells.filter(pc.invert(blank)) for cells in columns]
    # Only as text can a stray word be named, or a blank row be told from a row of NA.
    return _regular(text, replace(layout, floats=frozenset()), quoted) if layout.floats else None


def _trimmed(cells: Cells) -> Cells:
    # All white space has a byte that is negative or at most 32 as int8, and most columns have none.
    contents = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    spaced = any(content.min(initial=127) <= 32 for content in contents)
    return pc.utf8_trim_whitespace(cells) if spaced else cells


def _is_remark(record: Record, layout: Layout) -> bool:
    """Whether a line among the data is a comment, or prose in place of a row."""
    first = record.cells[0]
    if COMMENT.match(first):
        return len(record.cells) != layout.width or layout.separator == " "
    return len(record.cells) == 1 < layout.width and kind_of(first) == "word"


def _evened(data: Content, layout: Layout, strict: bool, notes: list[str]) -> bytes:
    """The body as regular CSV, which is all that Arrow reads. Refuses a row that may be shifted."""
    width, line = layout.width, layout.skipped
    named = max((at for at, name in enumerate(layout.header or (), 1) if name), default=width)
    text = io.StringIO()
    writer = csv.writer(text)
    remarks = []
    try:
        for record in _body(data, layout, strict):
            line, cells = record.last + layout.skipped, record.cells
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
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
    except csv.Error:
        raise UserError(f"A quotation mark on line {line + 1} is not closed. Correct it.") from None
    if remarks:
        notes.append(f"Skipped {counted(len(remarks), 'line')} of text, from line {remarks[0]}.")
    return text.getvalue().encode()


def _blank_rows(columns: list[Cells]) -> Cells | None:
    blank = pa.scalar(True)
    for cells in columns:
        empty = pc.equal(pc.binary_length(cells), 0) if is_text(cells) else cells.is_null()
        blank = pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return None
    return blank


def _drop_footer(table: Table) -> None:
    """Remove a spreadsheet's last rows of totals, and notes that stand below numbers."""
    while len(table) > 2:
        last = len(table) - 1
        row = [
            str(value) if (value := cells[last].as_py()) is not None else ""
            for cells in table.columns
        ]
        first = next(at for at, cell in enumerate(row) if cell)
        cells = table.columns[first]
        total = _TOTAL.fullmatch(row[first]) and pc.index(cells, row[first]).as_py() == last
        note = (
            sum(map(bool, row)) == 1 < len(row)
            and kind_of(row[first]) == "word"
            and kind_of(str(cells[0].as_py())) == "number"
        )
        if not (total or note):
            return
        table.notes.append(f"Skipped the row {row[first][:40]!r} below the table.")
        table.columns = [cells.slice(0, last) for cells in table.columns]
