"""The variables behind a table's columns: categories, as runs of indicators, and numbers."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.kernels import kernel


class Variables(NamedTuple):
    """Which columns are indicators and which numbers, and how to read them."""

    indicators: Ints
    lows: Floats
    highs: Floats
    starts: Ints  # Each category's first place among the indicators.
    gapped: Bools  # By category: whether some row has no indicator set, which is one more level.
    numbers: Ints
    means: Floats
    deviations: Floats

    @property
    def levels(self) -> int:
        """How many levels the categories have in all."""
        return len(self.indicators) + int(self.gapped.sum())

    def encode(self, X: Floats) -> Floats:
        """Rows as a 0 or 1 for each level, and then their standardised numbers."""
        is_set = X[:, self.indicators] - self.lows > self.highs - X[:, self.indicators]
        gaps = ~np.logical_or.reduceat(is_set, self.starts, axis=1)[:, self.gapped]
        return np.hstack([is_set, gaps, (X[:, self.numbers] - self.means) / self.deviations])

    def on_columns(self, slopes: Floats, width: int) -> tuple[Floats, Floats]:
        """(k, encoded) slopes as (k, width) slopes on the table's columns, and (k,) intercepts."""
        count, k = len(self.indicators), len(slopes)
        of_gaps = np.zeros((k, len(self.starts)))
        of_gaps[:, self.gapped] = slopes[:, count : self.levels]
        rises = slopes[:, :count] - of_gaps.repeat(np.diff(self.starts, append=count), axis=1)
        found, origin = np.zeros((k, width)), np.zeros(width)
        found[:, self.indicators] = rises / (self.highs - self.lows)
        found[:, self.numbers] = slopes[:, self.levels :] / self.deviations
        origin[self.indicators], origin[self.numbers] = self.lows, self.means
        return found, of_gaps.sum(axis=1) - found @ origin


def find_variables(X: Floats) -> Variables:
    """Read the variables off the values, in any units.

    A column with two values is an indicator, set at the higher one. Adjacent indicators that are
    never set together are one category. Columns with more values are numbers.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    varying = np.flatnonzero(high > low)
    two_valued = ((low == X) | (high == X)).all(axis=0)[varying]
    indicators, numbers = varying[two_valued], varying[~two_valued]
    lows, highs = low[indicators], high[indicators]
    is_set = X[:, indicators] == highs
    starts = _category_starts(is_set.T.copy(), np.cumsum(~two_valued)[two_valued])
    gapped = ~np.asarray(np.logical_or.reduceat(is_set, starts, axis=1).all(axis=0))
    offsets = X[:, numbers] - low[numbers]
    means, deviations = low[numbers] + offsets.mean(axis=0), offsets.std(axis=0)
    return Variables(indicators, lows, highs, starts, gapped, numbers, means, deviations)


def _category_starts(is_set: Bools, stretches: Ints) -> Ints:
    """Divide (indicators, n) flags. Indicators of one stretch have no number between them.

    A run that sets exactly one indicator in every row is surely a category, so a yes/no column
    before it cannot take its first level.
    """
    count, n = is_set.shape
    stops, whole = np.empty(count, dtype=np.int64), np.empty(count, dtype=np.bool_)
    _find_runs(is_set, stretches, np.full(n, -1), stops, whole)
    starts, start = [], 0
    while start < count:
        starts.append(start)
        rivals = np.flatnonzero(whole[start + 1 : stops[start]])
        start = start + 1 + rivals[0] if len(rivals) and not whole[start] else stops[start]
    return np.array(starts, dtype=np.int64)


@kernel()
def _find_runs(is_set: Bools, stretches: Ints, latest: Ints, stops: Ints, whole: Bools) -> None:
    """Where the longest run of exclusive indicators from each ends, and if it covers every row."""
    count, n = is_set.shape
    start = 0
    for stop in range(count + 1):
        # Runs that hold this indicator or an earlier one cannot take in the next.
        barred = stop - 1 if stop == count or stretches[stop] != stretches[start] else -1
        earliest = count
        for row in range(n):
            earliest = min(earliest, latest[row])
            if stop < count and is_set[stop, row]:
                barred, latest[row] = max(barred, latest[row]), stop
        while start <= barred:
            stops[start], whole[start] = stop, earliest >= start
            start += 1
