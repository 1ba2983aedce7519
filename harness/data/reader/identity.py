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
    """The best candidate is the ID; no other candidate becomes a feature.

    `serials` adds the rules that tables of format 1 were read without.
    """
    free = [field for field in fields if not field.role and not field.lists]
    verdicts = {field: _as_id(field, fields) for field in free}
    if serials and fields[0].table.header is not None:
        rest = [f for f in free if not verdicts[f] and f.whole and f.words != "year"]
        verdicts |= {field: _by_name(field) for field in rest}
        unnamed = {f: verdict for f in rest if not verdicts[f] and (verdict := _by_values(f))}
        verdicts |= unnamed if len(unnamed) <= 2 else {}  # More are ranks, or large amounts.
    found = [(*verdict, field) for field, verdict in verdicts.items() if verdict]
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


def _by_name(field: Field) -> tuple[int, str] | None:
    """The same for whole numbers whose name says that they only number things."""
    if _SERIAL_NAME.fullmatch(field.words) and field.distinct >= min(5, field.filled):
        return 4, "named as a serial number"
    if _NUMBERED.fullmatch(field.words) and _digits(field) >= 4 and field.unique:
        return 4, "named as a key, and never repeats"
    return None


def _by_values(field: Field) -> tuple[int, str] | None:
    """The same for whole numbers that no measurement would give."""
    rows = len(field.cells)
    if rows >= 20 and _digits(field) >= 8 and field.unique:
        return 5, "long numbers that never repeat"
    # Measurements of this range would hold about n²/2·span equal pairs.
    crowded = rows - 1 <= field.span < rows**2 / 30
    if crowded and rows >= (25 if field.known.min() in (0, 1) else 200) and field.unique:
        return 5, "whole numbers that lie close but never repeat"
    return None


def _digits(field: Field) -> int:
    """How many digits its numbers have, or 0 if that varies."""
    low, high = f"{field.known.min():.0f}", f"{field.known.max():.0f}"
    return len(low) if low.isdecimal() and len(low) == len(high) else 0


def _counts_rows(field: Field) -> bool:
    """Steps of exactly 1, for longer than a sorted measurement such as age could keep them up."""
    rows = len(field.cells)
    if not field.whole or field.filled < rows or abs(field.known[-1] - field.known[0]) != rows - 1:
        return False
    enough = 25 if field.known.min() in (0, 1) else 200
    return rows >= enough and bool(np.all(np.abs(np.diff(field.known)) == 1))
