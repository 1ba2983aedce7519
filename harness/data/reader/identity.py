"""Which columns name the rows, and so must not be clustered."""

import re

import numpy as np
import pyarrow as pa

from clusterboard.harness.data.reader.field import Field

_THING = (
    "(customer|cust|client|user|member|account|patient|subject|sample|student|employee|person"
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


def find_id(fields: list[Field], serials: bool) -> None:
    """The best candidate is the ID; no other candidate becomes a feature."""
    found = [
        (*verdict, field)
        for field in fields
        if not field.role and not field.lists
        if (verdict := _as_id(field, fields) or (serials and _as_serial(field)))
    ]
    taken = any(field.role == "id" for field in fields)
    for _, reason, field in sorted(found, key=lambda candidate: candidate[0]):
        if not taken and (field.nameless or 2 * field.distinct > len(field.cells)):
            field.give("id", reason)
            taken = True
        else:
            field.give("ignored" if field.numeric and field.unique else "descriptor", reason)


def _as_id(field: Field, fields: list[Field]) -> tuple[int, str] | None:
    """Why a column identifies rows, after a rank: the lower, the surer."""
    table = field.table
    if field.position == table.index:
        return 3 if field.nameless or table.header is None else 1, "the DataFrame's index"
    if field.numeric and not field.whole:
        return None
    if field.nameless and all(other.nameless for other in fields[: field.position]):
        return 3, "a saved index"
    if _ID_NAME.fullmatch(field.words):
        return 0, "named as an ID"
    if _KEY_NAME.fullmatch(field.words) and field.unique:
        return 1, "named as a key, and never repeats"
    if field.words != "year" and _counts_rows(field):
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


def _as_serial(field: Field) -> tuple[int, str] | None:
    """The same for whole numbers that only name things, which format 1 took for measurements."""
    if not field.whole or field.table.header is None or field.words == "year":
        return None
    if _SERIAL_NAME.fullmatch(field.words) and field.distinct >= min(5, field.filled):
        return 4, "named as a serial number"
    rows = len(field.cells)
    if rows < 20 or not field.unique:
        return None
    low, high = field.known.min(), field.known.max()
    digits = len(f"{high:.0f}") if low > 0 and len(f"{low:.0f}") == len(f"{high:.0f}") else 0
    if digits >= 8 or (digits >= 4 and _NUMBERED.fullmatch(field.words)):
        return 4, "numbers of one length that never repeat"
    # Measurements of this range would hold about n²/2·span equal pairs.
    if rows >= (25 if low in (0, 1) else 200) and rows**2 > 30 * field.span:
        return 4, "whole numbers that lie close but never repeat"
    return None


def _counts_rows(field: Field) -> bool:
    """Steps of exactly 1, for longer than a sorted measurement such as age could keep them up."""
    rows = len(field.cells)
    if not field.whole or field.filled < rows or abs(field.known[-1] - field.known[0]) != rows - 1:
        return False
    enough = 25 if field.known.min() in (0, 1) else 200
    return rows >= enough and bool(np.all(np.abs(np.diff(field.known)) == 1))
