"""Mean shift with a full plug-in bandwidth matrix, as `kms` of R's ks (Chacón and Duong 2018)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.algorithms.bandwidth import space_bandwidth
from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.climbing import climb
from clusterboard.algorithms.mode_groups import absorb, in_order_of, join
from clusterboard.algorithms.requirements import (
    distinct_rows,
    new_rows,
    require_above,
    require_choice,
)
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import nearest_rows
from clusterboard.geometry.space import Space

_REACH = 0.25  # In kernel widths.
# In interquartile ranges. At that of ks, rows still creep towards a flat mode, and so divide it.
_TOLERANCE, _KS_TOLERANCE = 1e-5, 1e-3


class MeanShift(Clusterer):
    """Clusters the rows by the mode of a Gaussian kernel density that each of them climbs to.

    The kernel's covariance is `bandwidth_scale` times the plug-in bandwidth. A group with at most
    1% of the rows joins the group with the nearest mode. With `absorb="mode"` the union keeps the
    absorbing group's mode, and the order of the rows makes no difference. With "ks" it keeps the
    mode of the group that comes first in the data, which reproduces R. Except with "ks", a row that
    closes in on a higher one, within a quarter of the kernel's width, follows it to its mode.

    Collinear data is clustered on its principal components, and data with more than 16 dimensions
    or too few rows for its dimensions on the leading five. Time grows as n² and memory as n.
    A fit sets `labels_`, `cluster_centers_` (the modes), `bandwidth_` (d, d), `n_components_`,
    `n_iter_` and `converged_`.
    """

    def __init__(self, bandwidth_scale: float = 1.0, absorb: str = "mode") -> None:
        self.bandwidth_scale = bandwidth_scale
        self.absorb = absorb

    def check_parameters(self) -> None:
        require_above("bandwidth_scale", self.bandwidth_scale, 0)
        require_choice("absorb", self.absorb, ("mode", "ks"))

    def _fit(self, space: Space) -> None:
        _, places, counts = space.shared(distinct_rows)
        self._plugin = plugin = space.shared(space_bandwidth)
        self._scale, width = float(self.bandwidth_scale), math.sqrt(self.bandwidth_scale)
        share, reach = (_KS_TOLERANCE, 0) if self.absorb == "ks" else (_TOLERANCE, _REACH)
        tolerance = share * plugin.ranges.min()
        ends, heights, self.n_iter_, self.converged_ = climb(
            plugin.whitened / width, counts, plugin.root * width, tolerance, reach
        )
        # Where groups tie, the one that comes first prevails: in the data, or else in density.
        precedence = places if self.absorb == "ks" else np.argsort(-heights, kind="stable")
        groups = in_order_of(precedence, join(ends, 0.01 * plugin.ranges.max()))
        sizes = np.bincount(groups[places])
        modes = np.column_stack([np.bincount(groups, counts * x) / sizes for x in ends.T])
        owners = absorb(modes, sizes, round(len(places) / 100), self.absorb == "ks")
        kept, clusters = np.unique(owners, return_inverse=True)
        self._distinct_labels: Ints = clusters[groups]
        self.labels_ = self._distinct_labels[places]
        self.cluster_centers_ = modes[kept] @ plugin.components.axes.T + plugin.components.origin
        self.n_components_ = len(plugin.root)

    @property
    def bandwidth_(self) -> Floats:
        """The kernel's (d, d) covariance, which a wide table cannot afford unasked."""
        return self._scale * self._plugin.matrix()

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of the nearest fitted row, in the kernel's metric."""
        rows = new_rows(self, X)
        whitened = self._plugin.components.scores(rows) @ np.linalg.inv(self._plugin.root)
        return self._distinct_labels[nearest_rows(self._plugin.whitened, whitened)[0]]

    def diagnostics(self) -> dict[str, float]:
        return {"n_iter": self.n_iter_, "converged": float(self.converged_)}
