"""Expectation-maximisation for Gaussian mixtures, as two matrix products per block of rows.

A Gaussian's log density is linear in the monomials 1, x and x xᵀ, and its estimate needs only their
weighted sums. So one product scores all components, and another gathers all their moments. Rows
must be standardised: the monomials' rounding is then far below the floor on the variances.

With one tied covariance, x xᵀ weighs the same in every component. Only its mean over all rows then
matters, and a step costs about as much as one of k-means.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel

VARIANCE_FLOOR = 1e-6
_BLOCK_ROWS = 1024
_BLOCK_VALUES = 2**21
_KEPT_VALUES = 2**24
_LANES = 4
# Smaller probabilities would fill the products with slow subnormal numbers.
_LEAST_LOG = -300.0


class Gaussians(NamedTuple):
    """Weights (k,), means (k, d), covariances, and log densities as coefficients of the monomials.

    Covariances are (k, d, d), (1, d, d) if they are tied, or (k, d) if they are diagonal.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    coefficients: Floats


class Monomials:
    """The monomials of standardised rows, in blocks that are kept if they are small enough."""

    def __init__(self, rows: Floats, covariance_type: str) -> None:
        self.n, self.d = n, d = rows.shape
        self.covariance_type = covariance_type
        self.diagonal = covariance_type in ("diag", "spherical")
        self._rows = rows
        self._tied = covariance_type == "tied"
        self._count = 1 + d + (0 if self._tied else d if self.diagonal else d * (d + 1) // 2)
        size = min(_BLOCK_ROWS, max(32, _BLOCK_VALUES // self._count))
        self._blocks = [slice(first, first + size) for first in range(0, n, size)]
        self._kept: dict[int, Floats] = {}

    @cached_property
    def _mean_square(self) -> Floats:
        return np.asarray(self._rows.T @ self._rows / self.n)

    def _of(self, block: slice) -> Floats:
        if block.start in self._kept:
            return self._kept[block.start]
        x = self._rows[block].T.copy()
        monomials = np.empty((self._count, x.shape[1]))
        monomials[0], monomials[1 : 1 + self.d] = 1, x
        first = 1 + self.d
        for a in range(0 if self._tied else self.d):
            partners = x[a : a + 1] if self.diagonal else x[a:]
            np.multiply(x[a], partners, out=monomials[first : first + len(partners)])
            first += len(partners)
        if block.stop * self._count <= _KEPT_VALUES:
            self._kept[block.start] = monomials
        return monomials

    def from_labels(self, labels: Ints, k: int) -> Gaussians:
        """The Gaussians of a partition."""
        clusters = np.arange(k)[:, None]
        moments = sum((labels[block] == clusters) @ self._of(block).T for block in self._blocks)
        return self._estimate(np.asarray(moments))

    def step(self, gaussians: Gaussians) -> tuple[Gaussians, float]:
        """The next Gaussians, and the log likelihood of the present ones."""

        def add_up(lane: int) -> tuple[Floats, float]:
            moments, likelihood = np.zeros(gaussians.coefficients.shape), 0.0
            for block in self._blocks[lane::_LANES]:
                monomials = self._of(block)
                posteriors, part = _posteriors(gaussians, monomials)
                moments += posteriors @ monomials.T
                likelihood += part
            return moments, likelihood

        lanes = range(min(_LANES, len(self._blocks)))
        moments, likelihoods = zip(*in_parallel(add_up, lanes), strict=True)
        return self._estimate(np.sum(moments, axis=0)), sum(likelihoods)

    def posteriors(self, gaussians: Gaussians) -> tuple[Floats, float]:
        """The (n, k) probabilities of the components, and the log likelihood."""
        table = np.empty((self.n, len(gaussians.weights)))

        def fill(block: slice) -> float:
            table[block].T[:], likelihood = _posteriors(gaussians, self._of(block))
            return likelihood

        return table, sum(in_parallel(fill, self._blocks))

    def _estimate(self, moments: Floats) -> Gaussians:
        sizes = moments[:, 0] + 10 * np.finfo(np.float64).eps
        weights = sizes / sizes.sum()
        means, squares = np.hsplit(moments[:, 1:] / sizes[:, None], [self.d])
        if self.diagonal:
            covariances = squares - means**2 + VARIANCE_FLOOR
            if self.covariance_type == "spherical":
                covariances[:] = covariances.mean(axis=1, keepdims=True)
            linear, quadratic = means / covariances, -0.5 / covariances
            log_volumes = np.log(covariances).sum(axis=1)
        elif self._tied:
            within = self._mean_square - (means.T * weights) @ means
            covariances = (within + VARIANCE_FLOOR * np.eye(self.d))[None]
            precision = np.linalg.inv(covariances[0])
            linear, quadratic = means @ precision, squares
            log_volumes = np.linalg.slogdet(covariances)[1] + np.vdot(precision, self._mean_square)
        else:
            a, b = np.triu_indices(self.d)
            covariances = np.empty((len(sizes), self.d, self.d))
            covariances[:, a, b] = covariances[:, b, a] = squares - means[:, a] * means[:, b]
            covariances += VARIANCE_FLOOR * np.eye(self.d)
            precisions = np.linalg.inv(covariances)
            precisions = (precisions + precisions.transpose(0, 2, 1)) / 2
            linear = np.einsum("kab,kb->ka", precisions, means)
            quadratic = precisions[:, a, b] * np.where(a == b, -0.5, -1.0)
            log_volumes = np.linalg.slogdet(covariances)[1]
        at_origin = self.d * math.log(2 * math.pi) + log_volumes + (linear * means).sum(axis=1)
        coefficients = np.column_stack([np.log(weights) - at_origin / 2, linear, quadratic])
        return Gaussians(weights, means, covariances, coefficients)


def _posteriors(gaussians: Gaussians, monomials: Floats) -> tuple[Floats, float]:
    table = gaussians.coefficients @ monomials
    return table, normalise(table)


def normalise(table: Floats) -> float:
    """Turn (k, n) joint log densities into probabilities, in place. Returns the log likelihood."""
    largest = table.max(axis=0)
    table -= largest
    np.exp(np.maximum(table, _LEAST_LOG, out=table), out=table)
    totals = table.sum(axis=0)
    table *= 1 / totals
    return float(largest.sum() + np.log(totals).sum())
