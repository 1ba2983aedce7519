"""Where the table lies in a text file, judged from its first lines: separator, names and body."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import kind_of
from clusterboard.harness.data.reader.limits import check_shape
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

_kind = lru_cache(maxsize=4096)(kind_of)
COMMENT = re.compile(r"# |#$|#[^\W\d]+ |%|//|```")
_FRACTION = re.compile(r"-?\d+\.\d*[1-9]\d*([eE][-+]?\d+)?")
_HEADING = re.compile(r"(?i)(.*[ _])?(id|name|sample|class|label|target|date|time|index)")
_SPOILT = re.compile(r"(^|about |[<>~=] ?)-?\d[\d.,]*( ?[^\W\d]+|[*?])?$")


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
    floats: frozenset[int] = frozenset()
    """Columns that begin with plain decimal fractions, whose text is of no further use."""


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
    header = None if names is None else (names.cells + [""] * width)[:width]
    unused = [row for row in above if names is None or row.first != names.first]
    skipped = below[0].first - 1 if below else rows[-1].last
    notes = [f"Skipped line {row.first}: {' '.join(row.filled)[:40]!r}." for row in unused[:3]]
    if len(unused) > 3:
        notes = [f"Skipped {len(unused)} lines above line {skipped + 1}."]
    # Under these options, a cell's spelling may decide what it means.
    plain = options.decimal != "," and not (options.id or options.features or missing)
    floats = _fractions(body, numeric, separator) if plain else frozenset()
    return Layout(separator, width, header, skipped, tuple(notes), floats=floats)


def _fractions(body: list[Record], numeric: list[int], separator: str) -> frozenset[int]:
    """The columns whose points are surely decimal points, and not marks between thousands."""
    sure = separator in ", " and not any("," in "".join(row.cells) for row in body)
    return frozenset(
        at
        for at in numeric
        for row in body[-3:]
        if _FRACTION.fullmatch(cell := row.cells[at]) and (sure or cell[-4:-3] != ".")
    )


def _regular(rows: list[Record]) -> list[Record]:
    """The rows of the commonest width; of two widths, the one that comes later."""
    plain = [row for row in rows if not COMMENT.match(row.cells[0])] or rows
    numeric = [row for row in plain if any(_kind(cell) == "number" for cell in row.cells)]
    width = Counter(len(row.cells) for row in reversed(numeric or plain)).most_common(1)[0][0]
    return [row for row in plain if len(row.cells) == width]


def _separator(lines: list[str]) -> str:
    """The separator that yields the most numbers in rows of one width."""
    tallies = {}
    text = "".join(lines)
    for separator in "\t;|, ":
        if separator not in (text.replace("\t", " ") if separator == " " else text):
            continue
        try:
            rows = list(records(lines, separator))
        except csv.Error:
            continue
        body = _regular(rows) if rows else []
        if body and len(body[0].cells) > 1:
            check_shape(0, len(body[0].cells))
            # The later half, since the first rows may be titles.
            later = (row for row in body if 2 * row.first > rows[-1].first)
            kinds = Counter(_kind(cell) for row in later for cell in row.cells)
            tallies[separator] = (kinds["number"], kinds["word"], len(body))
    spaced = tallies.pop(" ", None)
    if not tallies:
        return " " if spaced and spaced[0] else "\t"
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

    def kinds(row: Record) -> Counter[str]:
        return Counter(_kind(row.cells[at], missing) for at in numeric if at < len(row.cells))

    def is_full(row: Record) -> bool:
        half = len(body[len(body) // 2].filled) / 2
        return len(row.filled) > half and not COMMENT.match(row.cells[0])

    def is_data(row: Record) -> bool:
        tally = kinds(row)
        return is_full(row) and tally["number"] >= max(tally["word"], 1)

    def is_poor_data(at: int) -> bool:
        """Whether a row of gaps or spoilt values is data, and no title, rule or row of units."""
        row = rows[at]
        if len(row.cells) != width or COMMENT.match(row.cells[0]):
            return False
        if kinds(row)["word"]:
            spoilt = sum(bool(_SPOILT.search(row.cells[column])) for column in numeric)
            return 2 * spoilt > len(numeric) and any(map(is_full, rows[:at]))
        ruled = all(set(cell) <= set("-:=") for cell in row.filled)
        return not ruled and (
            kinds(row)["number"] > 0 or any(map(is_full, rows[:at])) or is_full(row)
        )

    start = next((at for at, row in enumerate(rows) if is_data(row)), None)
    if start is None:
        start = rows.index(body[0]) + (header is not False)
        return rows[:start], rows[start:]
    while start and is_poor_data(start - 1):
        start -= 1
    first = rows[start]
    if header is not False and not any(map(is_full, rows[:start])):
        if header or _has_heading(first, body) or _counts_columns(first, body, numeric):
            start += 1
        elif kinds(first)["word"]:
            raise UserError(
                f"Line {first.first} has both words and numbers above columns of numbers. "
                "Pass --header if it names the columns, or --no-header if it is data."
            )
    return rows[:start], rows[start:]


def _has_heading(row: Record, body: list[Record]) -> bool:
    """Whether a row of numbers, such as wavelengths, stands beside a usual name for a column."""
    return any(
        _HEADING.fullmatch(cell) and sum(other.cells[at] == cell for other in body) == 1
        for at, cell in enumerate(row.cells[: len(body[0].cells)])
    )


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
    if above and above[-1] not in plain:
        # NumPy writes the names as a comment, and "% fat" only looks like one.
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
