"""What cells mean: numbers as people write them, and the spellings of "missing"."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.harness.data.reader.table import Cells, Table
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing

NO_TEXT = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>", "nat", "\\n"})
NO_NUMBER = NO_TEXT | {
    *("none", "nil", "missing", "unknown", "undefined", "n.a.", "n.a", "n.d.", "nd", "(blank)"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "-nan", "#na", "#n/a n/a"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
"""Wider than `NO_TEXT`, since "none" and "-" are good names for a category."""

_CURRENCY = "[$€£¥₹₩₽]"
_DRESSING = (
    ("−", "-"),
    (rf"^([-+(]?)\s*{_CURRENCY}\s*", r"\1"),
    (rf"\s*(?:{_CURRENCY}|%)(\)?)$", r"\1"),
    (r"^\(([\d.,' ]+)\)$", r"-\1"),
    (r"^([\d.,' ]+)-$", r"-\1"),
)
_GROUPING = {".": "[, '’]", ",": "[. '’]"}
_NUMBER = {
    mark: rf"(?i)^[-+]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    rf"|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"
    for mark, group in _GROUPING.items()
}
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_SAMPLE = 2000
_DOCUMENT = 2**17


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: Floats
    """NaN where a cell is missing or is no number."""
    strays: Ints
    """The rows whose cell is neither a number nor missing."""


@lru_cache(maxsize=2**16)
def kind_of(cell: str, missing: tuple[str, ...] = ()) -> str:
    """ "missing", "number" (with either decimal mark) or "word", for one trimmed cell."""
    if cell.lower() in NO_NUMBER or cell in missing:
        return "missing"
    if _PLAIN.fullmatch(cell):
        return "number"
    if len(cell) > 60 or (cell[0].isalpha() and cell[0] not in "iI"):
        return "word"
    cell = unicodedata.normalize("NFKC", cell)
    for pattern, replacement in _DRESSING:
        cell = re.sub(pattern, replacement, cell)
    return "number" if any(re.match(form, cell) for form in _NUMBER.values()) else "word"


def is_text(cells: Cells) -> bool:
    """Whether the format left the column's type open."""
    return bool(pa.types.is_string(cells.type))


def is_number(cells: Cells) -> bool:
    """Whether the format holds the column as numbers."""
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def is_flag(cells: Cells) -> bool:
    """Whether the format holds the column as true and false."""
    return bool(pa.types.is_boolean(cells.type))


def is_vector(cells: Cells) -> bool:
    """Whether each cell is a list of numbers."""
    return bool(pa.types.is_list(cells.type))


def is_bulk(cells: Cells) -> bool:
    """Whether the column holds files or documents, which neither cluster nor describe."""
    if is_text(cells) and cells.nbytes > _DOCUMENT:
        return bool(pc.max(pc.binary_length(cells)).as_py() > _DOCUMENT)
    return bool(pa.types.is_large_binary(cells.type))


def blank_rows(table: Table) -> Bools:
    """For each row, whether all its cells are empty."""
    blank = np.ones(len(table), dtype=bool)
    for cells in table.columns:
        blank &= (pc.equal(cells, "") if is_text(cells) else cells.is_null()).to_numpy()
        if not blank.any():
            break
    return blank


def without_blank_rows(table: Table) -> tuple[Table, Bools]:
    """The table's other rows, and which rows are blank."""
    if not (blank := blank_rows(table)).any():
        return table, blank
    columns, rows = [cells.filter(~blank) for cells in table.columns], np.flatnonzero(~blank)
    return replace(table, columns=columns, place=lambda row: table.place(int(rows[row]))), blank


