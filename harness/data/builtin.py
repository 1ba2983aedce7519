"""The built-in datasets. Each function returns features and, if there are any, labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from clusterboard.geometry.arrays import Floats, Ints

Labelled = tuple[Any, Any]


def bundled(name: str) -> Labelled:
    """One of the public tables that come with scikit-learn."""
    table = getattr(datasets, f"load_{name}")()
    return pd.DataFrame(table.data, columns=table.feature_names), table.target_names[table.target]


def blobs(
    rows: int, dimensions: int, clusters: int, separation: float, noise: float, seed: int
) -> Labelled:
    """Unit Gaussians whose two nearest centres are `separation` apart."""
    return _gaussians(rows, np.ones(clusters), dimensions, separation, noise, seed)


def unequal_density(
    rows: int, dimensions: int, clusters: int, separation: float, noise: float, seed: int
) -> Labelled:
    """Blobs whose standard deviations run from 0.3 to 2."""
    return _gaussians(rows, np.geomspace(0.3, 2, clusters), dimensions, separation, noise, seed)


def anisotropic(
    rows: int, dimensions: int, clusters: int, separation: float, noise: float, seed: int
) -> Labelled:
    """Blobs stretched fourfold along the diagonal."""
    X, labels = blobs(rows, dimensions, clusters, separation, noise, seed)
    return X + 3 * X.mean(axis=1, keepdims=True), labels


def moons(rows: int, noise: float, seed: int) -> Labelled:
    """Two interleaved half circles; `noise` is the jitter's standard deviation."""
    X, labels = datasets.make_moons(rows, noise=noise, random_state=seed)
    return X, labels


def circles(rows: int, separation: float, noise: float, seed: int) -> Labelled:
    """A unit circle and one `separation` inside it."""
    X, labels = datasets.make_circles(rows, factor=1 - separation, noise=noise, random_state=seed)
    return X, labels


def uniform(rows: int, dimensions: int, seed: int) -> Floats:
    """A unit box with no clusters."""
    return np.random.default_rng(seed).random((rows, dimensions))


def tutorial_blobs(rows: int, clusters: int, dimensions: int, sd: float, seed: int) -> Labelled:
    """scikit-learn's blobs, as the scaling tutorial draws them."""
    X, labels = datasets.make_blobs(
        rows, dimensions, centers=clusters, cluster_std=sd, random_state=seed
    )
    return X, labels


def customers(rows_per_group: int, seed: int, columns: dict[str, list[list[float]]]) -> Labelled:
    """Normal groups, given as a mean and a standard deviation for each column and group."""
    random = np.random.RandomState(seed)
    table = {
        name: np.concatenate([random.normal(mean, sd, rows_per_group) for mean, sd in groups])
        for name, groups in columns.items()
    }
    frame = pd.DataFrame(table).clip(lower=0)
    return frame, np.arange(len(frame)) // rows_per_group


def _gaussians(
    rows: int, spreads: Floats, dimensions: int, separation: float, noise: float, seed: int
) -> tuple[Floats, Ints]:
    """A share `noise` of the rows is spread evenly over the data's box, and labelled -1."""
    from scipy.spatial.distance import pdist

    if not 0 <= noise < 1:
        raise ValueError("noise must be a share from 0 to below 1")
    random = np.random.default_rng(seed)
    layouts = random.random((20, len(spreads), dimensions))
    gaps = [pdist(layout).min(initial=1.0) for layout in layouts]
    centres = layouts[np.argmax(gaps)] * separation / max(gaps)
    labels = random.permutation(rows) % len(spreads)
    X = centres[labels] + random.normal(size=(rows, dimensions)) * spreads[labels, None]
    stray = random.permutation(rows)[: round(noise * rows)]
    X[stray] = random.uniform(X.min(axis=0), X.max(axis=0), (len(stray), dimensions))
    labels[stray] = -1
    return X, labels
