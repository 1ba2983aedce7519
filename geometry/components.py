"""Principal components, in time and memory that never grow with the square of the longer side."""

from dataclasses import dataclass

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.space import Space


@dataclass(frozen=True, eq=False)
class Components:
    """Orthonormal `axes` (d, c) about a `centre`, and the sum of squares along each."""

    centre: Floats
    axes: Floats
    squares: Floats

    @property
    def shares(self) -> Floats:
        """Each component's share of the total variance."""
        return self.squares / float(self.squares.sum() or 1)

    def scores(self, X: Floats, count: int | None = None) -> Floats:
        """The coordinates of rows on the first `count` axes."""
        return (X - self.centre) @ self.axes[:, :count]


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """All min(n, d) axes as columns, each with its largest loading positive, and their squares.

    The rows are decomposed, not their covariance, so columns in small units keep their digits.
    """
    square = np.linalg.qr(centred, mode="r") if len(centred) > centred.shape[1] else centred
    _, singular, axes = np.linalg.svd(square, full_matrices=False)
    largest = axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)]
    return axes.T * np.sign(largest), singular**2


def principal_components(space: Space) -> Components:
    """The components of all rows. Call it through `space.shared`."""
    centre = space.X.mean(axis=0)
    return Components(centre, *principal_axes(space.X - centre))


def on_components(space: Space, count: int) -> Space:
    """The rows on their first `count` components. Call it through `space.shared`."""
    return Space(space.shared(principal_components).scores(space.X, count))
