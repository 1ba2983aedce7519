"""Latent class analysis (Goodman 1974), with numbers beside the categories."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.algorithms.kmeans import serial_and_unchecked
from clusterboard.algorithms.mixture_steps import normalise
from clusterboard.algorithms.requirements import (
    new_rows,
    require_distinct_rows,
)
from clusterboard.algorithms.restarts import Restarted
from clusterboard.algorithms.seeding import starting_centres
from clusterboard.algorithms.variables import Variables, find_variables
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel
from clusterboard.geometry.space import Space

# Gains in log likelihood per row.
_COMPARABLE = 1e-3
_CONVERGED = 1e-6
# As a share of the column's variance. Without it, a number with few values would outweigh the rest.
_VARIANCE_FLOOR = 0.01


class _Classes(NamedTuple):
    """A class's means are the shares of its levels, and then the means of its numbers."""

    weights: Floats  # (k,)
    means: Floats  # (k, levels + numbers)
    variances: Floats  # (numbers,)


class _Ascent(NamedTuple):
    classes: _Classes
    objective: float = -math.inf
    n_iter: int = 0
    converged: bool = False


class LatentClasses(Restarted):
    """A mixture in which the variables are independent within each class.

    Adjacent two-valued columns that are never high together are the levels of one category, in any
    scaling; rows with none of them high have one more level. Any other column is a number, which is
    normal with the same variance in every class. Each class counts one more row, spread over the
    levels like the whole table, so that no level is impossible.

    The best of `n_init` k-means++ starts is carried on to convergence. A fit sets `labels_`,
    `memberships_` (n, k), `cluster_centers_` (k, d), `weights_`, `log_likelihood_`, `n_iter_` and
    `converged_`. The most probable class of a row x is the highest of `coef_ @ x + intercept_`.
    """

    def _fit(self, space: Space) -> None:
        k = int(self.n_clusters)
        require_distinct_rows(space, k)
        self._variables, encoded = space.shared(_encoded)
        rows, levels = encoded.X, self._variables.levels
        n, overall = len(rows), rows.mean(axis=0)
        seeds = starting_centres(encoded, k, self.n_init, "k-means++", self.random_state, True)

        def try_out(seed: Floats) -> _Ascent:
            start = _Classes(
                np.full(k, 1 / k), (seed + overall) / 2, np.ones(len(overall) - levels)
            )
            return _ascend(rows, overall[:levels], _Ascent(start), _COMPARABLE, self.max_iter)

        with serial_and_unchecked():
            best = max(in_parallel(try_out, seeds), key=lambda ascent: ascent.objective)
            best = _ascend(rows, overall[:levels], best, _CONVERGED, self.max_iter)
            self._classes, _, self.n_iter_, self.converged_ = best
            posteriors, likelihood = _posteriors(rows, best.classes)
            shares = posteriors / posteriors.sum(axis=1, keepdims=True)
            self.cluster_centers_ = shares @ (space.X - space.X[0]) + space.X[0]
        self.memberships_ = posteriors.T.copy()
        self.labels_ = self.memberships_.argmax(axis=1)
        self.weights_ = best.classes.weights
        slopes, constants = _log_densities(best.classes)
        self.coef_, shifts = self._variables.on_columns(slopes, space.X.shape[1])
        self.intercept_ = constants + shifts
        self.log_likelihood_ = likelihood - n * float(np.log(self._variables.deviations).sum())

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The (n, k) posterior probabilities of new rows."""
        rows = new_rows(self, X)
        return _posteriors(self._variables.encode(rows), self._classes)[0].T

    def predict(self, X: ArrayLike) -> Ints:
        """The most probable class of each row."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels

    def diagnostics(self) -> dict[str, float]:
        (n, k), numbers = self.memberships_.shape, len(self._variables.numbers)
        shares = self._variables.levels - len(self._variables.starts)
        parameters = k * (shares + numbers) + numbers + k - 1
        return {
            "objective": -self.log_likelihood_,
            "bic": parameters * math.log(n) - 2 * self.log_likelihood_,
            "n_iter": self.n_iter_,
            "converged": float(self.converged_),
        }


def _encoded(space: Space) -> tuple[Variables, Space]:
    variables = find_variables(space.X)
    return variables, Space(variables.encode(space.X))


def _log_densities(classes: _Classes) -> tuple[Floats, Floats]:
    """Each class's joint log density, as slopes on the encoded rows and a constant.

    The squares of the numbers weigh the same in every class, so the rest is linear in the rows.
    They enter by their mean, which makes the likelihood right only for the fitted rows.
    """
    weights, means, variances = classes
    shares, centres = np.hsplit(means, [means.shape[1] - len(variances)])
    shared = (np.log(2 * math.pi * variances) + 1 / variances).sum()
    slopes = np.hstack([np.log(shares), centres / variances])
    return slopes, np.log(weights) - (shared + centres**2 @ (1 / variances)) / 2


def _posteriors(rows: Floats, classes: _Classes) -> tuple[Floats, float]:
    """The (k, n) probabilities of the classes, and the log likelihood."""
    slopes, constants = _log_densities(classes)
    table = slopes @ rows.T
    table += constants[:, None]
    return table, normalise(table)


def _ascend(rows: Floats, prior: Floats, start: _Ascent, least_gain: float, limit: int) -> _Ascent:
    """Expectation-maximisation, until a step gains little or `limit` have been made in all."""
    (classes, objective, n_iter, _), n, levels = start, len(rows), len(prior)
    while n_iter < limit:
        n_iter += 1
        posteriors, likelihood = _posteriors(rows, classes)
        before = objective
        objective = likelihood + float((np.log(classes.means[:, :levels]) @ prior).sum())
        sizes, means = posteriors.sum(axis=1, keepdims=True), posteriors @ rows
        means[:, :levels] = (means[:, :levels] + prior) / (sizes + 1)
        means[:, levels:] /= sizes
        weights = sizes[:, 0] / n
        variances = np.maximum(1 - weights @ means[:, levels:] ** 2, _VARIANCE_FLOOR)
        classes = _Classes(weights, means, variances)
        if objective - before < least_gain * n:
            return _Ascent(classes, objective, n_iter, True)
    return _Ascent(classes, objective, n_iter, False)
