"""Indices that compare a partition with reference labels, all from one sparse contingency table.

Each noise row of the partition is a cluster of its own, but is never listed as one: it adds a
known term to each entropy and no pair to any count.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel
from clusterboard.geometry.partitions import canonical
from clusterboard.metrics.catalogue import METRICS, Outcomes

_DENSE_CELLS = 1_000_000
_NAMES = [metric.name for metric in METRICS.values() if metric.kind == "external"]


class _Table(NamedTuple):
    """The cells that are not empty, and the margins. `noise` rows are in `class_sizes` only."""

    clusters: Ints
    classes: Ints
    counts: Ints
    cluster_sizes: Ints
    class_sizes: Ints
    noise: int


def adjusted_rand(a: ArrayLike, b: ArrayLike) -> float:
    """The adjusted Rand index (Hubert and Arabie, 1985), with each noise row its own cluster."""
    first, second = _codes(a), _codes(b)
    if len(first) != len(second):
        raise ValueError(f"The labellings differ in length: {len(first)} and {len(second)}.")
    together = _pairs(_cells(first, second)[2])
    in_first, in_second = (_pairs(np.bincount(codes + 1)[1:]) for codes in (first, second))
    return _rand(together, in_first, in_second, len(first))


def external_indices(labels: Ints, references: Sequence[Ints]) -> Outcomes:
    """All external indices of canonical labels, against the reference with the highest ARI.

    Rows that a canonical reference marks as noise are left out.
    """
    tables = [_table(labels, reference) for reference in references]
    scored = [(_table_rand(table), table) for table in tables if table]
    reason = "the reference has under two classes, or one for each row"
    if not scored:
        return dict.fromkeys(_NAMES, reason if references else "there are no reference labels")
    ari, best = max(scored, key=lambda pair: pair[0])
    return {
        "ari": ari,
        "ari_first": scored[0][0] if tables[0] else reason,
        "fowlkes_mallows": _fowlkes_mallows(best),
        **_information(best),
        **_accuracies(best),
    }


def _codes(labels: ArrayLike) -> Ints:
    """Labels as small integers; those that are so already need no renumbering."""
    values = np.asarray(labels)
    small = values.dtype.kind == "i" and values.max(initial=0) <= len(values)
    return np.maximum(values, -1, dtype=np.int64) if small else canonical(values)


def _cells(a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
    """Rows, columns and counts of the cells that are not empty, without either side's noise."""
    height, width = int(a.max(initial=0)) + 2, int(b.max(initial=0)) + 2
    keys = a * width + b + (width + 1)
    if height * width <= 4 * len(a):
        dense = np.bincount(keys)
        cells = np.flatnonzero(dense)
        counts = dense[cells]
    else:
        cells, counts = np.unique(keys, return_counts=True)
    rows, columns = np.divmod(cells, width)
    kept = (rows > 0) & (columns > 0)
    return rows[kept] - 1, columns[kept] - 1, counts[kept]


def _table(labels: Ints, reference: Ints) -> _Table | None:
    class_sizes = np.bincount(reference + 1)[1:]
    if len(class_sizes) < 2 or class_sizes.max() == 1:
        return None
    clusters, classes, counts = _cells(labels, reference)
    sizes = np.bincount(clusters, counts).astype(np.int64)
    noise = int(class_sizes.sum() - counts.sum())
    return _Table(clusters, classes, counts, sizes, class_sizes, noise)


def _pairs(sizes: Ints) -> int:
    return int(sizes @ (sizes - 1)) // 2


def _rand(together: int, in_first: int, in_second: int, n: int) -> float:
    """From counts of pairs, in Python's integers, since their products overflow 64 bits."""
    if together == in_first == in_second:
        return 1.0
    pairs, chance = n * (n - 1) // 2, in_first * in_second
    return 2 * (together * pairs - chance) / ((in_first + in_second) * pairs - 2 * chance)


def _table_rand(table: _Table) -> float:
    counts = map(_pairs, (table.counts, table.cluster_sizes, table.class_sizes))
    together, in_clusters, in_classes = counts
    return _rand(together, in_clusters, in_classes, int(table.class_sizes.sum()))


