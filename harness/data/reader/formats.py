"""From a file of any format, a DataFrame or an array to a table."""

import codecs
import io
import json
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from clusterboard.harness.config.reading import STDIN, ReadOptions
from clusterboard.harness.data.reader.content import PROSE, Content, as_utf8, read_content
from clusterboard.harness.data.reader.delimited import read_body, read_delimited
from clusterboard.harness.data.reader.frames import from_array, from_frame
from clusterboard.harness.data.reader.layout import Layout
from clusterboard.harness.data.reader.limits import check_bytes, check_shape
from clusterboard.harness.data.reader.table import Table, find
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing

Source: TypeAlias = Path | pd.DataFrame | NDArray[Any]

SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", ".jsonl", ".ndjson"}
    | {".xlsx", ".xlsm", ".parquet", ".pq", ".npy", ".npz"}
)
_NO_TABLE = rb"\s*(<[?!]|<html|%PDF)|([^\0-\x08\x0e-\x19]*+[\0-\x19]){50}"
_QUOTED = "|".join(rf"{mark}(?<![^\s,].)(?:[^{mark}\\\n]++|\\.)*+{mark}" for mark in "'\"")
_ATTRIBUTE = re.compile(rf"(?im)^\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{?)")


def unpacked(path: Path) -> Path:
    """The name that a packed file had before."""
    return Path(re.sub(r"(?i)(?<=.)\.(gz|bz2|xz|zip)$", "", path.name))


def stem(path: Path) -> str:
    """A table's name: its file's, without the suffixes."""
    return "stdin" if path == STDIN else unpacked(path.resolve() if path.is_dir() else path).stem


def load_table(source: Source, options: ReadOptions) -> Table:
    """A file's format is told from its content, since suffixes such as .data say nothing."""
    if isinstance(source, pd.DataFrame):
        return from_frame(source, "DataFrame", options)
    if not isinstance(source, Path):
        return from_array(source, "array", options)
    if source != STDIN and source.is_dir():
        return _guarded("a table in parts", _from_parts, source, options)
    return _from_content(read_content(source), options)


def _guarded(
    name: str, reader: Callable[..., Table], source: object, options: ReadOptions
) -> Table:
    try:
        return reader(source, options)
    except (UserError, UnicodeError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise UserError(f"Cannot read it as {name} ({error}). Save it as CSV.") from None


def _from_content(data: Content, options: ReadOptions) -> Table:
    for magic, name, reader in (
        (b"PK\3\4", "a zip archive or an Excel workbook", _from_zip),
        (b"PAR1", "Parquet", _from_parquet),
        (b"\x93NUMPY", "a NumPy array", _from_numpy),
    ):
        if data[: len(magic)] == magic and b"\0" in data[:1000]:
            return _guarded(name, reader, data, options)
    if data[:4] == b"\xd0\xcf\x11\xe0":
        raise UserError("This is an old (.xls) or encrypted workbook. Save it as .xlsx or CSV.")
    try:
        data, encoding = as_utf8(data, options.encoding)
        if data[-1:] in (b"\x1a", b"\0"):  # Old programs end or pad a file with these.
            data = data[:].rstrip(b"\x1a\0") or data
        data = data[3:] if data[:3] == codecs.BOM_UTF8 else data
        if re.match(rb'(\s|(//|```).*)*+(\[\s*[\[{]|\{\s*")', data):
            table = _guarded("JSON records", _from_json, data, options)
        elif re.match(_NO_TABLE, data[:1000]):
            raise UserError("This is a document or a binary file, not a table. Save it as CSV.")
        elif re.match(rb"(?i)(\s|%[^\r\n]*+)*+@relation\s", data):
            table = _from_arff(str(data, "utf-8"))
        else:
            table = read_delimited(data, options)
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise UserError(
            f"The text near {str(near)[1:]} is in another encoding. Save the file as UTF-8, or "
            "give its --encoding, such as cp1252 or cp932."
        ) from None
    table.layout["encoding"] = encoding
    return table


def _from_zip(data: Content, options: ReadOptions) -> Table:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if not name.endswith("/")]
    if "[Content_Types].xml" in names:
        from clusterboard.harness.data.reader.workbook import from_workbook

        return from_workbook(data, options)
    if all(name.endswith(".npy") for name in names):
        return _from_numpy(data, options)
    names = [name for name in names if not PROSE.match(Path(name).name)]
    tables = [name for name in names if Path(name.lower()).suffix in SUFFIXES] or names
    if len(tables) != 1:
        raise UserError(f"The archive holds {listing(names)}. Unpack it, or save it as one CSV.")
    return _from_content(archive.read(tables[0]), options)


