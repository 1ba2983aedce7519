"""A labelling beside a ladder of quick partitions of the same table, from coarse to fine.

Where groups overlap, no index has a level that is good on every table. What carries over is how
near a labelling comes to the best rung, and how well it agrees with the rungs that do best.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import xlogy

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.dendrogram import Dendrogram
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.linkage import chain_dendrogram
from clusterboard.geometry.space import Space

_COUNTS = (2, 3, 4, 5, 7, 10, 14, 20, 30, 45)
_SPACES = 3
_LLOYD_STEPS = 5
_BEST_RUNGS = 3


class Views(NamedTuple):
    """The sketch's n rows, seen in three ways."""

    points: Floats
    """Leading principal components, with a mean variance of 1."""
    neighbours: Ints
    other_points: Floats
    """Directions from the centre or, with few columns, the points made round."""
    other_neighbours: Ints
    quartiles: Ints
    """Each column's quartile, as 4 * column + quartile."""


class Ladder(NamedTuple):
    ward: Dendrogram
    spectrum: Floats
    """The shares of the variance along the leading principal axes."""
    rungs: Ints
    """(n, r) labels, numbered on from rung to rung."""
    starts: Ints
    """Each rung's first label."""
    merits: dict[str, Floats]
    """Each index of each rung."""
    stability: Floats
    """For each number of clusters, how well its rungs agree with each other."""


def ladder(views: Views, diffused: Floats, spectrum: Floats) -> Ladder:
    """Cuts of a Ward tree, each refined by k-means in three spaces."""
    ward, n = chain_dendrogram(Space(views.points), "ward"), len(views.points)
    cuts = [ward.cut(k) for k in _COUNTS if k <= max(2, n // 4)]
    rungs = [refined(X, cut) for cut in cuts for X in (views.points, views.other_points, diffused)]
    starts = np.cumsum([0, *(rung.max() + 1 for rung in rungs[:-1])])
    found = [_indices(views, rung)[1] for rung in rungs]
    merits = {name: np.array([each[name] for each in found]) for name in found[0]}
    stacked = np.column_stack(rungs) + starts
    mutual = np.array([_overlap(rung, stacked, starts)[1] for rung in rungs])
    levels = mutual.reshape(len(cuts), _SPACES, len(cuts), _SPACES).mean(axis=(1, 3)).diagonal()
    return Ladder(ward, spectrum, stacked, starts, merits, levels)


def refined(points: Floats, labels: Ints) -> Ints:
    """A few steps of k-means straighten the ragged borders that merging leaves."""
    with warnings.catch_warnings(action="ignore"):  # A cluster may lose all its rows.
        moved = kmeans2(points, _means(points, labels), _LLOYD_STEPS, check_finite=False)[1]
    found = np.unique(moved, return_inverse=True)[1]
    return found if found.any() else labels


def ladder_traits(
    views: Views, ladder: Ladder, labels: Ints
) -> tuple[dict[str, Floats], dict[str, float]]:
    """The traits of each cluster and of the whole, for labels without noise."""
    clusters, whole = _indices(views, labels)
    k = labels.max() + 1
    clusters["recurrence"], agreements, finer = _overlap(labels, ladder.rungs, ladder.starts)
    for name, merits in ladder.merits.items():
        best = np.argsort(-merits.round(9), kind="stable")[:_BEST_RUNGS]
        lead = (whole[name] - merits.max()) / (merits.std() + 0.01)
        whole[f"{name}_lead"] = np.arcsinh(lead)
        whole[f"{name}_agreement"] = agreements[best].mean()
        whole[f"{name}_finer"] = np.log(finer[best].mean())

    heights = np.append(ladder.ward.heights[::-1], np.zeros(k))
    heights += 0.01 * heights[0] + 1e-9
    spectrum = np.append(ladder.spectrum, np.zeros(k)) + 0.001
    place, levels = np.log(k), np.log(_COUNTS[: len(ladder.stability)])
    return clusters, whole | {
        "level_stability": np.interp(place, levels, ladder.stability - ladder.stability.mean()),
        "level_agreement": np.interp(place, levels, agreements.reshape(-1, _SPACES).mean(axis=1)),
        "best_agreement": agreements.max(),
        "mean_agreement": agreements.mean(),
        "ward_step": np.log(heights[k - 2] / heights[k - 1]),
        "ward_next": np.log(heights[k - 1] / heights[0]),
        # k groups span k - 1 axes.
        "axis_step": np.log1p(np.log(spectrum[k - 2] / spectrum[k - 1])),
        "axis_next": np.log(spectrum[k - 1] / spectrum[0]),
    }


def _overlap(labels: Ints, rungs: Ints, starts: Ints) -> tuple[Floats, Floats, Floats]:
    """How well each cluster recurs, and each rung's adjusted Rand index and relative coarseness."""
    sizes, n = np.bincount(labels), len(labels)
    table = _table(labels, rungs, rungs[:, -1].max() + 1)
    others = table.sum(axis=0)
    overlaps = np.maximum.reduceat(table / (sizes[:, None] + others - table), starts, axis=1)
    own, theirs = sizes @ sizes / n**2, np.add.reduceat(others**2, starts) / n**2
    both = np.add.reduceat(np.square(table).sum(axis=0), starts) / n**2
    agreements = (both - own * theirs) / ((own + theirs) / 2 - own * theirs)
    return np.sort(overlaps, axis=1)[:, -6:].mean(axis=1), agreements, theirs / own


def _indices(views: Views, labels: Ints) -> tuple[dict[str, Floats], dict[str, float]]:
    """Classical indices, all rising with merit, and each cluster's part in some of them."""
    sizes, n = np.bincount(labels), len(labels)
    k, shares = len(sizes), sizes / n
    norm = np.sqrt(shares @ shares - 2 * (shares**3).sum() + (shares @ shares) ** 2)
    clusters, whole = {}, {}
    for prefix, X, neighbours in (
        ("", views.points, views.neighbours),
        ("other_", views.other_points, views.other_neighbours),
    ):
        means, (margins, kept) = _means(X, labels), np.zeros((2, k))
        _sum_rows(X @ means.T, np.square(means).sum(axis=1), X, neighbours, labels, margins, kept)
        between = min(shares @ np.square(means).sum(axis=1) / X.shape[1], 1)
        clusters[f"{prefix}margin"], clusters[f"{prefix}held"] = margins / sizes, kept / sizes
        whole[f"{prefix}silhouette"] = margins.sum() / n
        whole[f"{prefix}modularity"] = kept.sum() / n - shares @ shares
        whole[f"{prefix}ratio"] = np.log((between + 0.001) / (1.001 - between) / (k - 1))
        # Centred kernel alignment (Cortes et al., 2012), up to a factor that is the table's own.
        whole[f"{prefix}alignment"] = shares**2 @ np.square(means).sum(axis=1) / X.shape[1] / norm

    # Latent classes: what the labels tell of the columns, against what they cost to state.
    table = _table(labels, views.quartiles, 4 * views.quartiles.shape[1])
    totals, entropy = table.sum(axis=0), -shares @ np.log(shares)
    cells = xlogy(table, table).sum(axis=0) - xlogy(totals, totals)
    told = cells.reshape(-1, 4).sum(axis=1) / n + entropy
    chance = (k - 1) * (np.count_nonzero(totals) - len(told)) / (2 * n)
    return clusters, whole | {
        "likelihood": np.arcsinh(told.sum() - entropy - chance * np.log(n)),
        "economy": np.log(max(told.sum() - told.max() - chance, 0) / (entropy + 0.5) + 0.05),
    }


def _means(X: Floats, labels: Ints) -> Floats:
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), X.shape[1]))
    _add_rows(X, labels, sums)
    return np.asarray(sums / sizes[:, None])


