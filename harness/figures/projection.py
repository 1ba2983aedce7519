"""Where rows fall in the PCA view, and which of them are drawn."""

from dataclasses import replace

import numpy as np

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.components import principal_components
from clusterboard.geometry.globe import Globe, flattened
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import FEW_ROWS, describable
from clusterboard.harness.data.scaling import Scaling, built_in_scalers, scoring_scaler

DRAWN_ROWS = 4000
NAMED_CLUSTERS = 60
BOXED_CLUSTERS = 12
"""With more clusters than this, boxes around their numbers would hide the rows."""
_LONE_SHARE, _LONE_FACTOR = 0.15, 4
"""A lone dot's neighbours are this share of the plot away, and so many times the usual way."""


def drawing_space(dataset: Dataset, scaler: str) -> Space:
    """The scoring space; the standard one in place of a user's scaler, which a name cannot load."""
    ours = built_in_scalers()
    name = scoring_scaler(dataset, scaler if scaler in ours else "standard")
    return Scaling(dataset, ours[name]).space


class Projection:
    """A space's first three components or its map, and the `rows` that are drawn.

    Use `space.shared`. It holds no rows, so a worker can hand it to the page.
    """

    def __init__(self, space: Space) -> None:
        found = space.shared(principal_components)
        self._components = replace(found, axes=found.axes[:, :3].copy())
        self.shares, self.rows = self._components.shares, sample_rows(len(space.X), DRAWN_ROWS)
        self.is_map = isinstance(space, Globe)
        if self.is_map:
            spread = self.place(space.X[self.rows]).var(axis=0)
            self.shares = spread / (spread.sum() or 1)
        plane = self.place(space.X[self.rows])[:, : min(len(self.shares), 2)]
        self.lone: Ints = self.rows[alone(plane)]
        """Those of `rows` whose dots stand alone, under any partition."""

    def place(self, points: Floats) -> Floats:
        """(m, 2 or 3) coordinates. One feature gets heights in [0, 1) that spread its rows."""
        if self.is_map:
            return flattened(points, self._components.centre)
        placed = self._components.scores(points, 3)
        if len(self.shares) > 1:
            return placed
        golden = (np.sqrt(5) - 1) / 2
        return np.column_stack([placed, (0.5 + golden * np.arange(len(points))) % 1])

    def title(self, component: int) -> str:
        """The label of an axis."""
        if self.is_map:
            return f"km {('east', 'north')[component]}"
        if component >= len(self.shares):
            return "one feature: rows are spread out"
        return f"PC{component + 1} ({self.shares[component]:.1%} of variance)"

    def drawn(self, labels: Ints, limit: int = DRAWN_ROWS) -> Ints:
        """The sample with noise first, then the rows of clusters that it would all but miss."""
        rows = self.rows[np.argsort(labels[self.rows[:limit]] >= 0, kind="stable")]
        if len(rows) == len(labels):
            return rows
        rare = np.bincount(labels + 1) * len(rows) < 5 * len(labels)
        rare[0] = False
        return np.concatenate([rows, np.flatnonzero(rare[labels + 1])[:limit]])

    def shown(self, labels: Ints, limit: int = DRAWN_ROWS) -> tuple[Ints, int]:
        """What is `drawn` in a plot that is passed on, and how many lone rows that leaves out."""
        rows = self.drawn(labels, limit)
        kept = describable(labels)[labels[rows]] & ~np.isin(rows, self.lone)
        return rows[kept], int(np.count_nonzero(~kept))


def alone(points: Floats) -> Bools:
    """Which dots have too few others near them, so that their place would tell about one row."""
    from scipy.spatial import KDTree  # A sweep's main process never needs it.

    if len(points) < FEW_ROWS:
        return np.ones(len(points), dtype=bool)
    trimmed = min(FEW_ROWS - 1, len(points) // 4)
    extent = np.ptp(np.sort(points, axis=0)[trimmed:-trimmed], axis=0)
    # An axis along which nothing but rounding errors or a few rows differ must not set the scale.
    shares = points / (np.maximum(extent, 1e-6 * extent.max()) if extent.any() else 1)
    reach = KDTree(shares).query(shares, [FEW_ROWS])[0][:, 0]
    usual = np.median(reach)
    # Where most dots coincide, as ratings do, the next value is a long way off for every row.
    return np.asarray(reach > (max(_LONE_SHARE, _LONE_FACTOR * usual) if usual > 1e-9 else 1))


def view_limits(values: Floats) -> tuple[float, float]:
    """The range of an axis. Far outliers, which would squeeze all else to a dot, lie outside."""
    low, high = np.quantile(values, [0.01, 0.99])
    reach = (high - low) or np.inf
    low, high = max(values.min(), low - reach), min(values.max(), high + reach)
    margin = 0.04 * (high - low) if high - low > 1e-9 else 1.0
    return float(low - margin), float(high + margin)


def view_shares(points: Floats, rows: Floats) -> Floats:
    """Points as shares of the view that `rows` set; those outside it are pinned to its edge."""
    low, high = np.transpose([view_limits(values) for values in rows.T])
    return np.asarray(np.clip((points - low) / (high - low), 0, 1))


def overflows(rows: Floats) -> bool:
    """Whether any of these rows lies outside the view that they set."""
    return bool(np.isin(view_shares(rows, rows), (0, 1)).any())


def name_places(points: Floats, labels: Ints, k: int) -> Floats:
    """(k, 2) each cluster's point nearest to its mean, which suits rings too; else NaN."""
    points, labels = points[labels >= 0], labels[labels >= 0]
    sizes = np.maximum(np.bincount(labels, minlength=k), 1)
    gaps = sum((axis - (np.bincount(labels, axis, k) / sizes)[labels]) ** 2 for axis in points.T)
    least = np.full(k, np.inf)
    np.minimum.at(least, labels, gaps)
    nearest = gaps == least[labels]
    places = np.full((k, 2), np.nan)
    places[labels[nearest]] = points[nearest]
    return places


def legible(places: Floats, across: float, up: float) -> list[int]:
    """The clusters, largest first, whose name of this size would hide no other."""
    gaps = np.abs(places[:NAMED_CLUSTERS, None] - places[:NAMED_CLUSTERS])
    clashes = ((gaps[..., 0] < across) & (gaps[..., 1] < up)).tolist()
    named: list[int] = []
    for cluster in np.flatnonzero(~np.isnan(places[:NAMED_CLUSTERS, 0])).tolist():
        if not any(clashes[cluster][other] for other in named):
            named.append(cluster)
    return named


def silhouette_bars(values: Floats, labels: Ints, count: int) -> tuple[Floats, Ints]:
    """`count` evenly spaced bars of the diagram: by cluster, noise last, then falling."""
    last = labels.max() + 1
    # Silhouettes lie in [-1, 1], so one sort of these keys orders by cluster and then by value.
    keys = np.sort(4.0 * np.where(labels < 0, last, labels) - values)
    keys = keys[((np.arange(count) + 0.5) * len(keys) / count).astype(np.int64)]
    groups = np.rint(keys / 4).astype(np.int64)
    return 4.0 * groups - keys, np.where(groups == last, -1, groups)
