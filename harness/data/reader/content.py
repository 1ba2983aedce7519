"""From a path to its bytes, unpacked, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import chardet

from clusterboard.harness.config.reading import STDIN
from clusterboard.harness.data.reader.limits import MAX_BYTES, check_bytes
from clusterboard.harness.errors import UserError

Content: TypeAlias = bytes | mmap.mmap

_BLOCK = 2**16
PROSE = re.compile(r"(?i)[.~]|(readme|license|licence|changelog|requirements)(\.|$)")
"""Names of files that lie beside tables."""
_PACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
"""A table has too few words to tell code pages apart: with more of them, Köln is misread."""


def read_content(path: Path) -> Content:
    """What a file or standard input holds, unpacked."""
    try:
        if path == STDIN:
            data: Content = _drained(sys.stdin.buffer)
        else:
            check_bytes(size := path.stat().st_size)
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


def as_utf8(data: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in UTF-8, which its parser validates, and the encoding that it had."""
    if encoding is None:
        # Blocks of plain ASCII say nothing more, and would take longer to examine than to parse.
        blocks = (data[start : start + _BLOCK] for start in range(_BLOCK, len(data), _BLOCK))
        telling = data[:_BLOCK] + b"".join(block for block in blocks if not block.isascii())
        found = chardet.detect(telling, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "ascii"  # It has none for text with control characters.
    encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
    return data if encoding == "utf-8" else str(data, encoding).encode(), encoding


def _drained(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        check_bytes(content.tell())
    return content.getvalue()