def _table(labels: Ints, codes: Ints, count: int) -> Floats:
    """How often each cluster has each code."""
    table = np.zeros((labels.max() + 1, count))
    _tabulate(labels, codes, table)
    return table


@kernel()
def _add_rows(X: Floats, labels: Ints, sums: Floats) -> None:
    for row in range(len(labels)):
        for f in range(X.shape[1]):
            sums[labels[row], f] += X[row, f]


@kernel()
def _tabulate(labels: Ints, codes: Ints, table: Floats) -> None:
    for row in range(len(labels)):
        for column in range(codes.shape[1]):
            table[labels[row], codes[row, column]] += 1


@kernel()
def _sum_rows(
    products: Floats,
    squares: Floats,
    X: Floats,
    neighbours: Ints,
    labels: Ints,
    margins: Floats,
    kept: Floats,
) -> None:
    """By cluster: the silhouettes from distances to means, and the shares of neighbours within."""
    for row in range(len(labels)):
        c, length, rival = labels[row], 1e-9, np.inf
        for f in range(X.shape[1]):
            length += X[row, f] ** 2
        for other in range(len(squares)):
            if other != c:
                rival = min(rival, squares[other] - 2 * products[row, other])
        own = np.sqrt(abs(length + squares[c] - 2 * products[row, c]))
        rival = np.sqrt(abs(length + rival))
        margins[c] += (rival - own) / max(rival, own)
        for rank in range(neighbours.shape[1]):
            kept[c] += (labels[neighbours[row, rank]] == c) / neighbours.shape[1]