def _fowlkes_mallows(table: _Table) -> float | str:
    product = _pairs(table.cluster_sizes) * _pairs(table.class_sizes)
    return _pairs(table.counts) / math.sqrt(product) if product else "no two rows share a cluster"


def _entropy(sizes: Ints, singletons: int, n: int) -> float:
    used = sizes[sizes > 0]
    return (float((used * np.log(n / used)).sum()) + singletons * math.log(n)) / n


def _information(table: _Table) -> Outcomes:
    """Indices from entropies, normalised by the arithmetic mean (Vinh, Epps and Bailey, 2010)."""
    n = int(table.class_sizes.sum())
    of_clusters = _entropy(table.cluster_sizes, table.noise, n)
    of_classes = _entropy(table.class_sizes, 0, n)
    joint = _entropy(table.counts, table.noise, n)
    mutual = min(max(of_clusters + of_classes - joint, 0.0), of_clusters, of_classes)
    mean = (of_clusters + of_classes) / 2
    sizes, repeats = np.unique(table.cluster_sizes, return_counts=True)
    expected = _expected_information(
        np.append(sizes, 1),
        np.append(repeats, table.noise),
        *np.unique(table.class_sizes, return_counts=True),
        n,
    )
    return {
        "ami": (mutual - expected) / (mean - expected),
        "nmi": mutual / mean,
        "v_measure": mutual / mean,
        "homogeneity": mutual / of_classes,
        "completeness": mutual / of_clusters if of_clusters else "there is only one cluster",
        "variation_of_information": 2 * (mean - mutual),
    }


@kernel()
def _expected_information(
    sizes: Ints, repeats: Ints, class_sizes: Ints, class_repeats: Ints, n: int
) -> float:
    """Mutual information expected by chance, summed once for each pair of distinct sizes.

    An overlap is hypergeometric. Its weights follow from their ratios, outwards from the mode
    until they fall below rounding error, so the cost grows with the square root of a size.
    """
    expected = 0.0
    for i in range(len(sizes)):
        for j in range(len(class_sizes)):
            a, b = sizes[i], class_sizes[j]
            mode = (a + 1) * (b + 1) // (n + 2)
            mass = information = 0.0
            for step in (1, -1):
                overlap, weight = mode, 1.0
                while weight > 1e-25:
                    if step == 1 or overlap != mode:
                        mass += weight
                        if overlap > 0:
                            information += weight * overlap * np.log(n * overlap / (a * b))
                    neither = n - a - b + overlap
                    if step == 1:
                        weight *= (a - overlap) * (b - overlap) / ((overlap + 1) * (neither + 1))
                    else:
                        weight *= overlap * neither / ((a - overlap + 1) * (b - overlap + 1))
                    overlap += step
            expected += repeats[i] * class_repeats[j] * information / (mass * n)
    return expected


def _accuracies(table: _Table) -> Outcomes:
    """Purity, matched accuracy and normalised clustering accuracy (Gagolewski, 2024)."""
    n, k = int(table.class_sizes.sum()), len(table.class_sizes)
    main_class = np.zeros(len(table.cluster_sizes), dtype=np.int64)
    np.maximum.at(main_class, table.clusters, table.counts)
    recalls = table.counts / table.class_sizes[table.classes]
    return {
        "purity": int(main_class.sum()) / n,
        "matched_accuracy": _best_matching(table, table.counts.astype(np.float64)) / n,
        "nca": (_best_matching(table, recalls) - 1) / (k - 1),
    }


def _best_matching(table: _Table, weights: Floats) -> float:
    """The largest sum of the cells' `weights` that takes no cluster or class twice."""
    from scipy import optimize, sparse

    shape = k, n_clusters = len(table.class_sizes), len(table.cluster_sizes)
    if k * n_clusters <= _DENSE_CELLS:
        dense = np.zeros(shape)
        dense[table.classes, table.clusters] = weights
        return float(dense[optimize.linear_sum_assignment(dense, maximize=True)].sum())
    # A spare cluster for each class lets every class be matched; adding 1 makes its edge exist.
    cells = sparse.coo_array((weights + 1, (table.classes, table.clusters)), shape)
    graph = sparse.hstack([cells, sparse.eye_array(k)], format="csr")
    matched = sparse.csgraph.min_weight_full_bipartite_matching(graph, maximize=True)
    return float((graph[matched] - 1).sum())
