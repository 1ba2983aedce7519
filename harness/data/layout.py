"""Where the table lies in a text file, judged from its first lines: separator, names and body."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clusterboard.harness.data.cells import kind_of
from clusterboard.harness.data.limits import check_shape
from clusterboard.harness.data.options import ReadOptions
from clusterboard.harness.data.table import counted
from clusterboard.harness.errors import UserError

_kind = lru_cache(maxsize=4096)(kind_of)
COMMENT = re.compile(r"# |#$|#[^\W\d]+ |%|//|```")


class Record(NamedTuple):
    """A row that is not blank, on lines `first` to `last` (from 1)."""

    first: int
    last: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return max(at for at, cell in enumerate(self.cells, 1) if cell)


@dataclass(frozen=True)
class Layout:
    """A separator of " " stands for any run of spaces and tabs."""

    separator: str
    width: int
    header: list[str] | None
    skipped: int
    """The number of lines above the body."""
    notes: tuple[str, ...] = ()
    quote: str = '"'


def records(
    lines: Iterable[str], separator: str, quote: str = '"', strict: bool = False
) -> Iterator[Record]:
    """The rows that hold anything, with their cells trimmed."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote,
        escapechar="\\" if quote == "'" else None,
        skipinitialspace=True,
        strict=strict,
    )
    last = 0
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield Record(last + 1, reader.line_num, cells)
        last = reader.line_num


