"""What the network learns to estimate."""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints

MISCOUNT = 0.1
"""ARI barely notices a small cluster too many or too few, but a reader of the result does."""


def wallace(labels: Ints, truth: Ints) -> Floats:
    """The two adjusted Wallace coefficients, whose harmonic mean is the adjusted Rand index.

    Beyond chance, they are the share of pairs in a cluster that share a class, and the reverse.
    Rows without a class are left out, and each noise row is a cluster of its own.
    """
    table, classes = _contingency(labels, truth), np.bincount(truth[truth >= 0])
    both, clustered, classed, everything = (
        float(np.sum(counts * (counts - 1)))
        for counts in (table, table.sum(axis=1), classes, classes.sum())
    )
    chance = clustered * classed / everything
    return (both - chance) / np.maximum(np.array([clustered, classed]) - chance, 1e-9)


def targets(labels: Ints, truth: Ints) -> Floats:
    """Cohesion, lowered for classes with no cluster, and separation, for clusters to spare."""
    table = _contingency(labels, truth)
    found = len(np.unique(table[table.any(axis=1)].argmax(axis=1)))
    surplus = np.array(table.shape[::-1]) - found
    missed = surplus / (surplus + found) + surplus / (surplus + 2)
    return np.asarray(wallace(labels, truth).clip(0, 1) * (1 - MISCOUNT * missed))


def _contingency(labels: Ints, truth: Ints) -> Ints:
    k, classes, both = labels.max() + 1, truth.max() + 1, (labels >= 0) & (truth >= 0)
    cells = np.bincount(labels[both] * classes + truth[both], minlength=k * classes)
    return cells.reshape(k, classes)
