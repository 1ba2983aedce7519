"""Points whose Euclidean distances match a matrix of distances (Gower, 1966)."""

import numpy as np

from clusterboard.geometry.arrays import Floats

MOST_COORDINATES = 256
_EXACT_ROWS = 1500


def principal_coordinates(distances: Floats) -> tuple[Floats, float]:
    """(n, c) points for a symmetric matrix that is not all zero, and the share that they keep.

    The share is that of the squared eigenvalues, so 1 if the distances are reproduced. Negative
    eigenvalues, which no points can give, count as lost. The largest of them shows the size of
    the rounding, and positive ones of that size are left out.
    """
    unit = distances.max()
    products = (distances / unit) ** 2 / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    if len(products) <= _EXACT_ROWS:
        values, axes = np.linalg.eigh(products)
    else:
        from sklearn.utils.extmath import randomized_range_finder

        basis = randomized_range_finder(
            products, size=2 * MOST_COORDINATES, n_iter=2, random_state=0
        )
        values, axes = np.linalg.eigh(basis.T @ products @ basis)
        axes = basis @ axes
    floor = np.clip(-1.5 * values[0], 1e-10 * values[-1], 0.01 * values[-1])
    kept = np.flatnonzero(values > floor)[::-1][:MOST_COORDINATES]
    values, axes = values[kept], axes[:, kept]
    axes *= np.sign(axes[np.abs(axes).round(9).argmax(axis=0), np.arange(len(kept))])
    share = min(1.0, float(values @ values / np.vdot(products, products)))
    return np.ascontiguousarray(axes * np.sqrt(values) * unit), share


def place(distances: Floats, points: Floats, mean_squares: Floats) -> Floats:
    """(m, c) new points from their (m, n) distances to `points` (Gower, 1968).

    `mean_squares` are the means of the first matrix's squared columns.
    """
    return np.asarray((mean_squares - distances**2) @ points / (2 * (points**2).sum(axis=0)))
