"""Numbers such as -999 that stand for a gap."""

import re
from collections.abc import Sequence

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.output.wording import counted, listing

_CODE = re.compile(r"-?(9+[789](\.9+)?|7{3,}|8{3,}|3276[78]|65535|214748364[78])|-9(\.9+)?")
_FAR = 3
"""A code lies this many ranges of the other values away from them."""
_MOST_CODES = 3
"""At each end of a column, as with 97, 98 and 99."""


def blank_codes(fields: Sequence[Field]) -> list[str]:
    """Make gaps of the codes in columns of numbers. Returns what to tell the user.

    A code must repeat, though not in each column. One that is sure in some column also counts in
    another where it lies among the values, if it repeats there far more than they do.
    """
    found = {field: codes for field in fields if (codes := _outlying(field.known, field.known))}
    sure = [
        code
        for code in {code for codes in found.values() for code in codes}
        if sum(np.count_nonzero(f.known == code) for f in found if code in found[f]) > 1
    ]
    counts = {}
    for field in fields if sure else ():
        own = [c for c in sorted(sure) if c in found.get(field, ()) or _spike(field.known, c)]
        if own:
            counts[field.name] = field.blank(tuple(own))
    return codes_note(sure, counts)


def new_codes(values: Floats, training: Floats, codes: Sequence[float]) -> list[float]:
    """The codes among new values: the column's own, and any far from its training values."""
    known = values[~np.isnan(values)]
    return [code for code in codes if code in known] + _outlying(known, training)


def codes_note(codes: Sequence[float], counts: dict[str, int]) -> list[str]:
    """One line on the codes and the number of cells in each column, if there are any."""
    if not counts:
        return []
    return [
        f"Read {listing(f'{code:.12g}' for code in sorted(set(codes)))} as a gap in "
        f"{counted(sum(counts.values()), 'cell')} of {listing(counts)}, being far from all other "
        "values. If that is wrong, pass --keep-codes."
    ]


def _outlying(values: Floats, others: Floats) -> list[float]:
    """The extreme values that look like codes and lie apart from the rest of `others`."""
    suspects = [*_ends(values), *_ends(values, low=True)]
    if not suspects:
        return []
    rest = others[~np.isin(others, suspects)] if others is values else others
    low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
    if low >= high:
        return []

    def apart(code: float) -> bool:
        far = max(low - code, code - high) > _FAR * (high - low)
        if not _CODE.fullmatch(f"{code:.12g}"):
            return far and low >= 0 and len(np.unique(rest)) >= 10
        return far and not _are_prices(rest) if code > 0 else far or (low >= 0 and code <= -99)

    return [code for code in suspects if apart(code)]


def _are_prices(values: Floats) -> bool:
    """Where most values end in 9, one more of them is no code."""
    return bool(np.mean([f"{value:.12g}".endswith("9") for value in np.unique(values)[-20:]]) > 0.5)


def _ends(values: Floats, low: bool = False) -> list[float]:
    """The values at one end, while they look like codes. So does a lone negative integer."""
    ends: list[float] = []
    while len(values) and len(ends) < _MOST_CODES:
        end = float(values.min() if low else values.max())
        negative = low and end < 0 and end.is_integer() and not ends
        if not (_CODE.fullmatch(f"{end:.12g}") or negative):
            break
        ends.append(end)
        values = values[values != end]
    return ends


def _spike(values: Floats, code: float) -> bool:
    count = np.count_nonzero(values == code)
    if count < 3 or abs(code) < 900 or count == len(values):
        return False
    near = values[(values != code) & (abs(values - code) < abs(code) / 2)]
    return bool(count > 2 * np.unique(near, return_counts=True)[1].max(initial=0))
