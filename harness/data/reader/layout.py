"""Where the table lies among a file's rows: its names, and what stands above and below it."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader.cells import as_text, blank_rows, kind_of
from clusterboard.harness.data.reader.limits import check_shape
from clusterboard.harness.data.reader.splitting import COMMENT, Record, regular
from clusterboard.harness.data.reader.table import Table
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

HEAD = 120
"""The number of rows from which a layout is judged."""
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totale|average|mean):?")
_FRACTION = re.compile(r"-?\d+\.\d*[1-9]\d*([eE][-+]?\d+)?")
_HEADING = re.compile(r"(?i)(.*[ _])?(id|name|sample|class|label|target|date|time|index)")
_SPOILT = re.compile(r"(^|about |[<>~=] ?)-?\d[\d.,]*( ?[^\W\d]+|[*?])?$")


@dataclass(frozen=True)
class Layout:
    """A separator of " " stands for any run of spaces and tabs."""

    separator: str
    width: int
    header: list[str] | None
    skipped: int
    """The number of lines above the body."""
    notes: tuple[str, ...] = ()
    floats: frozenset[int] = frozenset()
    """Columns that begin with plain decimal fractions, whose text is of no further use."""


def arrange(rows: list[Record], separator: str, options: ReadOptions) -> Layout:
    """The layout that a file's first filled rows show."""
    if not rows:
        raise UserError("The file is empty.")
    body = regular(rows)
    width = len(body[0].cells)
    check_shape(0, width)
    missing = options.missing
    numeric = _numeric_columns(body[len(body) // 2 :], missing)
    start = _start(rows, body, numeric, options.header, missing)
    above = rows[:start]
    names = None if options.header is False else _names(above, body, separator)
    skipped = above[-1].last if above else 0
    if above and not names and rows[start:]:
        skipped = rows[start].first - 1
    elif names and (tiers := _tiers(names, above)):
        # pandas puts the name of the index on a further row, which is there even without one.
        for row in rows[start : start + 1]:
            lone = row.first == skipped + 1 and row.cells[:1] == row.filled
            if lone and kind_of(row.cells[0]) == "word" and not any(t.cells[0] for t in tiers):
                tiers.append(row)
            skipped = max(row.first - 1, tiers[-1].last)
        names = Record(tiers[0].first, tiers[-1].last, _joined(tiers))
    header = None if names is None else (names.cells + [""] * width)[:width]
    unused = [row for row in above if not (names and names.first <= row.first <= names.last)]
    notes = [f"Skipped line {row.first}: {' '.join(row.filled)[:40]!r}." for row in unused[:3]]
    if len(unused) > 3:
        notes = [f"Skipped {len(unused)} lines above line {skipped + 1}."]
    # Under these options, a cell's spelling may decide what it means.
    plain = options.decimal != "," and not (options.id or options.features or missing)
    floats = _fractions(body, numeric, separator) if plain else frozenset()
    return Layout(separator, width, header, skipped, tuple(notes), floats=floats)


def drop_footer(table: Table, padded: bool = False) -> Table:
    """Without a spreadsheet's totals and notes below, and the empty rows if it is `padded`."""
    filled = np.flatnonzero(~blank_rows(table))
    count, notes = len(filled), []
    while count > 2:
        last = filled[count - 1]
        row = [str(v) if (v := cells[last].as_py()) is not None else "" for cells in table.columns]
        first = next(at for at, cell in enumerate(row) if cell)
        cells, word = table.columns[first], row[first]
        total = _TOTAL.fullmatch(word) and as_text(cells).index(word).as_py() == last
        alone = sum(map(bool, row)) == 1 < len(row) and kind_of(word) == "word"
        if not (total or (alone and kind_of(str(cells[filled[0]].as_py())) == "number")):
            break
        notes.append(f"Skipped the row {word[:40]!r} below the table.")
        count -= 1
    if not (count and (notes or padded)):
        return table
    end = int(filled[count - 1]) + 1
    notes = notes or [f"Skipped {counted(len(table) - end, 'empty row')} below the table."]
    return replace(table, columns=[c[:end] for c in table.columns], notes=table.notes + notes)


def _fractions(body: list[Record], numeric: list[int], separator: str) -> frozenset[int]:
    """The columns whose points are surely decimal points, and not marks between thousands."""
    sure = separator in ", " and not any("," in "".join(row.cells) for row in body)
    return frozenset(
        at
        for at in numeric
        for row in body[-3:]
        if _FRACTION.fullmatch(cell := row.cells[at]) and (sure or cell[-4:-3] != ".")
    )


def _numeric_columns(rows: list[Record], missing: tuple[str, ...]) -> list[int]:
    columns = zip(*(row.cells for row in rows), strict=True)
    tallies = (Counter(kind_of(cell, missing) for cell in column) for column in columns)
    return [at for at, kinds in enumerate(tallies) if kinds["number"] > kinds["word"]]


def _start(
    rows: list[Record],
    body: list[Record],
    numeric: list[int],
    header: bool | None,
    missing: tuple[str, ...],
) -> int:
    """The number of rows above the data: titles, names and units."""
    width = len(body[0].cells)

    def kinds(row: Record) -> Counter[str]:
        return Counter(kind_of(row.cells[at], missing) for at in numeric if at < len(row.cells))

    def is_full(row: Record) -> bool:
        half = len(body[len(body) // 2].filled) / 2
        return len(row.filled) > half and not row.comment

    def is_data(at: int) -> bool:
        """Whether a row has numbers, and is no title, or row of years, with the names below it."""
        tally = kinds(rows[at])
        if not is_full(rows[at]) or tally["number"] < max(tally["word"], 1):
            return False
        below = kinds(rows[min(at + 1, len(rows) - 1)])
        names = below["word"] > 1 and not below["number"]
        return not names or is_poor_data(at + 1) or any(map(is_full, rows[:at]))

    def has_usual_words(row: Record) -> bool:
        """Whether most of its words also stand in their columns in rows with numbers."""
        words = {pair for pair in enumerate(row.cells) if kind_of(pair[1], missing) == "word"}
        others = (other for other in body if other is not row and kinds(other)["number"])
        usual = words.intersection(pair for other in others for pair in enumerate(other.cells))
        return 2 * len(usual) > len(words)

    def is_poor_data(at: int) -> bool:
        """Whether a row of gaps or spoilt values is data, and no title, rule or row of units."""
        row = rows[at]
        # In a column of text, "# 1" is a name, and no row that was commented out.
        named = 0 not in numeric and len(row.cells[0]) > 2 and kinds(row)["number"]
        if len(row.cells) != width or (row.comment and not named):
            return False
        if kinds(row)["word"]:
            spoilt = sum(bool(_SPOILT.search(row.cells[column])) for column in numeric)
            below_names = any(map(is_full, rows[:at]))
            return below_names and (2 * spoilt > len(numeric) or has_usual_words(row))
        ruled = all(set(cell) <= set("-:=") for cell in row.filled)
        return not ruled and (
            kinds(row)["number"] > 0 or any(map(is_full, rows[:at])) or is_full(row)
        )

    start = next(filter(is_data, range(len(rows))), None)
    if start is None:
        if header is False:
            return rows.index(body[0])
        return rows.index(next((row for row in body if row.reach > 1), body[0])) + 1
    while start and is_poor_data(start - 1):
        start -= 1
    first = rows[start]
    above = [row for row in rows[:start] if is_full(row)]
    if header is not False and above and _repeats(above[-1]):
        start += _counts_columns(first, body, numeric)
    elif header is not False and not above:
        numbered = _counts_columns(first, body, numeric) or _is_axis(first, body, numeric)
        if header or numbered or _has_heading(first, body):
            start += 1
        elif kinds(first)["word"]:
            raise UserError(
                f"Line {first.first} has both words and numbers above columns of numbers. "
                "Pass --header if it names the columns, or --no-header if it is data."
            )
    return start


def _has_heading(row: Record, body: list[Record]) -> bool:
    """Whether a row of numbers, such as wavelengths, stands beside a usual name for a column."""
    return any(
        _HEADING.fullmatch(cell) and sum(other.cells[at] == cell for other in body) == 1
        for at, cell in enumerate(row.cells[: len(body[0].cells)])
    )


def _counts_columns(row: Record, body: list[Record], numeric: list[int]) -> bool:
    """Whether a row of numbers names the columns, as 0, 1, 2 or years do, unlike all other rows."""

    places = [at for at in numeric if at < len(row.cells) and kind_of(row.cells[at]) == "number"]

    def whole(record: Record) -> list[int]:
        cells = [record.cells[at] for at in places]
        return list(map(int, cells)) if all(c.isdecimal() and len(c) < 10 for c in cells) else []

    def even(run: list[int]) -> bool:
        return len({b - a for a, b in pairwise(run)}) == 1 and run[1] > run[0]

    def years(run: list[int]) -> bool:
        return len(set(run)) > 1 and min(run) >= 1800 and max(run) <= 2100

    run = whole(row)
    others = [whole(other) for other in body if other.first > row.first] if run else []
    if not others or not (even(run) or years(run)):
        return False
    if len(run) < len(numeric) and not row.cells[0] and run[0] == 0:
        return True
    conventional = run[:2] == [0, 1] or years(run) or (len(run) > 2 and run[0] >= 100)
    if not any(others):
        return conventional or len(run) > 3
    if years(run) and len(row.cells) > len(run) > 2 and not any(map(years, others)):
        return True
    return conventional and even(run) and len(run) > 2 and not any(map(even, others))


def _is_axis(row: Record, body: list[Record], numeric: list[int]) -> bool:
    """Whether a row alone has even steps, as wavelengths such as 400.5, 402.4, 404.3 do."""

    def even(record: Record) -> bool:
        with suppress(ValueError, IndexError):
            steps = np.diff([float(record.cells[at].replace(",", ".")) for at in numeric])
            return bool(np.ptp(steps) < abs(steps[0]) / 10)
        return False

    others = [other for other in body if other is not row]
    below = (set(cells) for cells in zip(*(other.cells for other in others), strict=True))
    # Three or four numbers may be so by chance, unless a word names a category beside them.
    named = any(
        kind_of(cell) == "word" and cell not in cells and 1 < len(cells) < len(others) / 4
        for cell, cells in zip(row.cells, below, strict=False)
    )
    enough = len(numeric) >= (3 if named else 5) and len(others) > 4
    return enough and even(row) and not any(map(even, others))


def _repeats(row: Record) -> bool:
    return len(set(row.filled)) < len(row.filled)


def _tiers(names: Record, above: list[Record]) -> list[Record]:
    """The rows that name the columns together, if `names` alone leaves some alike or nameless."""
    tiers = [names]
    for row in above:
        if row.first != names.first and len(row.cells) == len(names.cells) and not row.comment:
            fills = any(
                cell and not name for name, cell in zip(names.cells, row.cells, strict=True)
            )
            groups = row.first < names.first and _repeats(row) and not names.cells[0]
            title = row.first < names.first and row.reach <= 2 and row.cells[0]
            if (fills or groups or _repeats(names)) and not title:
                tiers.append(row)
    tiers.sort()
    adjacent = all(upper.last + 1 == lower.first for upper, lower in pairwise(tiers))
    return tiers if adjacent and len(tiers) > 1 else []


def _joined(tiers: list[Record]) -> list[str]:
    """A name such as "2023 sales" for each column. A group's name goes on to the right."""
    names, before = [], [""] * len(tiers)
    for column in zip(*(row.cells for row in tiers), strict=True):
        top = next((at for at, cell in enumerate(column) if cell), 0)
        before = [*before[:top], *column[top:]] if before[top] else list(column)
        names.append(" ".join(dict.fromkeys(filter(None, before))))
    return names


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
        if 2 * len(best.filled) >= reach or candidates[-1] in fitting:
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
