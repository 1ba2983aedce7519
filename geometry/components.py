"""Principal components, in time and memory that never grow with the square of the longer side."""

from dataclasses import dataclass

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.space import Space

LEADING = 500
"""One decomposition serves every number of components up to this."""
_NARROW = 100
_LARGEST_GRAM = 4000
_UNLIKE_UNITS = 1e8  # A ratio of variances.
_GRAM_ROUNDING, _SVD_ROUNDING = 1e-13, 1e-27  # As shares of the largest sum of squares.


@dataclass(frozen=True, eq=False)
class Components:
    """Orthonormal `axes` (d, c) about a `centre`, and each one's share of the total variance.

    An axis along which only rounding divides the rows is 0, lest some later step magnify that.
    """

    centre: Floats
    axes: Floats
    shares: Floats

    def scores(self, X: Floats, count: int | None = None) -> Floats:
        """The coordinates of rows on the first `count` axes."""
        return (X - self.centre) @ self.axes[:, :count]


def principal_axes(centred: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """The first `count` axes as columns, each with its largest loading positive, and their squares.

    Without a count there are min(n, d). On a narrow table, or one with very unlike units, the rows
    are decomposed and not their products, so columns in small units keep their digits.
    """
    side = min(centred.shape)
    if count is None or centred.shape[1] <= _NARROW or _has_unlike_units(centred):
        square = np.linalg.qr(centred, mode="r") if len(centred) > centred.shape[1] else centred
        _, singular, axes = np.linalg.svd(square, full_matrices=False)
        axes, squares = axes[:count], singular[:count] ** 2
    elif side <= _LARGEST_GRAM:
        axes, squares = _from_gram(centred, min(count, side))
    else:  # Approximate, but linear in both sides.
        from sklearn.utils.extmath import randomized_svd

        _, singular, axes = randomized_svd(centred, min(count, side), n_iter=4, random_state=0)
        squares = singular**2
    largest = axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)]
    return axes.T * np.sign(largest), squares


def _has_unlike_units(centred: Floats) -> bool:
    squares = np.einsum("ij,ij->j", centred, centred)
    return not squares.any() or squares.max() > _UNLIKE_UNITS * np.median(squares[squares > 0])


def _from_gram(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Axes as rows, from the products along the table's shorter side."""
    from scipy.linalg import eigh

    wide = centred.shape[1] > len(centred)
    rows, side = centred if wide else centred.T, min(centred.shape)
    leading = (side - count, side - 1) if 3 * count < side else None  # Else all come sooner.
    values, vectors = eigh((rows @ rows.T).T, overwrite_a=True, subset_by_index=leading)
    if len(values) < count:  # LAPACK can lose eigenvalues where the subset ends among equal ones.
        values, vectors = np.linalg.eigh(rows @ rows.T)
    squares, axes = values[::-1][:count], vectors.T[::-1][:count].copy()
    real = squares > _GRAM_ROUNDING * squares[0]
    if wide:
        axes = axes @ centred / np.sqrt(np.where(real, squares, 1))[:, None]
    return axes * real[:, None], squares * real


def principal_components(space: Space, count: int | None = LEADING) -> Components:
    """The first `count` components of all rows, or all of them. Call it through `space.shared`."""
    centre = space.X.mean(axis=0)
    centred = space.X - centre
    axes, squares = principal_axes(centred, count)
    axes[:, squares <= _SVD_ROUNDING * squares[0]] = 0
    return Components(centre, axes, squares / float(np.vdot(centred, centred) or 1))


def component_scores(space: Space, X: Floats, count: int) -> Floats:
    """Any rows, on the first `count` components of a space."""
    if count > LEADING:
        return space.shared(principal_components, None).scores(X, count)
    return space.shared(principal_components).scores(X, count)


def on_components(space: Space, count: int) -> Space:
    """The rows on their first `count` components. Call it through `space.shared`."""
    return Space(component_scores(space, space.X, count))
