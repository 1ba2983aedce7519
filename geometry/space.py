"""Rows as points, with the structures that many runs on them share."""

from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.clock import now

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Space:
    """A C-ordered, writable float64 table `X` (one layout, so each kernel compiles once).

    `shared_seconds` is the time spent so far on building shared structures.
    """

    def __init__(self, X: ArrayLike) -> None:
        self.X: Floats = np.require(X, np.float64, ["C", "W"])
        self.shared_seconds = 0.0
        self._built: dict[Hashable, Any] = {}

    def shared(
        self,
        build: Callable[Concatenate["Space", Arguments], Value],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        """`build(self, ...)`, computed once. Callers must not change what it returns."""
        key = (build, args, tuple(kwargs.items()))
        if key not in self._built:
            before, start = self.shared_seconds, now()
            self._built[key] = build(self, *args, **kwargs)
            self.shared_seconds = before + now() - start
        return cast(Value, self._built[key])

    def adopt(self, build: Callable[["Space"], Value], value: Value) -> None:
        """Share what another process has built for the same rows."""
        self._built[build, (), ()] = value
