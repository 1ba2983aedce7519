"""The array types that cross module boundaries, and memory for vector kernels."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def aligned(*shape: int, fill: float | None = None) -> Floats:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + 8) if fill is None else np.full(size + 8, float(fill))
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(shape)
