"""Empty space, as the shortest tree through the rows shows it. It sees groups of a few rows too."""

from typing import NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.dendrogram import Dendrogram, from_edges
from clusterboard.geometry.space import Space
from clusterboard.geometry.spanning_tree import reachability_tree


class Gaps(NamedTuple):
    """The tree's n - 1 edges, by rising length."""

    ends: Ints
    lengths: Floats
    saliences: Floats
    """The log ratio of an edge to those on its looser side, discounted where those are few."""
    merges: Dendrogram


def gaps(points: Space) -> Gaps:
    tree, n = points.shared(reachability_tree, 1), len(points.X)
    squared = tree.squared + 0.01 * np.median(tree.squared) + 1e-8
    merges = from_edges(tree.ends, np.sqrt(squared))
    sums = [0.0] * n
    for (left, right), own in zip(merges.children.tolist(), squared.tolist(), strict=True):
        sums.append(sums[left] + sums[right] + own)
    edges = np.append(np.zeros(n), merges.sizes - 1)[merges.children]
    # The table's median edge counts as one more on each side: two close rows are not a group.
    typical = (np.array(sums)[merges.children] + np.median(squared)) / (edges + 1)
    saliences = np.log(squared[:, None] / typical) / 2 * edges / (edges + 2)
    return Gaps(tree.ends, merges.heights, saliences.min(axis=1), merges)


def gap_traits(gaps: Gaps, labels: Ints, k: int) -> dict[str, Floats]:
    """Each cluster's traits, for labels without noise."""
    sides, usual = labels[gaps.ends], gaps.lengths[len(gaps.lengths) // 2]
    inner = sides[:, 0] == sides[:, 1]
    longest, rift, first = np.full(k, usual), np.zeros(k), np.full(k, len(sides))
    np.maximum.at(longest, sides[inner, 0], gaps.lengths[inner])
    np.maximum.at(rift, sides[inner, 0], gaps.saliences[inner])
    np.minimum.at(first, sides[~inner].ravel(), np.flatnonzero(~inner).repeat(2))
    pieces = np.bincount(labels) - np.bincount(sides[inner, 0], minlength=k)
    return {
        "isolation": np.arcsinh(2 * np.log(gaps.lengths[first] / longest)),
        "clearance": np.arcsinh(np.log(gaps.lengths[first] / usual)),
        "shore": np.arcsinh(2 * gaps.saliences[first]),
        "rift": np.arcsinh(2 * rift),
        "pieces": np.log(pieces),
    }
