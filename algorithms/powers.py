"""Powers and logarithms of two that vectorise inside kernels, as the C library's do not.

Both are good to a few units in the last place.
"""

import math

import numpy as np

from clusterboard.geometry.kernels import kernel

LOG2_E = 1 / math.log(2)

# Highest term first: Taylor's series of 2^f, and of log2((1 + s) / (1 - s)) / s in s².
_EXP = np.array([math.log(2) ** i / math.factorial(i) for i in range(12, -1, -1)])
_LOG = np.array([2 * LOG2_E / (2 * i + 1) for i in range(9, -1, -1)])
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
# Smaller powers count as 0, which keeps slow subnormal numbers out of later products.
_SMALLEST = -900.0


@kernel(fastmath={"contract"}, forceinline=True)
def exp2(x: float) -> float:
    """2^x, for x below 1023."""
    shifted = x + _ROUNDER
    fraction = x - (shifted - _ROUNDER)
    series = _EXP[0]
    for i in range(1, 13):
        series = series * fraction + _EXP[i]
    power: float = series * np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)
    return power if x > _SMALLEST else 0.0


@kernel(fastmath={"contract"}, forceinline=True)
def log2(x: float) -> float:
    """The binary logarithm of a positive, normal x."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    series = _LOG[0]
    for i in range(1, 10):
        series = series * (s * s) + _LOG[i]
    logarithm: float = np.int32(exponent) + s * series
    return logarithm
