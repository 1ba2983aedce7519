"""Writing to the terminal, where users' text must stay text."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

UNLIMITED = 10_000
SILENT = ContextVar("silent", default=False)


def printable(text: str) -> str:
    """`text` with the codes that a terminal would obey spelt out."""
    return _CONTROL.sub(lambda code: ascii(code.group())[1:-1], text)


def say(text: str = "") -> None:
    """Print a result."""
    _print(text, sys.stdout)


def note(text: str) -> None:
    """Print progress or a remark."""
    if not SILENT.get():
        _print(text, sys.stderr)


@contextmanager
def silence() -> Iterator[None]:
    """No progress and no remarks, for this thread."""
    before = SILENT.set(True)
    try:
        yield
    finally:
        SILENT.reset(before)


def _print(text: str, stream: TextIO) -> None:
    """The work goes on when its reader, such as `head`, has seen enough."""
    try:
        print(printable(text), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def paragraph(text: str) -> None:
    """Print a sentence of the result, which a terminal breaks between words."""
    say(textwrap.fill(text, max(width(), 20), subsequent_indent="  ", break_on_hyphens=False))


def width() -> int:
    """The room for a line of the result. A pipe has no limit."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED
