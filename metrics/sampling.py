"""The one sample of rows on which quadratic and tree-based indices of a large table are scored.

Standard errors treat the rows' values as independent. If the sample holds only one of the clusters,
the silhouette measures it against the other clusters' rows, and the other indices are missing.
"""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.metrics.catalogue import Outcomes

EXACT_LIMIT = 30_000
SAMPLE_SIZE = 20_000


def scored_rows(n_rows: int) -> Ints | None:
    """Ascending row numbers that depend on `n_rows` alone, or None if all rows are scored."""
    if n_rows <= EXACT_LIMIT:
        return None
    return np.sort(sample_rows(n_rows, SAMPLE_SIZE))


def mean_with_error(name: str, per_row: Floats) -> Outcomes:
    """The mean of at least two rows' values as `name`, and its standard error as `name_se`."""
    n = len(per_row)
    mean = float(per_row.sum()) / n
    squares = float(np.square(per_row - mean).sum())
    return {name: mean, f"{name}_se": (squares / (n * (n - 1))) ** 0.5}
