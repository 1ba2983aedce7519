"""Seeded tables with ties, duplicates, a large offset or heavy tails, in 1 to 100 dimensions."""

import numpy as np
import pytest


def _tables():
    for n, d in (1, 2), (2, 1), (33, 1), (300, 1), (400, 2), (320, 3), (300, 10), (150, 100):
        rng = np.random.default_rng([n, d])
        blobs = rng.normal(size=(n, d)) + 12 * rng.normal(size=(6, d))[rng.integers(6, size=n)]
        kinds = {"blobs": blobs}
        if n > 2:
            kinds["grid"] = rng.integers(0, 2 + int(n ** (1 / d)), (n, d)).astype(float)
            kinds["duplicates"] = blobs[rng.geometric(0.1, n) % n]
            kinds["offset"] = blobs.round(1) + 1e9
            kinds["heavy"] = rng.standard_cauchy((n, d))
        for kind, rows in kinds.items():
            yield pytest.param(rows, id=f"{kind}-{n}x{d}")


on_awkward_rows = pytest.mark.parametrize("awkward_rows", list(_tables()))
