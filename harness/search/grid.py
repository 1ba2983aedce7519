"""A grid's runs, in batches that depend on the plan alone."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any

from clusterboard.harness.config.settings import Axis
from clusterboard.harness.records import RunSpec, Search

_MOST_LABELS = 6_000_000
"""What one batch may hold, which bounds a worker's memory on a large table."""


def grid_batches(search: Search, rows: int = 1) -> Iterator[list[RunSpec]]:
    """Batches of about equal size."""
    specs = (search.spec(point) for branch in search.branches for point in _points(branch))
    most = max(1, min(search.algorithm.batch, _MOST_LABELS // rows))
    size = math.ceil(search.size / math.ceil(search.size / most))
    while batch := list(islice(specs, size)):
        yield batch


def _points(axes: Mapping[str, Axis]) -> Iterator[dict[str, Any]]:
    """k and eps vary fastest, since their runs share the most."""
    names = sorted(axes, key=lambda name: (name in ("k", "eps"), name))
    values = [axis for name in names if isinstance(axis := axes[name], tuple)]
    return (dict(zip(names, point, strict=True)) for point in product(*values))
