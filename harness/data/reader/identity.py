"""Which columns name the rows, and so must not be clustered."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from clusterboard.harness.data.reader.field import Field

_THING = (
    "(customer|cust|client|user|member|account|acct|patient|subject|sample|student|employee|person"
    "|passenger|respondent|order|invoice|transaction|product|item|record|case|row|serial|id)"
)
_ID_NAME = re.compile(rf"(.* )?(id|uuid|guid|identifier)|id .*|{_THING}id")
_KEY_NAME = re.compile(
    rf"{_THING}( code)? ?(no|nr|num|number|code|key)?|(s|sl|sr|lfd) ?n[or]"
    "|index|idx|no|nr|obs|observation|key|#|level 0"
)
_SERIAL_NAME = re.compile(
    rf"({_THING}|participant|specimen|medical record) ?(no|nr|number|code|key)|row ?names?"
    "|(.* )?(mrn|ssn|seqn|seqno|sku|ean|isbn)|seq|subject|participant|respondent|patient|sample"
)
_NUMBERED = re.compile(r".* (no|nr|num|number|code|key|ref|#)")
_MEASURE = re.compile(
    "(?!.* (no|nr|num|number|code|key|ref|#|rank|index|row|order)$)"
    "((.* )?(year|yr|age|income|salary|wage|price|cost|amount|revenue|sale|turnover|profit|asset"
    "|budget|balance|value|gdp|pop|population|dose|depth|height|altitude|elevation|distance|area"
    "|wavelength|frequency|temperature|weight|volume|size|total|score|lat|lon|latitude|longitude"
    "|easting|northing)s?( .*)?|(n|num|count|number of) .*)"
)
"""Such a name outweighs whatever a column's values suggest."""
_MOST_KINDS = 12
"""So few words under "subject" or "sample" are kinds, and no serial numbers."""


def find_id(fields: list[Field], serials: bool) -> None:
    """The best candidate is the ID; no other candidate becomes a feature.

    `serials` adds the rules that tables of format 1 were read without.
    """
    free = [field for field in fields if not field.role and not field.lists]
    verdicts = {field: _as_id(field, fields, serials) for field in free}
    if serials and fields[0].table.header is not None:
        rest = [field for field in free if not verdicts[field] and field.whole]
        guesses = {field: _by_values(field) for field in rest}
        alike = Counter(guesses.values())  # Two of a kind are coordinates, ranks or amounts.
        for field, guess in guesses.items():
            if not _MEASURE.fullmatch(field.words):
                verdicts[field] = _by_name(field) or (guess if alike[guess] == 1 else None)
        texts = [field for field in free if not verdicts[field] and not field.numeric]
        verdicts |= {field: _by_name(field) for field in texts if field.exceeds(_MOST_KINDS)}
    found = [(*verdict, field) for field, verdict in verdicts.items() if verdict]
    taken = any(field.role == "id" for field in fields)
    for _, reason, field in sorted(found, key=lambda candidate: candidate[0]):
        if not taken and (field.nameless or 2 * field.distinct > len(field.cells)):
            field.give("id", reason)
            taken = True
        else:
            field.give("ignored" if field.numeric and field.unique else "descriptor", reason)


def _as_id(field: Field, fields: list[Field], serials: bool) -> tuple[int, str] | None:
    """Why a column identifies rows, after a rank: the lower, the surer."""
    table = field.table
    if field.position == table.index:
        return 3 if field.nameless or table.header is None else 1, "the DataFrame's index"
    if field.numeric and not field.whole:
        return None
    if field.nameless and all(fields[at].nameless for at in range(field.position)):
        return 3, "a saved index"
    if _ID_NAME.fullmatch(field.words):
        return 0, "named as an ID"
    if _KEY_NAME.fullmatch(field.words) and field.unique:
        return 1, "named as a key, and never repeats"
    measured = _MEASURE.fullmatch(field.words) if serials else field.words == "year"
    if not measured and _counts_rows(field):
        return 3, "a row counter"
    if field.position > 0 or not field.unique or field.dates:
        return None
    if not field.numeric or field.zero_padded:
        return 2, "a first column of unique text"
    if table.header is None and not pa.types.is_floating(field.cells.type):
        # One of several integer coordinates may well be unique by chance.
        others = [other for other in fields[1:] if other.numeric and other.filled]
        span = field.span
        alike = others and others[0].whole and span / 4 < others[0].span < span * 4
        if others and not (alike and not np.all(np.diff(field.known) > 0)):
            return 2, "a first column of unique integers, and no header"
    return None


def _by_name(field: Field) -> tuple[int, str] | None:
    """The same for a column whose name says that it only numbers things."""
    if _SERIAL_NAME.fullmatch(field.words) and field.distinct >= min(5, field.filled):
        # "Case number" and "sample" may also say how many, and then leave most numbers unused.
        counting = field.words.endswith(("number", "sample")) and field.span > 2 * field.distinct
        counting = counting and field.numeric
        if not counting or field.unique or field.digits >= 3:
            return 4, "named as a serial number"
    if _NUMBERED.fullmatch(field.words) and field.digits >= 4 and field.unique:
        return 4, "named as a key, and never repeats"
    return None


def _by_values(field: Field) -> tuple[int, str] | None:
    """The same for whole numbers that no measurement would give."""
    rows = len(field.cells)
    if rows < 20:
        return None
    long = field.digits >= 8
    # Measurements of this range would hold about n²/2·span equal pairs.
    crowded = rows - 1 <= field.span < rows**2 / 30
    crowded = crowded and rows >= (25 if field.low in (0, 1) else 200)
    if not ((long or crowded) and field.unique) or _stepped(field):
        return None
    return 5, f"{'long' if long else 'closely packed'} numbers that never repeat"


def _stepped(field: Field) -> bool:
    """Whether all differences have a common divisor, as planned doses and rounded amounts do."""
    return bool(field.exact and np.gcd.reduce(np.diff(field.known).astype(np.int64)) > 1)


def _counts_rows(field: Field) -> bool:
    """Steps of exactly 1, for longer than a sorted measurement such as age could keep them up."""
    rows = len(field.cells)
    if not field.whole or field.filled < rows or abs(field.known[-1] - field.known[0]) != rows - 1:
        return False
    enough = 25 if field.low in (0, 1) else 200
    return rows >= enough and bool(np.all(np.abs(np.diff(field.known)) == 1))
