"""A logarithm that vectorises, which `math.log` does not in Numba's wheels."""

import math

import numpy as np

from rulepeak.distances.jit import kernel

_LN2 = math.log(2)
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64).item()


@kernel(fastmath={"contract"}, forceinline=True)
def fast_log(x: float) -> float:
    """log(x) for a finite x above 1e-307, to 1e-14 of its value."""
    # x is 2^twos times a number near 1, whose logarithm is a short series in z.
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    near = np.int64(bits - (twos << 52)).view(np.float64)
    z = (near - 1) / (near + 1)
    s = z * z
    high = 1 / 9 + s * (1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17))))
    log: float = 2 * z * (1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * high)))) + twos * _LN2
    return log
