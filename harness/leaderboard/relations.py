"""How two partitions of the same rows relate."""

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.harness.output.wording import counted, in_words, percent

_ROWS = 20_000
_UNRELATED = 0.25
"""With a larger share of stray rows, splits and merges would not tell the story."""
_MOST_CHANGES = 3


def unmatched(a: Ints, b: Ints) -> float:
    """The share of rows outside the pairs of clusters that are each other's best match."""
    shared = _shared(a, b)
    best = shared.argmax(axis=1)
    mutual = shared.argmax(axis=0)[best] == np.arange(len(shared))
    return float(1 - shared.max(axis=1)[mutual].sum() / shared.sum())


def relation(base: Ints, other: Ints) -> str:
    """What `other` does to the clusters of `base`, such as "splits cluster 2"."""
    table = _shared(base, other)
    shared = table[1:, 1:]
    # Where most of an old cluster goes, and where most of a new one comes from.
    linked = 2 * shared > np.minimum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
    present = table[1:].any(axis=1)
    stray = shared[~linked].sum() / table.sum()
    if stray > _UNRELATED:
        return "groups the rows differently"
    split = np.flatnonzero(linked.sum(axis=1) > 1)
    changes = [f"splits {_clusters(split)}"] if len(split) else []
    changes += [f"merges {_clusters(np.flatnonzero(own))}" for own in linked.T if own.sum() > 1]
    if len(lost := np.flatnonzero(present & ~linked.any(axis=1))):
        changes.append(f"dissolves {_clusters(lost)}")
    sizes = table[:, 1:].sum(axis=0)
    if len(new := sizes[(sizes > 0) & ~linked.any(axis=0)]):
        share = percent(new.sum() / table.sum())
        changes.append(f"gathers {share} of the rows in {counted(len(new), 'new cluster')}")
    if len(changes) > _MOST_CHANGES:
        changes = ["splits or merges many clusters"]
    shifts = {
        "moves {} of the rows": 0 if len(new) or len(lost) else stray,
        "calls {} of the rows noise": table[1:, 0].sum() / table.sum(),
        "takes in {} of the rows from the noise": table[0, 1:].sum() / table.sum(),
    }
    least = 0.05 if changes else 0
    changes += [words.format(percent(part)) for words, part in shifts.items() if part > least]
    return "; ".join(changes) or "finds the same clusters"


def _shared(a: Ints, b: Ints) -> Ints:
    """How many of a sample's rows each pair of clusters shares. Noise comes first."""
    rows = sample_rows(len(a), _ROWS) if len(a) > _ROWS else slice(None)
    a, b = a[rows] + 1, b[rows] + 1
    down, across = a.max() + 1, b.max() + 1
    return np.bincount(a * across + b, minlength=down * across).reshape(down, across)


def _clusters(numbers: Ints) -> str:
    if len(numbers) > 4:
        return f"{len(numbers)} clusters"
    return f"cluster{'s' * (len(numbers) > 1)} {in_words(map(str, numbers))}"
