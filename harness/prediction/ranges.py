"""New rows that lie where no training row did, as they do after a change of units."""

import numpy as np

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.output.wording import counted

_FAR = 3
"""How many times the training range a single value must lie beyond it."""
_SEVERAL, _MOST = 5, 0.9
"""Nearer values count once this many, and this share of the column, are outside the range."""
_NAMED = 5


def far_outside(training: Dataset, rows: Dataset) -> list[str]:
    """A sentence for each such column, the worst first."""
    if not training.measured or not len(rows.X):
        return []
    low, high = training.X.min(axis=0), training.X.max(axis=0)
    beyond = np.maximum(low - rows.X, rows.X - high)
    outside = (beyond > 0).sum(axis=0)
    shifted = outside >= max(_SEVERAL, _MOST * len(rows.X))
    counts = np.where(shifted, outside, (beyond > _FAR * (high - low)).sum(axis=0))
    counts[training.indicators] = 0
    return [
        f"{training.features[at]!r} lies far outside the training range, {low[at]:.4g} to "
        f"{high[at]:.4g}, in {counts[at]:,} of {counted(len(rows.X), 'row')}. Check its units: "
        "those rows' clusters mean little."
        for at in np.argsort(-counts, kind="stable")[:_NAMED]
        if counts[at]
    ]
