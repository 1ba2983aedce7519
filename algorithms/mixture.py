"""Gaussian mixtures, fitted by expectation-maximisation (Dempster, Laird and Rubin 1977)."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.kmeans import KMeans, serial_and_unchecked
from clusterboard.algorithms.mixture_steps import VARIANCE_FLOOR, Gaussians, Monomials
from clusterboard.algorithms.requirements import (
    new_rows,
    require_choice,
    require_counts,
    require_seed,
)
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space

_COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
_MOST_STEPS = 100
_LEAST_GAIN = 1e-3  # In log likelihood per row.


class _Ascent(NamedTuple):
    likelihood: float
    gaussians: Gaussians
    n_iter: int
    converged: bool


class GaussianMixture(Clusterer):
    """The likeliest mixture reached from `n_init` k-means partitions.

    On standardised data it agrees with scikit-learn's mixture for the same seed. The floor on
    variances is a millionth of each column's own, so the data's units do not blur any column.
    `sphered_starts` adds partitions of the rows with equal variance in every direction, which find
    clusters that lie side by side along a wide spread.

    A fit sets `labels_`, `memberships_` (n, k), `cluster_centers_` (k, d), `weights_`,
    `covariances_` ((k, d, d); (1, d, d) for "tied"; (k, d) for "diag" and "spherical"),
    `log_likelihood_`, `n_iter_` and `converged_`. With "tied", the most probable component of a row
    x is the highest of `coef_ @ x + intercept_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        covariance_type: str = "full",
        n_init: int = 1,
        random_state: Any = None,
        sphered_starts: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance_type = covariance_type
        self.n_init = n_init
        self.random_state = random_state
        self.sphered_starts = sphered_starts

    def check_parameters(self) -> None:
        require_counts(n_clusters=self.n_clusters, n_init=self.n_init)
        require_choice("covariance_type", self.covariance_type, _COVARIANCE_TYPES)
        require_counts(0, sphered_starts=self.sphered_starts)
        require_seed(self.random_state)

    def _fit(self, space: Space) -> None:
        self._origin, self._units = space.shared(_standard, self.covariance_type == "spherical")
        monomials = self._monomials(space.X)
        start = KMeans(self.n_clusters, 1, random_state=check_random_state(self.random_state))
        partitions = [start.fit_space(space).labels_ for _ in range(self.n_init)]
        for _ in range(self.sphered_starts):
            partitions.append(start.fit_space(space.shared(_sphered)).labels_)
        with serial_and_unchecked():
            ascents = (_ascend(monomials, labels, self.n_clusters) for labels in partitions)
            best = max(ascents, key=lambda ascent: ascent.likelihood)
            self.memberships_, likelihood = monomials.posteriors(best.gaussians)
        _, self._gaussians, self.n_iter_, self.converged_ = best
        self.labels_ = self.memberships_.argmax(axis=1)
        self.log_likelihood_ = likelihood - len(space.X) * float(np.log(self._units).sum())
        self.weights_ = best.gaussians.weights
        self.cluster_centers_ = best.gaussians.means * self._units + self._origin
        partners = self._units if monomials.diagonal else self._units[:, None]
        self.covariances_ = best.gaussians.covariances * self._units * partners
        if self.covariance_type == "tied":
            self.coef_ = best.gaussians.coefficients[:, 1:] / self._units
            self.intercept_ = best.gaussians.coefficients[:, 0] - self.coef_ @ self._origin

    def _monomials(self, rows: Floats) -> Monomials:
        return Monomials((rows - self._origin) / self._units, self.covariance_type)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The (n, k) posterior probabilities of new rows."""
        return self._monomials(new_rows(self, X)).posteriors(self._gaussians)[0]

    def predict(self, X: ArrayLike) -> Ints:
        """The most probable component of each row."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels

    def diagnostics(self) -> dict[str, float]:
        k, d = self.cluster_centers_.shape
        triangle = d * (d + 1) // 2
        shapes = {"full": k * triangle, "tied": triangle, "diag": k * d, "spherical": k}
        parameters = shapes[self.covariance_type] + k * d + k - 1
        return {
            "objective": -self.log_likelihood_,
            "bic": parameters * math.log(len(self.labels_)) - 2 * self.log_likelihood_,
            "n_iter": self.n_iter_,
            "converged": float(self.converged_),
        }


def _standard(space: Space, one_unit: bool) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. Constant columns take the columns' RMS."""
    offsets = space.X - space.X[0]  # Exactly 0 in a constant column.
    variances = offsets.var(axis=0)
    units = np.sqrt(np.where(one_unit | (variances == 0), variances.mean() or 1.0, variances))
    return space.X[0] + offsets.mean(axis=0), units


def _sphered(space: Space) -> Space:
    """The rows with the same variance in every direction in which they vary."""
    origin, units = space.shared(_standard, False)
    left, singular, _ = np.linalg.svd((space.X - origin) / units, full_matrices=False)
    return Space(left * singular / np.sqrt(singular**2 / len(left) + VARIANCE_FLOOR))


def _ascend(monomials: Monomials, labels: Ints, k: int) -> _Ascent:
    gaussians, likelihood = monomials.from_labels(labels, k), -math.inf
    for n_iter in range(1, _MOST_STEPS + 1):
        before = likelihood
        gaussians, likelihood = monomials.step(gaussians)
        if abs(likelihood - before) < _LEAST_GAIN * monomials.n:
            return _Ascent(likelihood, gaussians, n_iter, True)
    return _Ascent(likelihood, gaussians, _MOST_STEPS, False)
