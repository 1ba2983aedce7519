"""Compiling kernels, and running them on threads.

Kernels are serial and release the GIL; a thread pool spreads fixed blocks of work over the cores.
Compared with numba's own `parallel=True` this compiles faster, survives a fork, and lets a
result be independent of the number of threads.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import current_thread
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Value = TypeVar("Value")

_THREAD_NAME = "clusterboard-kernel"


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba, caching on disk wherever a cache folder can be written."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # No folder is writable: compile in every process instead.
            compiled.enable_caching()
        return cast(Function, compiled)

    return compile_lazily


def thread_count() -> int:
    """How many threads kernels may use: all cores, or `NUMBA_NUM_THREADS`."""
    return int(numba.config.NUMBA_NUM_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_THREAD_NAME)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_parallel(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`function` of each item, in the items' order. Nested calls run serially."""
    work = list(items)
    if len(work) < 2 or thread_count() == 1 or current_thread().name.startswith(_THREAD_NAME):
        return [function(item) for item in work]
    return list(_pool().map(function, work))
