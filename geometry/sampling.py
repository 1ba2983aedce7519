"""Seeded samples of rows. They depend on the number of rows alone, so all runs share them."""

from dataclasses import dataclass

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.space import Space


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a space, in their order, as a space of their own."""

    rows: Ints
    space: Space


def sample_rows(n: int, size: int) -> Ints:
    """At most `size` of n rows to measure or draw, in random order so that none hides another."""
    return np.random.default_rng(0).choice(n, min(n, size), replace=False)


def sample(space: Space, size: int | None) -> Sample:
    """At most `size` rows to fit. A smaller sample lies within a larger one."""
    if size is None or size >= len(space.X):
        return Sample(np.arange(len(space.X)), space)
    return space.shared(_first_shuffled, size)


def _first_shuffled(space: Space, size: int) -> Sample:
    rows = np.sort(np.random.default_rng(0).permutation(len(space.X))[:size])
    return Sample(rows, Space(space.X[rows]))