def _from_numpy(data: Content, options: ReadOptions) -> Table:
    """Of several arrays, the one with columns; and its classes, under a usual name."""
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return from_array(loaded, "npy", options)
    names = loaded.files
    if options.sheet is None:
        found = [name for name in names if len(names) == 1 or loaded[name].ndim == 2]
    else:
        found = [names[find(options.sheet, names, "--sheet", "array")]]
    if len(found) != 1:
        raise UserError(f"It holds the arrays {listing(names)}. Choose a dense one with --sheet.")
    table = from_array(loaded[found[0]], "npz", options)
    for name in ("y", "labels", "label", "target"):
        if name in {*names} - {*found} and loaded[name].shape == (len(table),):
            columns = table.columns + from_array(loaded[name], "npz", options).columns
            table, found = replace(table, columns=columns, label=len(columns) - 1), [*found, name]
            break
    if len(names) > len(found):
        table.notes.append(f"Read {listing(found)} of the arrays {listing(names)}.")
    return table


def _from_parts(folder: Path, options: ReadOptions) -> Table:
    """The files that Spark, Dask or Arrow write for one table, with part 2 before part 10."""
    parts = [file for file in folder.rglob("[!._]*") if file.is_file()]
    parts = [file for file in parts if not re.search(r"(^|/)[._]", str(file.relative_to(folder)))]
    parts.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
    if parts and parts[0].suffix in (".parquet", ".pq", ".parq", ""):
        import pyarrow.dataset

        files, base = [str(part) for part in parts], str(folder)
        whole = pyarrow.dataset.dataset(files, partitioning="hive", partition_base_dir=base)
        check_shape(whole.count_rows(), len(whole.schema))
        return _from_arrow(whole.to_table(), "Parquet", options)
    if not parts or any(part.parent != folder for part in parts):
        raise UserError("This folder is not one table. Name a file in it.")
    data = bytearray()
    for part in filter(None, (read_content(file)[:].rstrip(b"\r\n") for file in parts)):
        names = data[: data.find(b"\n") + 1]
        data += (part + b"\n").removeprefix(b"" if names.startswith(b"{") else names)
        check_bytes(len(data))
    return _from_content(bytes(data), options)


def _from_parquet(data: Content, options: ReadOptions) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(pa.py_buffer(data)))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return _from_arrow(file.read(), "Parquet", options)


def _from_json(data: Content, options: ReadOptions) -> Table:
    """A record on each line, or one list of records. Nested records give columns such as a.b."""
    import pyarrow.json

    if re.match(rb'\{\s*"[^"]*":\s*\{\s*"\d+":.*\}\}\s*\Z', data):  # As pandas writes by default.
        return from_frame(pd.DataFrame(json.loads(data[:])).reset_index(drop=True), "JSON", options)
    try:
        records = pyarrow.json.read_json(pa.BufferReader(pa.py_buffer(data)))
        records.validate(full=True)
    except pa.ArrowInvalid:  # Arrow takes no list of records, and no field of mixed types.
        text = str(data, "utf-8").strip()
        rows = json.loads(text if text[0] == "[" else "[" + re.sub(r"\}\s*\n", "},\n", text) + "]")
        frame = pd.json_normalize(rows) if isinstance(rows[0], dict) else pd.DataFrame(rows)
        return from_frame(frame, "JSON", options)
    return _from_arrow(records, "JSON", options)


def _from_arrow(table: pa.Table, kind: str, options: ReadOptions) -> Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return from_frame(table.to_pandas(integer_object_nulls=True), kind, options)


def _from_arff(text: str) -> Table:
    """Of the declarations only the names and the class are taken: numbers are often nominal."""

    @cache
    def bare(token: str) -> str:
        return re.sub(r"\\(['\"\\%])", r"\1", token[1:-1]) if token[0] in "'\"" else token

    def as_csv(token: re.Match[str]) -> str:
        return "" if token[0][0] == "%" else '"' + bare(token[0]).replace('"', '""') + '"'

    parts = re.split(r"(?im)^[ \t]*@data\b", re.sub(r"\r\n?", "\n", text), maxsplit=1)
    attributes = _ATTRIBUTE.findall(parts[0])
    body = parts[-1]
    if any(mark in body for mark in '"\\%') or re.search(r"'(?<=[^\s,]')[^\s,]", body):
        body = re.sub(rf"{_QUOTED}|%.*", as_csv, body)
    else:  # As Weka mostly writes it, and several times quicker.
        body = body.replace("'", '"')
    if len(parts) < 2 or not attributes or re.match(r"\s*\{", body):
        raise UserError("This ARFF file is sparse, or lacks @attribute or @data. Save it as CSV.")
    names, above = [bare(name) for name, _ in attributes], parts[0].count("\n")
    commas = len(names) == 1 or "," in re.sub(r'"[^"]*"', "", body[:65536])
    layout = Layout("," if commas else " ", len(names), names, above)
    table = read_body(("\n" * above + body).encode(), layout)
    table.layout["format"] = "ARFF"
    return replace(table, label=len(names) - 1 if attributes[-1][1] else None)
