"""From a path to its bytes, unpacked, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chardet

from clusterboard.harness.config.reading import STDIN
from clusterboard.harness.data.reader.limits import MAX_BYTES, check_bytes
from clusterboard.harness.errors import UserError

PROSE = re.compile(r"(?i)[.~]|(readme|license|licence|changelog|requirements)(\.|$)")
"""Names of files that lie beside tables."""
_PACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
"""A table has too few words to tell code pages apart: with more of them, Köln is misread."""


def read_content(path: Path) -> bytes:
    """What a file or standard input holds, unpacked."""
    try:
        if path == STDIN:
            data = _drained(sys.stdin.buffer)
        else:
            check_bytes(size := path.stat().st_size)
            with path.open("rb") as file:
                data = file.read() if size else _drained(file)  # A pipe has no size.
        for magic, unpack in _PACKERS.items():
            if re.match(magic, data):
                return _drained(unpack(io.BytesIO(data)))
        return data
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read the file ({cause}). Check the path and the file.") from None


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, which its parser validates, and the encoding that it had."""
    if encoding is None:
        found = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "ascii"  # It has none for text with control characters.
    encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
    return data if encoding == "utf-8" else str(data, encoding).encode(), encoding


def _drained(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        check_bytes(content.tell())
    return content.getvalue()