def spread(cells: Cells) -> Cells:
    """A sample from the whole length of a column."""
    if len(cells) <= _SAMPLE:
        return cells
    starts = np.linspace(0, len(cells) - _SAMPLE // 20, 20).astype(int)
    return pa.chunked_array(
        [pa.concat_arrays(cells.slice(at, _SAMPLE // 20).chunks) for at in starts]
    )


def as_text(cells: Cells) -> Cells:
    """The cells as text; whole numbers have no point or exponent, and a gap is empty."""
    if pa.types.is_floating(cells.type):
        cells = _cast(cells, pa.int64()) or cells
    elif is_flag(cells):
        cells = pc.if_else(cells, "True", "False")
    elif not (is_text(cells) or is_number(cells)):
        cells = pa.chunked_array([cells.to_pandas().map(str, na_action="ignore")])
    return cells.cast(pa.string()).fill_null("")


def as_category(cells: Cells, missing: tuple[str, ...]) -> Cells:
    """The cells as text in one Unicode form, null where missing."""
    text = _without(as_text(cells), NO_TEXT, missing)
    if pc.all(pc.string_is_ascii(text)).as_py() is not False:
        return text
    # Arrow's own normalisation decomposes, but does not compose.
    levels = pc.unique(text).drop_null()
    composed = pa.array([unicodedata.normalize("NFC", level) for level in levels.to_pylist()])
    return pa.chunked_array([composed]).take(pc.index_in(text, levels))


def as_numbers(cells: Cells, decimal: str, missing: tuple[str, ...]) -> Numbers:
    """Correctly rounded values. The other decimal mark is used if it alone fits every cell."""
    if is_number(cells) or is_flag(cells):
        values = _floats(cells.cast(pa.float64(), safe=False))
        codes = [float(word) for word in missing if _PLAIN.fullmatch(word)]
        return _clean(np.where(np.isin(values, codes), np.nan, values) if codes else values)
    cells = as_text(cells)
    if decimal == "." and not missing and (plain := _cast(cells, pa.float64())):
        return _clean(_floats(plain))
    cells = _without(cells, NO_NUMBER, missing)
    if plain := _cast(cells, pa.float64()) if decimal == "." else _plain_commas(cells):
        return _clean(_floats(plain))
    cells = _undressed(cells)
    numbers = _parsed(cells, decimal)
    if len(numbers.strays):
        other = _parsed(cells, "," if decimal == "." else ".")
        if not len(other.strays):
            return other
    return numbers


def is_wordy(cells: Cells, missing: tuple[str, ...]) -> bool:
    """Whether most of a sample of the filled cells are words, which spares parsing them all."""
    if not is_text(cells):
        return not is_number(cells)
    if _cast(sample := spread(cells), pa.float64()):
        return False
    sample = _undressed(_without(sample, NO_NUMBER, missing).drop_null())
    numbers = pc.or_(_fits(sample, "."), _fits(sample, ","))
    return bool(2 * (pc.sum(numbers).as_py() or 0) < len(sample))


def decimal_mark(table: Table, usual: str | None = None) -> str:
    """The mark that the table's numbers show. Refuses a table where only the likes of 1,234 do.

    `usual` settles such a table, as does a comma between fields.
    """
    samples = {
        name: spread(cells)
        for name, cells in zip(table.names, table.columns, strict=True)
        if is_text(cells)
    }
    separator = table.layout.get("separator")
    commas = any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in samples.values())
    if not commas and separator in (",", " ", None) and usual != ",":
        return "."
    shown = {"."} if any(pa.types.is_floating(cells.type) for cells in table.columns) else set()
    doubtful = []
    for name, sample in samples.items():
        sample = _without(sample, NO_NUMBER, ()).drop_null()
        marked = _undressed(sample.filter(pc.match_substring_regex(sample, "[.,]")))
        fits = {mark: pc.sum(_fits(marked, mark)).as_py() or 0 for mark in _NUMBER}
        if 2 * max(fits.values()) <= len(marked):
            continue
        if fits["."] != fits[","]:
            shown.add(max(fits, key=fits.__getitem__))
        elif commas or separator == ";" or usual == "," or len(marked) < len(sample):
            # Otherwise every cell has three digits after a point, as programs print them.
            doubtful.append((name, marked[0].as_py()))
    if len(shown) == 1 and (separator != "," or shown == {"."} or not doubtful):
        return shown.pop()
    if not doubtful:
        return "."
    if not shown and (usual or separator == ","):
        return usual or "."
    name, cell = doubtful[0]
    raise UserError(
        f"In column {name!r}, the mark in {cell!r} may stand before decimals or between "
        "thousands. Give the decimal mark: --decimal . or --decimal ,"
    )


def name_cells(table: Table, position: int, rows: Ints) -> str:
    """The first of these cells, each with its place."""
    cells = table.columns[position]
    first = [f"{str(cells[row].as_py())[:40]!r} ({table.place(row)})" for row in rows[:5].tolist()]
    return listing(first + [""] * (len(rows) - len(first)), most=5)


def _cast(cells: Cells, to: pa.DataType) -> Cells | None:
    try:
        # Arrow goes on after a bad cell, slowly, so a few cells are tried first.
        cells.slice(0, 200).cast(to)
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None


def _plain_commas(cells: Cells) -> Cells | None:
    if pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return _cast(pc.replace_substring(cells, ",", "."), pa.float64())


def _floats(cells: Cells) -> Floats:
    # NumPy asks for huge pages, which makes its copy several times quicker than Arrow's.
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in cells.chunks]
    return np.concatenate([np.empty(0), *parts])


def _clean(values: Floats) -> Numbers:
    return Numbers(values, np.empty(0, dtype=np.int64))


def _without(cells: Cells, usual: frozenset[str], missing: tuple[str, ...]) -> Cells:
    words = pa.array([*usual, *(word.lower() for word in missing)])
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), words), None, cells)


def _undressed(cells: Cells) -> Cells:
    """Without currency and percent signs, and with a plain minus in front."""
    if not pc.any(pc.match_substring_regex(cells, r"[^\w.,+ -]|-$")).as_py():
        return cells
    cells = pc.utf8_normalize(cells, "NFKC")
    for pattern, replacement in _DRESSING:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _fits(cells: Cells, decimal: str) -> Cells:
    return pc.match_substring_regex(cells, _NUMBER[decimal])


def _parsed(cells: Cells, decimal: str) -> Numbers:
    fits = _fits(cells, decimal)
    digits = pc.replace_substring_regex(pc.if_else(fits, cells, None), _GROUPING[decimal], "")
    values = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    return Numbers(_floats(values), np.flatnonzero(~fits.fill_null(True).to_numpy()))
