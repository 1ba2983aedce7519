"""Rows freed of what only looks like structure: copies, categories, and repeated values."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.sampling import sample
from clusterboard.harness.fit.workbench import Workbench

_MAX_LEVELS = 20
_TIE_CHANCE = 0.1


def continuous_rows(bench: Workbench, size: int, rng: np.random.Generator) -> Floats:
    """At most `size` rows of the scoring space, in its varying columns, with ties broken."""
    part, dataset = sample(bench.scoring_space, size), bench.dataset
    columns = list(part.space.X[:, ~dataset.indicators].T)
    rows = dataset.X[part.rows]
    columns += [_ranked(each.values(rows)) for each in dataset.variables if each.levels]
    varying = [column for column in columns if np.ptp(column) > 0]
    if not varying:
        return np.empty((1, 0))
    X = _without_copies(np.column_stack(varying), rng)
    return np.column_stack([_spread(column, rng) for column in X.T])


def normal_scores(X: Floats) -> Floats:
    """Each column's values replaced by the Gaussian quantiles of their ranks."""
    return np.asarray(ndtri((X.argsort(axis=0).argsort(axis=0) + 0.5) / len(X)))


def _ranked(levels: pd.Series) -> Floats:
    """A category as one column, commonest level first."""
    codes = pd.factorize(levels, sort=True, use_na_sentinel=False)[0]
    ranks = np.argsort(-np.bincount(codes), kind="stable").argsort()[codes]
    return np.asarray(ranks / (ranks.std() or 1))


def _without_copies(X: Floats, rng: np.random.Generator) -> Floats:
    """Each row once, if rows repeat more than their columns' own ties explain."""
    distinct = np.unique(X, axis=0)
    if len(distinct) == len(X) or all(_discrete(column) for column in X.T):
        return X
    by_chance = len(np.unique(rng.permuted(X, axis=0), axis=0))
    return distinct if len(distinct) < by_chance and by_chance > 0.9 * len(X) else X


def _discrete(column: Floats) -> bool:
    counts, n = np.unique(column, return_counts=True)[1], len(column)
    tie_chance = (counts * (counts - 1)).sum() / (n * (n - 1))
    return bool(len(counts) <= min(_MAX_LEVELS, n / 5) or tie_chance >= _TIE_CHANCE)


def _spread(column: Floats, rng: np.random.Generator) -> Floats:
    """Undo rounding. A discrete column keeps only its order and any wide, empty stretch."""
    values, codes = np.unique(column, return_inverse=True)
    gaps, shifts = np.diff(values), rng.random(len(column)) - 0.5
    step = np.median(gaps)
    if not _discrete(column):
        return np.asarray(column + step * shifts)
    shares = gaps / gaps.sum()
    stretches = np.cumsum(np.r_[0, shares * ((gaps > 2.5 * step) & (shares > 0.1))])
    scores = normal_scores(codes + shifts)
    places = scores + np.ptp(scores) * stretches[codes]
    return np.asarray(places * column.std() / places.std())
