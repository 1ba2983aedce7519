"""From a file of any format, a DataFrame or an array to a table."""

import csv
import gzip
import io
import mmap
import re
import warnings
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import is_flag
from clusterboard.harness.data.reader.delimited import Content, as_utf8, read_body, read_delimited
from clusterboard.harness.data.reader.layout import Layout
from clusterboard.harness.data.reader.limits import check_bytes, check_shape
from clusterboard.harness.data.reader.table import Cells, Table, find
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing

Source: TypeAlias = Path | pd.DataFrame | NDArray[Any]

SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff"}
    | {".xlsx", ".xlsm", ".parquet", ".pq", ".npy"}
)
_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'((?:\\.|[^'])*)'|"([^"]*)"|([^\s{]+))""")


def stem(path: Path) -> str:
    """A file's name without its format's suffix and `.gz`."""
    return (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem


def load_table(source: Source, options: ReadOptions) -> Table:
    """A file's format is told from its content, since suffixes such as .data say nothing."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "DataFrame")
    if not isinstance(source, Path):
        return _from_array(source, "array")
    data = read_content(source)
    for magic, name, reader in (
        (b"PK\3\4", "an Excel workbook", _from_excel),
        (b"PAR1", "Parquet", _from_parquet),
        (b"\x93NUMPY", "a NumPy array", _from_npy),
    ):
        if data[: len(magic)] == magic and b"\0" in data[:1000]:
            try:
                return reader(data[:], options)
            except UserError:
                raise
            except Exception as error:  # Each library has errors of its own for a damaged file.
                raise UserError(f"Cannot read it as {name} ({error}). Save it as CSV.") from None
    if data[:4] == b"\xd0\xcf\x11\xe0":
        raise UserError("This is an old (.xls) or encrypted workbook. Save it as .xlsx or CSV.")
    data, encoding = as_utf8(data, options.encoding)
    if re.match(rb'\s*\{\s*"', data[:1000]):
        import pyarrow.json

        with suppress(pa.ArrowInvalid):
            records = pyarrow.json.read_json(pa.BufferReader(pa.py_buffer(data)))
            return _from_frame(records.to_pandas(integer_object_nulls=True), "JSON")
    if re.match(rb'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|%PDF)', data[:1000]):
        raise UserError("This is a document (JSON, XML or PDF), not a table. Save it as CSV.")
    is_arff = re.match(rb"(?i)(\s|%[^\r\n]*+)*+@relation\s", data)
    table = _from_arff(data[:]) if is_arff else read_delimited(data, options)
    table.layout["encoding"] = encoding
    return table


def read_content(path: Path) -> Content:
    """A file's content, unpacked if it is gzipped."""
    try:
        check_bytes(size := path.stat().st_size)
        with path.open("rb") as file:
            # Copying a large file into memory would take a third as long as parsing it.
            data: Content = (
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                if size > 2**20
                else file.read()
            )
        if data[:2] != b"\x1f\x8b":
            return data
        # The last four bytes give the unpacked size modulo 2³², which refuses most at once.
        stated = int.from_bytes(data[-4:], "little")
        unpacked = io.BytesIO()
        with gzip.open(io.BytesIO(data)) as stream:
            while block := stream.read(1 << 24):
                unpacked.write(block)
                check_bytes(max(unpacked.tell(), stated if len(block) == 1 << 24 else 0))
        return unpacked.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read the file ({cause}). Check the path and the file.") from None


def _from_array(source: Any, kind: str) -> Table:
    array = np.asanyarray(source)  # A masked array keeps its gaps.
    if array.ndim == 0:
        raise UserError(
            f"Cannot read a {type(source).__name__}. Give a DataFrame or a dense array."
        )
    if array.ndim > 2:
        raise UserError(f"The array has shape {array.shape}. Give dense rows × columns.")
    check_shape(len(array), array.shape[1] if array.ndim == 2 else 1)
    array = array.astype(np.int8 if array.dtype == bool else array.dtype.newbyteorder("="))
    return _from_frame(pd.DataFrame(array, copy=False), kind)


def _from_frame(frame: pd.DataFrame, kind: str) -> Table:
    check_shape(*frame.shape)
    series = [column for _, column in frame.items()]
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    header = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    index = None
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        index = len(series)
        series.append(frame.index.to_flat_index().to_series())
        header.append(str(frame.index.name or ""))
    categories = frozenset(at for at, column in enumerate(series) if column.dtype == "category")
    columns = [_cells(column) for column in series]
    return Table(
        columns, None if unnamed else header, {"format": kind}, categories=categories, index=index
    )


def _cells(column: pd.Series) -> Cells:
    if column.dtype.kind in "iuf":
        if isinstance(column.dtype, pd.SparseDtype) or column.dtype.kind == "f":
            column = column.to_numpy(dtype=np.float64, na_value=np.nan)
        return pa.chunked_array(pa.array(column, from_pandas=True))
    if column.dtype.kind in "bO" and column.dtype not in ("category", "string", "str"):
        with suppress(pa.ArrowException, TypeError, OverflowError):  # The types are mixed.
            cells = pa.chunked_array(pa.array(column, from_pandas=True))
            if is_flag(cells):
                return cells
            if "binary" in str(cells.type):
                return cells.cast(pa.large_binary())
            if re.fullmatch(r"\w*list<\w+: (u?int\d+|\w*float|double)>.*", str(cells.type)):
                return cells.cast(pa.list_(pa.float64()), safe=False)
    text = pa.chunked_array(pa.array(column.astype("string"))).cast(pa.string())
    return pc.utf8_trim_whitespace(text.fill_null(""))


def _from_npy(data: bytes, _: ReadOptions) -> Table:
    return _from_array(np.load(io.BytesIO(data), allow_pickle=False), "npy")


def _from_parquet(data: bytes, _: ReadOptions) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return _from_frame(file.read().to_pandas(integer_object_nulls=True), "Parquet")


def _from_excel(data: bytes, options: ReadOptions) -> Table:
    """A sheet goes by way of text, where titles, names and totals are found as in any CSV file."""
    import openpyxl

    check_bytes(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
    with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = book.worksheets
        titles = [sheet.title for sheet in sheets]
        for sheet in sheets:
            sheet.reset_dimensions()  # Many writers state them wrongly.
        if options.sheet is None:
            sheet = max(sheets, key=_promise)
        else:
            sheet = sheets[find(options.sheet, titles, "--sheet", "sheet")]
        rows, width = [], 1
        for row in sheet.iter_rows():
            rows.append([_shown(cell) for cell in row])
            width = max(width, len(row))
            check_shape(len(rows), width)
    text = io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    table = read_delimited(text.getvalue().encode(), replace(options, separator=","))
    table.layout |= {"format": "Excel", "sheet": sheet.title}
    if options.sheet is None and len(titles) > 1:
        table.notes.append(f"Read sheet {sheet.title!r} of {listing(titles)}; --sheet chooses.")
    return table


def _promise(sheet: Any) -> tuple[bool, int]:
    """Ranks a visible sheet of numbers above a cover or a summary; of equals, the first wins."""
    rows = sheet.iter_rows(max_row=100, values_only=True)
    numeric = sum(any(isinstance(cell, int | float) for cell in row) for row in rows)
    return sheet.sheet_state == "visible", min(numeric, 10)


def _shown(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    text = str(cell.value)
    return text.removesuffix(" 00:00:00") if cell.is_date else " ".join(text.splitlines())


def _from_arff(data: bytes) -> Table:
    """Only the names are taken from the declarations, since numbers are often declared nominal."""
    data = re.sub(rb"\r(?!\n)", b"\n", data)
    marker = re.search(rb"(?im)^[ \t]*@data\b.*\n?", data)
    head = data[: marker.end()] if marker else b""
    names = ["".join(groups) for groups in _ATTRIBUTE.findall(head.decode())]
    body = re.sub(rb"(?m)^\s*%.*", b"", data[len(head) : len(head) + 65536]).strip()
    if not names or body.startswith(b"{"):
        raise UserError("This ARFF file is sparse, or lacks @attribute or @data. Save it as CSV.")
    separator = "," if b"," in body or len(names) == 1 else " "
    quote = '"' if re.search(rb'(?m)(^|,)\s*"', body) else "'"
    table = read_body(data, Layout(separator, len(names), names, len(head.splitlines()), (), quote))
    table.layout["format"] = "ARFF"
    return table
