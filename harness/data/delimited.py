"""Delimited text, from bytes to a table of text cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterboard.harness.data.cells import kind_of
from clusterboard.harness.data.layout import COMMENT, Layout, Record, find_layout, records
from clusterboard.harness.data.limits import check_shape
from clusterboard.harness.data.options import ReadOptions
from clusterboard.harness.data.table import Cells, Table, counted
from clusterboard.harness.errors import UserError

_ENCODINGS = [
    *("utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_8", "cp1252", "cp1250", "cp1251"),
    *("cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"),
]
"""What spreadsheets write. Among all code pages, a table's few words are too little to go on."""
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale|average|mean):?")
_BLOCK = 1 << 22


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it had."""
    if encoding is None and (not data.isascii() or b"\0" in data[:64]):
        from charset_normalizer import from_bytes

        match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
        encoding = match.encoding if match else "utf-8"
    try:
        data = data.decode(encoding).encode() if encoding else data
    except (UnicodeError, LookupError):
        raise UserError(
            f"This is not a table in {encoding} text. Save it as CSV, or give its --encoding."
        ) from None
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", data[:4096])) > len(data[:4096]) / 20:
        raise UserError("This is a binary file, not a table. Save it as CSV, Excel or Parquet.")
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return data.replace(b"\0", b"") if b"\0" in data else data, encoding or "utf-8"


def read_delimited(data: bytes, options: ReadOptions) -> Table:
    """The table in UTF-8 text, without titles, units, blank rows and totals."""
    head, size = [], 0
    for line in _lines(data):
        head.append(line)
        size += len(line)
        if len(head) >= 200 or (len(head) > 5 and size > 200_000) or size > 4 * _BLOCK:
            break
    try:
        layout = find_layout(head or [""], options)
    except csv.Error as error:
        raise UserError(f"This is not a delimited table ({error}). Save it as CSV.") from None
    table = read_body(data, layout)
    _drop_footer(table)
    return table


def read_body(data: bytes, layout: Layout) -> Table:
    """The rows below the first `layout.skipped` lines."""
    start = sum(len(line.encode()) for line in islice(_lines(data), layout.skipped))
    check_shape(_count(data, start, "\n") or _count(data, start, "\r"), layout.width)
    notes = list(layout.notes)
    quoted = data.find(layout.quote.encode(), start) >= 0
    unpaired = quoted and _count(data, start, layout.quote) % 2 == 1
    padded = quoted and f"{layout.separator} {layout.quote}".encode() in data
    try:
        if unpaired or padded or re.search(rb"(?m)^(#|%|//)", data[start : start + 65536]):
            raise pa.ArrowInvalid
        columns = _parse(pa.py_buffer(data)[start:], layout, quoted)
    except pa.ArrowInvalid:
        text = _evened(data, layout, unpaired, notes)
        columns = _parse(pa.py_buffer(text), replace(layout, separator=",", quote='"'), True)

    def place(row: int) -> str:
        rows = (record for record in _body(data, layout) if not _is_remark(record, layout))
        found = next(islice(rows, row, None), None)
        return f"line {found.first + layout.skipped}" if found else f"row {row + 1}"

    about = {"format": "text", "separator": layout.separator}
    return Table(_without_blank_rows(columns), layout.header, about, notes, place)


def _lines(data: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    return iter(lambda: text.readline(4 * _BLOCK), "")


def _body(data: bytes, layout: Layout, strict: bool = False) -> Iterator[Record]:
    lines = islice(_lines(data), layout.skipped, None)
    return records(lines, layout.separator, layout.quote, strict)


def _count(data: bytes, start: int, character: str) -> int:
    """As `bytes.count`, several times faster."""
    codes = np.frombuffer(data, dtype=np.uint8)
    blocks = (codes[at : at + 2**18] for at in range(start, len(codes), 2**18))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _parse(text: pa.Buffer, layout: Layout, quoted: bool) -> list[Cells]:
    names = [str(at) for at in range(layout.width)]
    if not text.size:
        return [pa.chunked_array([], pa.string()) for _ in names]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=max(_BLOCK, 2000 * layout.width)),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            quote_char=layout.quote,
            escape_char="\\" if layout.quote == "'" else False,
            newlines_in_values=quoted,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return [_trimmed(cells) for cells in table.columns]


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


def _evened(data: bytes, layout: Layout, strict: bool, notes: list[str]) -> bytes:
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


def _without_blank_rows(columns: list[Cells]) -> list[Cells]:
    blank = pa.scalar(True)
    for cells in columns:
        blank = pc.and_(blank, pc.equal(pc.binary_length(cells), 0))
        if not pc.any(blank).as_py():
            return columns
    return [cells.filter(pc.invert(blank)) for cells in columns]


def _drop_footer(table: Table) -> None:
    """Remove a spreadsheet's last rows of totals, and notes that stand below numbers."""
    while len(table) > 2:
        last = len(table) - 1
        row = [cells[last].as_py() for cells in table.columns]
        first = next(at for at, cell in enumerate(row) if cell)
        cells = table.columns[first]
        total = _TOTAL.fullmatch(row[first]) and pc.index(cells, row[first]).as_py() == last
        note = (
            sum(map(bool, row)) == 1 < len(row)
            and kind_of(row[first]) == "word"
            and kind_of(cells[0].as_py()) == "number"
        )
        if not (total or note):
            return
        table.notes.append(f"Skipped the row {row[first][:40]!r} below the table.")
        table.columns = [cells.slice(0, last) for cells in table.columns]
