"""A table's columns, freed of what only looks like groups: long tails, lone flags and rounding."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats

SHOWN = 100
"""Whatever looks at single columns takes at most this many."""
_GRID = 2.0**20
"""Coordinates are rounded, so that the data's last bits decide no tie between neighbours."""
_SKEWED, _SKEWED_QUARTILES = 1.5, 1.25
_CHANCE_MARGIN = 1.6
_FULLY_BLURRED = 6
_BLOCK = 256


class Columns(NamedTuple):
    """`values` (n, d), and the `steps` (d,) to which they are rounded, or 0."""

    values: Floats
    steps: Floats
    skewed: float
    """The share of the columns that were replaced by their logarithms."""

    def blurred(self) -> Floats:
        """Each value spread over its step, since the gap between two codes is no valley.

        Among many coded columns rows seldom coincide, and a full blur would drown the groups.
        """
        if not (coded := int(np.count_nonzero(self.steps))):
            return self.values
        shifts = np.random.default_rng(0).random(self.values.shape)
        shifts -= 0.5
        shifts *= min(1, np.sqrt(_FULLY_BLURRED / coded)) * self.steps
        return np.asarray(np.add(shifts, self.values, out=shifts))


def plain_columns(X: Floats) -> Columns:
    X = normalised(X)
    X = X[:, ~_lone_flags(X)]
    # A wide table is changed in place, a block at a time, since each step copies what it reads.
    blocks = [slice(start, start + _BLOCK) for start in range(0, X.shape[1], _BLOCK)]
    skewed, steps, spreads = np.zeros((3, X.shape[1]))
    for block in blocks:
        part = X[:, block]
        skewed[block] = amounts = _skewed(part)
        part[:, amounts] = logarithms(part[:, amounts])
        steps[block], spreads[block] = _steps(part), part.std(axis=0)
    # Standardising puts a rare flag's few rows far away. It gets the step of an even one.
    damping = np.minimum(1, 2 * spreads.max() / np.maximum(steps, 1e-12))
    steps *= damping
    for block in blocks:
        X[:, block] = _softened(X[:, block] * damping[block], steps[block])
    return Columns(X, steps, float(skewed.mean()))


def normalised(X: Floats) -> Floats:
    """Centred and rounded, with a mean variance of 1 and without constant columns."""
    varying = np.ptp(X, axis=0) > 0
    if not varying.any():
        return np.zeros((len(X), 1))
    offsets = X[:, varying]
    offsets -= X[0, varying]
    offsets /= max(offsets.max(), -offsets.min())
    offsets -= offsets.mean(axis=0)
    offsets *= _GRID / np.sqrt(np.einsum("ij,ij", offsets, offsets) / offsets.size)
    return np.asarray(np.divide(np.round(offsets, out=offsets), _GRID, out=offsets))


def standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    return np.ascontiguousarray(centred / (centred.std(axis=0) + 1e-9))


def unit_rows(X: Floats) -> Floats:
    return np.asarray(X / (np.linalg.norm(X, axis=1, keepdims=True) + 1e-12))


def shown(X: Floats) -> Floats:
    return X[:, :: -(-X.shape[1] // SHOWN)]


def logarithms(X: Floats) -> Floats:
    """Of each column's excess over its least value, centred and with the spread that it had."""
    excess = np.sort(X - X.min(axis=0), axis=0)
    zeros = (excess == 0).sum(axis=0)
    units = excess[zeros + (len(X) - zeros) // 10, np.arange(X.shape[1])]
    return np.asarray(standardised(np.log1p((X - X.min(axis=0)) / units)) * X.std(axis=0))


def _steps(X: Floats) -> Floats:
    """Each column's median gap between values, or 0 unless values repeat."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    levels = 1 + np.count_nonzero(gaps, axis=0)
    middle = len(gaps) - 1 - (levels - 1) // 2
    return np.asarray(np.sort(gaps, axis=0)[middle, np.arange(X.shape[1])] * (2 * levels <= len(X)))


def _two_valued(X: Floats) -> Bools:
    return np.asarray(((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0))


def _skewed(X: Floats) -> Bools:
    """Which columns are amounts. A far group gives a long tail too, but leaves the quartiles."""
    low, median, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
    z = standardised(X)
    tailed = (z * z * z).mean(axis=0) > _SKEWED
    return np.asarray(
        tailed & (high - median >= _SKEWED_QUARTILES * (median - low)) & ~_two_valued(X)
    )


def _lone_flags(X: Floats) -> Bools:
    """Which two-valued columns go with no other column beyond chance, unless all are such.

    Two that are never set together may be levels of one category, which does not count.
    """
    lone = _two_valued(X)
    flags, others = X[:, lone], shown(X)
    z = np.abs(standardised(flags).T @ standardised(others)) / np.sqrt(len(X))
    together = (flags > 0).T.astype(float) @ (others > 0)
    z[(together == 0) & _two_valued(others)] = 0
    z[np.flatnonzero(lone)[:, None] == shown(np.arange(X.shape[1], dtype=float)[None])] = 0
    lone[lone] = z.max(axis=1) < np.sqrt(2 * np.log(others.shape[1] + 1)) + _CHANCE_MARGIN
    return lone & ~lone.all()


def _softened(X: Floats, steps: Floats) -> Floats:
    """With far tails drawn in, so that a few outliers do not decide every moment."""
    limit = np.maximum(3 * X.std(axis=0), steps) + 1e-9
    beyond = np.maximum(np.abs(X) / limit - 1, 0)
    return np.asarray(X - np.sign(X) * limit * (beyond - np.log1p(3 * beyond) / 3))
