"""Ranks and tests over datasets (Demšar, 2006; Benavoli, Corani and Mangili, 2016).

They are written out because importing scipy.stats takes longer than a whole comparison.
"""

import math

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats

ALPHA = 0.05
MIN_DATASETS = 6
"""With fewer, not even a win on every dataset gives a two-sided p below 0.05."""
RESAMPLES = 2000
_EXACT_UP_TO = 50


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
    k = ranked.shape[1]
    centred = ranked - (k + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    return statistic, _chi_squared_tail(statistic, k - 1)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """By Q(a + 1, x) = Q(a, x) + xᵃ e⁻ˣ / Γ(a + 1), upwards from Q(0, x) = 0 or Q(½, x)."""
    if (x := statistic / 2) == 0:
        return 1.0
    steps = np.arange(freedom % 2 / 2, freedom / 2)
    start = math.erfc(math.sqrt(x)) if freedom % 2 else 0.0
    return min(1.0, start + sum(math.exp(a * math.log(x) - x - math.lgamma(a + 1)) for a in steps))


def wilcoxon(differences: Floats) -> float:
    """The two-sided p-value of the signed-rank test. Zeros are dropped.

    It is exact, ties included, for up to 50 differences, and from the normal law for more.
    """
    differences = differences[differences != 0]
    _, which, tied = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    doubled = (2 * tied.cumsum() - tied + 1)[which]  # Twice a mean rank is a whole number.
    total = int(doubled.sum())
    smaller = int(min(doubled[differences > 0].sum(), doubled[differences < 0].sum()))
    if len(doubled) > _EXACT_UP_TO:
        return math.erfc((total - 2 * smaller) / math.sqrt(2 * float((doubled**2).sum())))
    ways = np.zeros(smaller + 1)
    ways[0] = 1
    for rank in doubled[doubled <= smaller].tolist():
        ways[rank:] = ways[rank:] + ways[:-rank]
    return min(1.0, 2 * float(ways.sum()) / 2.0 ** len(doubled))


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def kendall_tau(a: Floats, b: Floats) -> float:
    """Kendall's τ-b between two orders; NaN if either is all ties."""
    signs_a, signs_b = np.sign(a[:, None] - a), np.sign(b[:, None] - b)
    pairs = math.sqrt(np.count_nonzero(signs_a) * np.count_nonzero(signs_b))
    return float((signs_a * signs_b).sum() / pairs) if pairs else math.nan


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
