"""Writing to the terminal, where users' text must stay text."""

import re
import shutil
import sys
import textwrap

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

UNLIMITED = 10_000


def printable(text: str) -> str:
    """`text` with the codes that a terminal would obey spelt out."""
    return _CONTROL.sub(lambda code: ascii(code.group())[1:-1], text)


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Print progress or a remark."""
    print(printable(text), file=sys.stderr, flush=True)


def paragraph(text: str) -> None:
    """Print a sentence of the result, which a terminal breaks between words."""
    say(textwrap.fill(text, max(width(), 20), subsequent_indent="  ", break_on_hyphens=False))


def width() -> int:
    """The room for a line of the result. A pipe has no limit."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else UNLIMITED
