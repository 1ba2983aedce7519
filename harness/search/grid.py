"""A grid's runs, in batches that depend on the plan alone."""

import math
from collections.abc import Iterator
from itertools import islice, product

from clusterboard.harness.records import RunSpec
from clusterboard.harness.search.plan import Search


def grid_batches(search: Search) -> Iterator[list[RunSpec]]:
    """Batches of about equal size. k and eps vary fastest, since their runs share the most."""
    names = sorted(search.axes, key=lambda name: (name in ("k", "eps"), name))
    axes = [axis for name in names if isinstance(axis := search.axes[name], tuple)]
    specs = (search.spec(dict(zip(names, point, strict=True))) for point in product(*axes))
    size = math.ceil(search.size / math.ceil(search.size / search.algorithm.batch))
    while batch := list(islice(specs, size)):
        yield batch
