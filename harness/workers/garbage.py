"""Python's collector of cycles, which a sweep gives much to visit and little to free."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Imports create millions of lasting objects, and each full collection visits them all."""
    before = gc.get_threshold()
    if before[0]:  # 0 means that the caller has turned it off.
        gc.set_threshold(100_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
