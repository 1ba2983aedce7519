"""From a path to its bytes, unpacked, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from charset_normalizer import from_bytes

from clusterboard.harness.config.reading import STDIN
from clusterboard.harness.data.reader.limits import check_bytes
from clusterboard.harness.errors import UserError

Content: TypeAlias = bytes | mmap.mmap

PROSE = re.compile(r"(?i)[.~]|(readme|license|licence|changelog|requirements)(\.|$)")
"""Names of files that lie beside tables."""
_PACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030", "big5"),
]
"""What spreadsheets write most. A table has too few words to tell Latin code pages apart."""


def read_content(path: Path) -> Content:
    """What a file or standard input holds, unpacked."""
    try:
        check_bytes(size := 0 if path == STDIN else path.stat().st_size)
        if path == STDIN:
            data: Content = _drained(sys.stdin.buffer)
        else:
            with path.open("rb") as file:
                # Copying a large file into memory would take a third as long as parsing it.
                mapped = size > 2**20 and mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                data = mapped or _drained(file)
        for magic, unpack in _PACKERS.items():
            if re.match(magic, data):
                return _drained(unpack(io.BytesIO(data)))
        return data
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read the file ({cause}). Check the path and the file.") from None


def open_zip(data: Content) -> zipfile.ZipFile:
    """An archive whose members are within the limit."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def as_utf8(data: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in UTF-8, which its parser validates, and the encoding that it had."""
    if encoding is None:
        sample = _telling_part(data)
        fits = from_bytes(sample, threshold=3, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
        if not fits:
            raise UserError(
                "This is a binary file, not a table. Save it as CSV, or give --encoding."
            )
        # The library ranks by how much a text is like prose, which a table is not.
        best = min(fits, key=lambda f: (f.encoding != "utf_8", f.chaos, f.encoding != "cp1252"))
        encoding = best.encoding
    encoding = codecs.lookup(encoding).name
    return data if encoding == "utf-8" else str(data, encoding).encode(), encoding


def _telling_part(data: Content) -> bytes:
    """A megabyte from where ASCII first ends. It is cut between characters, in any encoding."""
    values, size = np.frombuffer(data, np.uint8), 2**20
    starts = range(0, len(data), size)
    start = next((at for at in starts if values[at : at + size].max() > 127), None)
    if start is None:
        start, size = 0, 2**14
    return data[
        start : next((at for at in range(start + size, len(data), 4) if data[at] < 48), None)
    ]


def _drained(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        check_bytes(content.tell())
    return content.getvalue()