def find_layout(lines: list[str], options: ReadOptions) -> Layout:
    """The layout that the first lines of a file show."""
    separator = options.separator
    if declared := re.fullmatch(r'"?sep=([ -~\t])"?[,;\s]*', lines[0], re.IGNORECASE):
        separator, lines = separator or declared[1], ["\n", *lines[1:]]
    separator = separator or _separator(lines)
    rows = list(records(lines, separator))
    if not rows:
        raise UserError("The file is empty.")
    body = _regular(rows)
    width = len(body[0].cells)
    check_shape(0, width)
    missing = tuple(map(str, options.missing))
    numeric = _numeric_columns(body[len(body) // 2 :], missing)
    above, below = _split(rows, body, numeric, options.header, missing)
    names = None if options.header is False else _names(above, body, separator)
    if names is None:
        header, skipped = None, above[-1].last if above else 0
        unused = above
    else:
        header = (names.cells + [""] * width)[:width]
        units = [row for row in above if row.first > names.first]
        skipped = (units or [names])[-1].last
        unused = [row for row in above if row.first != names.first]
    notes = [f"Skipped line {row.first}: {' '.join(row.filled)[:40]!r}." for row in unused[:3]]
    if len(unused) > 3:
        notes = [f"Skipped {len(unused)} lines above line {skipped + 1}."]
    if not below:
        skipped = rows[-1].last
    return Layout(separator, width, header, skipped, tuple(notes))


def _regular(rows: list[Record]) -> list[Record]:
    """The rows of the commonest width; of two widths, the one that comes later."""
    plain = [row for row in rows if not COMMENT.match(row.cells[0])] or rows
    numeric = [row for row in plain if any(_kind(cell) == "number" for cell in row.cells)]
    width = Counter(len(row.cells) for row in reversed(numeric or plain)).most_common(1)[0][0]
    return [row for row in plain if len(row.cells) == width]


def _separator(lines: list[str]) -> str:
    """The separator that yields the most numbers in rows of one width."""
    tallies = {}
    for separator in "\t;|, ":
        try:
            rows = list(records(lines, separator))
        except csv.Error:
            continue
        body = _regular(rows) if rows else []
        if body and len(body[0].cells) > 1:
            check_shape(0, len(body[0].cells))
            kinds = Counter(_kind(cell) for row in body for cell in row.cells)
            tallies[separator] = (kinds["number"], kinds["word"], len(body))
    spaced = tallies.pop(" ", None)
    if not tallies:
        return " " if spaced and spaced[0] else ";"
    # On a tie the comma comes last, since it also stands within numbers.
    best = max(tallies, key=lambda mark: (tallies[mark][0], tallies[mark][2]))
    numbers, words, _ = tallies[best]
    # Spaces also stand within cells, so they must explain the lines better than the best mark.
    if spaced and spaced[0] >= max(numbers, 1) and (spaced[1] < words or not numbers):
        return " "
    return best


def _numeric_columns(rows: list[Record], missing: tuple[str, ...]) -> list[int]:
    columns = zip(*(row.cells for row in rows), strict=True)
    tallies = (Counter(_kind(cell, missing) for cell in column) for column in columns)
    return [at for at, kinds in enumerate(tallies) if kinds["number"] > kinds["word"]]


def _split(
    rows: list[Record],
    body: list[Record],
    numeric: list[int],
    header: bool | None,
    missing: tuple[str, ...],
) -> tuple[list[Record], list[Record]]:
    """The rows above the data (titles, names, units), and the data."""
    width = len(body[0].cells)
    full = len(body[len(body) // 2].filled) / 2

    def kinds(row: Record) -> Counter[str]:
        return Counter(_kind(row.cells[at], missing) for at in numeric if at < len(row.cells))

    def is_data(row: Record) -> bool:
        tally = kinds(row)
        comment = COMMENT.match(row.cells[0])
        return not comment and len(row.filled) > full and tally["number"] > tally["word"]

    start = next((at for at, row in enumerate(rows) if is_data(row)), None)
    if start is None:
        start = rows.index(body[0]) + (header is not False)
        return rows[:start], rows[start:]
    # Rows with many gaps are data too, unless they are a rule of dashes or a title.
    while start and len((row := rows[start - 1]).cells) == width:
        ruled = all(set(cell) <= set("-:=") for cell in row.filled)
        titled = start == 1 and not kinds(row)["number"] and len(row.filled) == 1
        if kinds(row)["word"] or ruled or titled or COMMENT.match(row.cells[0]):
            break
        start -= 1
    first = rows[start]
    if header is not False and not any(len(row.filled) > full for row in rows[:start]):
        if header or _counts_columns(first, body, numeric):
            start += 1
        elif kinds(first)["word"]:
            raise UserError(
                f"Line {first.first} has both words and numbers above columns of numbers. "
                "Pass --header if it names the columns, or --no-header if it is data."
            )
    return rows[:start], rows[start:]


def _counts_columns(row: Record, body: list[Record], numeric: list[int]) -> bool:
    """Whether a row of numbers names the columns, as 0, 1, 2 or years do, unlike all other rows."""

    def whole(record: Record) -> list[int]:
        cells = (record.cells[at] for at in numeric if at < len(record.cells))
        return [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]

    def even(run: list[int]) -> bool:
        return len({b - a for a, b in pairwise(run)}) == 1 and run[1] > run[0]

    run, others = whole(row), [whole(other) for other in body if other.first > row.first]
    named = sum(_kind(row.cells[at]) == "number" for at in numeric if at < len(row.cells))
    if len(run) < named or not even(run) or not others:
        return False
    if len(run) < len(numeric) and not row.cells[0] and run[0] == 0:
        return True
    conventional = run[:2] == [0, 1] or (len(run) > 2 and run[0] >= 100)
    if all(len(other) < len(run) for other in others):
        return conventional or len(run) > 3
    return conventional and len(run) > 2 and not any(even(other) for other in others)


def _names(above: list[Record], body: list[Record], separator: str) -> Record | None:
    """The fullest of the rows above the data, if it fits the data's width."""
    width, reach = len(body[0].cells), max(row.reach for row in body)
    plain = [row for row in above if not COMMENT.match(row.cells[0])]
    candidates = [row for row in plain if len(row.filled) > 1 or reach <= 2]
    if above and above[-1].cells[0].startswith("#") and above[-1] not in plain:
        # NumPy writes the names as a comment.
        first, *rest = above[-1].cells
        first = first.lstrip("# ") or ("" if separator == " " else "#")
        cells = [first, *rest] if first else rest
        if len(cells) == width:
            candidates.append(above[-1]._replace(cells=cells))
    fitting = [row for row in candidates if len(row.cells) >= reach and row.reach <= width]
    if fitting:
        best = max(fitting, key=lambda row: len(set(row.filled)))
        if 2 * len(best.filled) >= reach or best is candidates[-1]:
            return best
    if not candidates:
        return None
    last = candidates[-1]
    if len(last.cells) == width - 1 > 1 and len({row.cells[0] for row in body}) == len(body):
        # R gives its row names no name.
        return last._replace(cells=["", *last.cells])
    raise UserError(
        f"Line {last.first} has {counted(last.reach, 'name')}, but the rows below it have "
        f"{counted(width, 'field')}. Correct that line, skip it with --no-header, or give the "
        "right --separator."
    )
