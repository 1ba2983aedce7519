"""How lines of text split into cells: the separator, quotation marks and comments."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from clusterboard.harness.data.reader.cells import kind_of
from clusterboard.harness.data.reader.limits import check_shape

COMMENT = re.compile(r"# |#$|#[^\W\d]+ |%|//|```")


class Record(NamedTuple):
    """A row on lines `first` to `last` (from 1)."""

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

    @property
    def comment(self) -> bool:
        """Whether it starts like a comment, and is not a name such as "% urban" with its values."""
        if not COMMENT.match(self.cells[0]):
            return False
        name, *values = map(kind_of, [self.cells[0].lstrip("#%/ "), *self.filled[1:]])
        return name != "word" or all(kind == "word" for kind in values)


def records(text: str, separator: str) -> Iterator[Record]:
    """A row for each line that is not blank, with its cells trimmed.

    A quotation mark is plain text unless its partner ends a cell. The csv module would take
    everything up to the next mark, and with it any rows between the two.
    """
    gap, stop = (r"[ \t]+", r" \t") if separator == " " else (re.escape(separator),) * 2
    cell = re.compile(rf' *(?:"((?:[^"]++|"")*+)" *?|([^{stop}\n]*))({gap}|\n)')
    text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    if separator == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    split = re.compile(gap).split
    at, line = 0, 0
    while at < len(text):
        end = text.index("\n", at) + 1
        plain, first = text[at : end - 1], line + 1
        if '"' not in plain:
            cells = split(plain)
        else:
            cells = [quoted or bare for quoted, bare, _ in cell.findall(text, at, end)]
        if '"' in plain and '"' in "".join(cells):
            cells, stop_at = _quoted(cell, text, at)
            lines = [split(part) for part in text[at:stop_at].split("\n") if part]
            if len(lines) > 1 and _look_like_rows(lines):
                cells, stop_at = _quoted(cell, plain + "\n", 0)[0], end
            line, end = line + text.count("\n", end, stop_at), stop_at
        at, line = end, line + 1
        if len(cells) > 1 or plain.strip():
            yield Record(first, line, list(map(str.strip, cells)))


def _quoted(cell: re.Pattern[str], text: str, start: int) -> tuple[list[str], int]:
    """The cells of the row at `start`, and where it ends."""
    cells = []
    for found in cell.finditer(text, start):
        cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
        if found[3] == "\n":
            break
    return cells, found.end()


def _look_like_rows(lines: list[list[str]]) -> bool:
    """Whether lines have one width and both quotation marks in one column, and not by chance."""
    if len(set(map(len, lines))) > 1:
        return False
    columns = list(zip(*lines, strict=True))
    marked = any(cells[0].count('"') % 2 and cells[-1].count('"') % 2 for cells in columns)
    kinds = ({kind_of(cell.strip()) for cell in cells} - {"missing"} for cells in columns)
    prose = any(cell.startswith(" ") for cells in columns for cell in cells)
    return marked and ({"number"} in kinds or (min(len(lines), len(columns)) > 2 and not prose))


def regular(rows: list[Record]) -> list[Record]:
    """The rows of the commonest width; of two widths, the one that comes later."""
    plain = [row for row in rows if not row.comment] or rows
    numeric = [row for row in plain if "number" in map(kind_of, row.cells)]
    width = Counter(len(row.cells) for row in reversed(numeric or plain)).most_common(1)[0][0]
    return [row for row in plain if len(row.cells) == width]


def find_separator(text: str) -> str:
    """The separator that gives names above rows of one width, and then the most numbers."""
    tallies = {}
    unquoted = re.sub(r'"[^"\n]*"', "", text)
    for separator in "\t;|, ":
        if separator not in (unquoted.replace("\t", " ") if separator == " " else unquoted):
            continue
        rows = [row for row in records(text, separator) if row.filled]
        body = regular(rows) if rows else []
        if body and len(body[0].cells) > 1:
            check_shape(0, len(body[0].cells))
            # The later half, since the first rows may be titles.
            later = (row for row in body if 2 * row.first > rows[-1].first)
            kinds = Counter(kind_of(cell) for row in later for cell in row.cells)
            top = [list(map(kind_of, row.cells)).count("word") for row in body[:2]]
            named = top[0] > top[-1] or not re.search(r"[\t;|,\d]", "".join(body[0].cells))
            below = rows[rows.index(body[0]) :]
            named = named and below[:2] == body[:2] and 10 * len(body) > 9 * len(below)
            tallies[separator] = (named, kinds["number"], len(body), kinds["word"])
    spaced = tallies.pop(" ", None)
    if not tallies:
        widths = {len(row.cells) for row in records(text, " ")}
        return " " if spaced and (spaced[1] or min(widths) == max(widths) > 2) else "\t"
    # On a tie the comma comes last, since it also stands within numbers.
    best = max(tallies, key=lambda mark: tallies[mark][:3])
    named, numbers, _, words = tallies[best]
    # Spaces also stand within cells, so they must explain the lines better than the best mark.
    if spaced and spaced[:2] >= (named, max(numbers, 1)) and spaced[1]:
        return " " if spaced[3] < words or not numbers else best
    return best
