"""One numbering for every partition, so that equal partitions are equal arrays."""

from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Ints

NOISE = -1


def size_order(labels: Ints) -> Ints:
    """The clusters in use, by falling size and then by first row. Labels are small integers."""
    clustered = labels[labels >= 0]
    sizes = np.bincount(clustered)
    first = np.full(len(sizes), len(clustered))
    np.minimum.at(first, clustered, np.arange(len(clustered)))
    return np.lexsort((first, -sizes))[: np.count_nonzero(sizes)].astype(np.int64)


def canonical(labels: ArrayLike) -> Ints:
    """Clusters renumbered from 0 by falling size. Negative numbers are noise and become -1."""
    values = np.asarray(labels)
    if values.dtype.kind not in "iu" or values.max(initial=0) > 4 * len(values) + 1024:
        noise = values < 0 if values.dtype.kind in "iuf" else np.zeros(len(values), dtype=bool)
        values = np.where(noise, NOISE, np.unique(values, return_inverse=True)[1])
    codes = np.maximum(values.astype(np.int64, copy=False), NOISE)
    order = size_order(codes)
    number = np.full(codes.max(initial=0) + 2, NOISE, dtype=np.int64)
    number[order] = np.arange(len(order))
    return number[codes]


def fingerprint(labels: Ints) -> str:
    """A hash of canonical labels."""
    return sha256(labels.astype("<i4").data).hexdigest()[:20]
