"""`pool_score`: the order of one dataset's entries, from their scores and their agreement."""

from itertools import combinations

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints

_ROWS = 3000
_CLOSE = 0.05
"""An entry's vote falls by a factor of e for each such step of `score` below the best."""


def pool_scores(entries: pd.DataFrame, labels: list[Ints]) -> Floats:
    """score × (1 + agreement) / 2 for each entry, or NaN where it has no score.

    Agreement is the mean adjusted Rand index with all entries, weighted towards those that score
    best. So of runs that `score` can barely tell apart, the most typical one wins.
    """
    scores = entries["score"].to_numpy(dtype=np.float64)
    if np.isnan(scores).all():
        return np.asarray(scores)
    votes = np.nan_to_num(np.exp((scores - np.nanmax(scores)) / _CLOSE))
    n = len(labels[0])
    rows = np.random.default_rng(0).choice(n, min(n, _ROWS), replace=False)
    distinct, places = _distinct([each[rows] for each in labels])
    agreement = _agreements(distinct) @ np.bincount(places, votes) / votes.sum()
    return np.asarray(scores * (1 + agreement[places]) / 2)


def _distinct(labelings: list[Ints]) -> tuple[list[Ints], Ints]:
    """The distinct labellings, with a label of its own for each noise row, and each one's place."""
    keys = np.array([labels.tobytes() for labels in labelings], dtype=object)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    alone = -1 - np.arange(len(labelings[0]))
    return [np.where(labelings[i] < 0, alone, labelings[i]) for i in firsts], places


def _agreements(labelings: list[Ints]) -> Floats:
    """The adjusted Rand index of every two labellings."""
    n, within = len(labelings[0]), [_pairs(labels) for labels in labelings]
    found = np.ones((len(labelings), len(labelings)))
    for a, b in combinations(range(len(labelings)), 2):
        chance = within[a] * within[b] / (n * (n - 1))
        if room := (within[a] + within[b]) / 2 - chance:
            both = _pairs((labelings[a] << 32) + labelings[b])
            found[a, b] = found[b, a] = (both - chance) / room
    return found


def _pairs(labels: Ints) -> int:
    """Ordered pairs of rows with one label."""
    counts = np.unique(labels, return_counts=True)[1]
    return int(counts @ (counts - 1))
