"""The plug-in bandwidth matrix (Chacón and Duong 2010), as `Hpi` of R's ks computes it unbinned.

Two passes over all pairs of rows estimate the density's curvature. Newton's method then minimises
the asymptotic mean integrated squared error. In two dimensions this is `Hpi(pilot="dscalar")`,
since the default there depends on the order of the columns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from clusterboard.algorithms.base import Unsuitable
from clusterboard.algorithms.components import (
    MOST_DIMENSIONS,
    Components,
    components,
    quartile_ranges,
)
from clusterboard.algorithms.pair_moments import fourth_moments, sixth_derivative
from clusterboard.algorithms.requirements import distinct_rows
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space


class Bandwidth(NamedTuple):
    """The kernel's covariance on `components` is rootᵀ root, and `whitened` @ root are the scores.

    `whitened` has a row for each distinct row of the space, and `ranges` are the scores' IQRs.
    """

    components: Components
    root: Floats
    whitened: Floats
    ranges: Floats

    def matrix(self) -> Floats:
        """The kernel's (d, d) covariance on the original features."""
        root = self.root @ self.components.axes.T
        return root.T @ root


def plugin_bandwidth(X: ArrayLike) -> Floats:
    """The (d, d) covariance H of the Gaussian kernel that best estimates the density of `X`.

    Time grows as n² and memory as n. Constant or collinear columns give an H that is singular in
    the same directions. Raises a ValueError if the rows span more than 16 dimensions, or too many
    for their number.
    """
    bandwidth = space_bandwidth(Space(check_array(X, dtype=np.float64)))
    if not bandwidth.components.complete:
        raise Unsuitable(
            f"a plug-in bandwidth needs at most {MOST_DIMENSIONS} dimensions, and two distinct "
            "rows for each; project the data on its leading principal components first"
        )
    return bandwidth.matrix()


def space_bandwidth(space: Space) -> Bandwidth:
    """The plug-in bandwidth of a space, on its leading components where it has none of its own."""
    rows, _, counts = space.shared(distinct_rows)
    if len(rows) < 2:
        raise Unsuitable(
            f"a bandwidth needs rows that differ, but all are equal (n_samples={len(space.X)})"
        )
    frame = components(rows, counts)
    scores = frame.scores(rows)
    ranges = quartile_ranges(scores, counts)
    # The selector follows rotations, so any root of the covariance spheres the data equally well.
    spread = np.linalg.qr(scores * np.sqrt(counts / (len(space.X) - 1))[:, None], mode="r")
    if len(spread) == 1:
        spread = np.minimum(np.abs(spread), ranges / 1.349)
    sphered = scores @ np.linalg.inv(spread)
    root = np.linalg.cholesky(_minimise_error(_curvature(sphered, counts), len(space.X))).T
    return Bandwidth(frame, root @ spread, sphered @ np.linalg.inv(root), ranges)


def _curvature(z: Floats, counts: Ints) -> Floats:
    """The (d, d, d, d) integral of the density times its fourth derivatives, for sphered rows."""
    n, d = int(counts.sum()), z.shape[1]
    normal = (2 * math.pi) ** (-d / 2)
    if d == 1:
        g6 = (2**5.5 / (7 * n)) ** (1 / 9)
    else:  # Narrower than normal-reference theory gives, as in ks.
        g6 = (2 ** (d / 2) / (n * (d + 4 + math.hypot(d + 4, math.sqrt((d + 6) / 512))))) ** (
            1 / (d + 8)
        )
    eta = normal * g6 ** (-d - 6) * sixth_derivative(z / g6, counts / n)
    c = d * (d + 2) * (d + 4)
    balance = 3 * (d + 2) + math.sqrt(9 * (d + 2) ** 2 + 24 * c)
    g4 = (12 * c * normal / (n * abs(eta) * balance)) ** (1 / (d + 6))
    zeroth, second, fourth = fourth_moments(z / g4, counts / n)
    # The fourth Hermite tensor: v⁴, less the 6 placements of v² ⊗ I, plus the 3 of I ⊗ I.
    half = np.multiply.outer(second - zeroth / 2 * np.eye(d), np.eye(d))
    both = half + half.transpose(2, 3, 0, 1)
    hermite = fourth - both - both.transpose(0, 2, 1, 3) - both.transpose(0, 2, 3, 1)
    curvature: Floats = normal * g4 ** (-d - 4) * hermite
    return curvature


def _minimise_error(curvature: Floats, n: int) -> Floats:
    """The positive definite H that minimises the convex variance(H) + H·curvature·H / 4."""
    d = len(curvature)
    quadratic = curvature.reshape(d * d, d * d)

    def variance(H: Floats) -> float:
        eigenvalues = np.linalg.eigvalsh(H)
        if eigenvalues[0] <= 0:
            return math.inf
        return float((4 * math.pi) ** (-d / 2) / (n * np.sqrt(eigenvalues).prod()))

    def error(H: Floats) -> float:
        return variance(H) + float(H.ravel() @ quadratic @ H.ravel()) / 4

    H: Floats = (4 / ((d + 2) * n)) ** (2 / (d + 4)) * np.eye(d)
    for _ in range(100):
        inverse, V = np.linalg.inv(H), variance(H)
        gradient = quadratic @ H.ravel() - V * inverse.ravel()
        hessian = quadratic + V * (np.outer(inverse, inverse) / 2 + np.kron(inverse, inverse))
        step = np.linalg.solve(hessian, -gradient).reshape(d, d)
        step = (step + step.T) / 2
        while error(H + step) > error(H) * (1 + 1e-13):
            step /= 2
        H = H + step
        if np.linalg.norm(step) < 1e-9 * np.linalg.norm(H):
            break
    return H
