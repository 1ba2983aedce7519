"""A table without its duplicate rows."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.space import Space


class DistinctRows(NamedTuple):
    """The first row of each kind, rising, and for every row its position among those."""

    rows: Ints
    inverse: Ints


def distinct_rows(space: Space) -> DistinctRows:
    """Call it through `space.shared`."""
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    records = (space.X + 0.0).view(f"V{space.X.itemsize * space.X.shape[1]}").ravel()
    _, first, kind = np.unique(records, return_index=True, return_inverse=True)
    rows = np.sort(first)
    return DistinctRows(rows, np.searchsorted(rows, first)[kind])
