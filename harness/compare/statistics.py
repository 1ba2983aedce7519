"""Ranks and tests over datasets (Demšar, 2006; Benavoli, Corani and Mangili, 2016)."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from clusterboard.geometry.arrays import Bools, Floats

ALPHA = 0.05
MIN_DATASETS = 6
"""With fewer, not even a win on every dataset gives a two-sided p below 0.05."""
RESAMPLES = 2000


def ranks(merits: Floats) -> Floats:
    """Ranks within each row, 1 for the highest. Ties share their mean rank, and NaN comes last."""
    return np.asarray(pd.DataFrame(-merits).rank(axis=1, na_option="bottom"))


def bootstrap_interval(values: Floats) -> Floats:
    """(2, m) the 95% percentile interval of each column's mean, over the same resampled rows."""
    n = len(values)
    if n < 2:
        return np.full((2, values.shape[1]), np.nan)
    draws = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES)
    return np.quantile(draws @ values / n, [ALPHA / 2, 1 - ALPHA / 2], axis=0)


def friedman(ranked: Floats) -> tuple[float, float]:
    """Friedman's χ², corrected for ties, and its p-value, from (datasets, contestants) ranks."""
    if not np.ptp(ranked, axis=1).any():
        return 0.0, 1.0
    statistic, p = stats.friedmanchisquare(*ranked.T)
    return float(statistic), float(p)


def wilcoxon(differences: Floats) -> float:
    """The two-sided p-value of the signed-rank test. Zeros are dropped."""
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def kendall_tau(a: Floats, b: Floats) -> float:
    """Kendall's τ-b between two orders; NaN if either is all ties."""
    return float(stats.kendalltau(a, b).statistic) if np.ptp(a) and np.ptp(b) else math.nan


def cliques(different: Bools) -> list[tuple[int, int]]:
    """The first and last of each longest stretch of contestants among whom no two differ."""
    found: list[tuple[int, int]] = []
    for first in range(len(different)):
        last = first
        while last + 1 < len(different) and not different[first : last + 1, last + 1].any():
            last += 1
        if last > max(first, found[-1][1] if found else 0):
            found.append((first, last))
    return found
