"""Numbers such as -999 that stand for a gap."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.output.wording import counted, listing

_CODE = re.compile(r"-?(9+[789](\.9+)?|7{3,}|8{3,}|3276[78]|65535|214748364[78])|-9(\.9+)?")
_LESSER_CODE = re.compile(r"-(\d|\d00+|1{3,})")
"""These count only where all other values are positive, and then from half their range away."""
_FAR = 3
"""A code lies this many ranges of the other values away from them."""
_MOST_CODES = 3
"""At each end of a column, as with 97, 98 and 99."""


def blank_codes(fields: Sequence[Field]) -> list[str]:
    """Make gaps of the codes in columns of numbers. Returns what to tell the user.

    A code must repeat in a column, or stand out in several; among thousands of columns of counts,
    a few end at 99 by chance. One that is sure in some column also counts in another where it lies
    among the values, if it repeats there far more than they do.
    """
    found = {field: codes for field in fields if (codes := _outlying(field))}
    columns = Counter(code for codes in found.values() for code in codes)
    sure = [
        code
        for code, count in columns.items()
        if count > max(1, len(fields) / 10 * (code > 0))
        or any(np.count_nonzero(f.known == code) > 1 for f in found if code in found[f])
    ]
    counts = {}
    for field in fields if sure else ():
        own = [c for c in sorted(sure) if c in found.get(field, ()) or _spike(field.known, c)]
        if own:
            counts[field.name] = field.blank(tuple(own))
    return codes_note(sure, counts)


def new_codes(values: Floats, training: Floats, codes: Sequence[float]) -> list[float]:
    """The codes among new values: the column's own, and any far from its training values."""
    beyond = np.unique(values[(values < training.min()) | (values > training.max())]).tolist()
    suspects = [value for value in beyond if value == -1 or _is_code(value)]
    return [code for code in codes if code in values] + _apart(suspects, training)


def codes_note(codes: Sequence[float], counts: dict[str, int]) -> list[str]:
    """One line on the codes and the number of cells in each column, if there are any."""
    if not counts:
        return []
    return [
        f"Read {listing(f'{code:.12g}' for code in sorted(set(codes)))} as a gap in "
        f"{counted(sum(counts.values()), 'cell')} of {listing(counts)}, being far from all other "
        "values. If that is wrong, pass --keep-codes."
    ]


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def _outlying(field: Field) -> list[float]:
    """The extreme values that look like codes and lie apart from the rest."""
    values = field.known
    suspects = [*_ends(values, field.high), *_ends(values, field.low, low=True)]
    if not suspects:
        return []
    rest = values[~np.isin(values, suspects)]
    if np.mean((values >= 97) & (values < 100)) > 0.2 and len(np.unique(rest)) > 12:
        # Beside more than a rating scale, so many are a group of high percentages.
        suspects = [value for value in suspects if not 97 <= value < 100]
    return _apart(suspects, rest)


def _apart(suspects: list[float], rest: Floats) -> list[float]:
    low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
    if low >= high:
        return []

    def apart(code: float) -> bool:
        if not _is_code(code):
            return low >= 0 and low - code > (high - low) / 2 and len(np.unique(rest)) >= 10
        far = max(low - code, code - high) > _FAR * (high - low)
        if code < 0:
            return far or (low >= 0 and code <= -99)
        return far and not _is_price(code, np.unique(rest))

    return [code for code in suspects if apart(code)]


def _is_price(code: float, others: Floats) -> bool:
    """Beside values that mostly end in 9, or a few steps such as 10 and 20, 99 is one more."""
    nines = [f"{value:.12g}".endswith("9") for value in others[-20:] if value]
    steps = code < 100 and len(others) < 10 and np.diff(others).min() > 1
    return bool(steps or np.mean(nines) > 0.5)


def _ends(values: Floats, end: float, low: bool = False) -> list[float]:
    """The values from `end` inwards, while they look like codes."""
    ends: list[float] = []
    while len(ends) < _MOST_CODES and (
        _is_code(end) or (low and not ends and _LESSER_CODE.fullmatch(f"{end:.12g}"))
    ):
        ends.append(end)
        if not len(values := values[values != end]):
            break
        end = float(values.min() if low else values.max())
    return ends


def _spike(values: Floats, code: float) -> bool:
    count = np.count_nonzero(values == code)
    if count < 3 or abs(code) < 900 or count == len(values):
        return False
    near = values[(values != code) & (abs(values - code) < abs(code) / 2)]
    return bool(count > 2 * np.unique(near, return_counts=True)[1].max(initial=0))
