"""Reads a decimal number from bytes, rounded exactly as Python's `float` rounds it.

Short numbers take one exact division (Clinger 1990). Longer ones are multiplied out in
double-double arithmetic (Dekker 1971), and given up in the rare case that this leaves a doubt.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from rulepeak.distances.jit import kernel

#: What a number's spelling shows. `1.234` is DOUBTFUL: the mark may separate thousands.
NOT_A_NUMBER, PLAIN, MARKED, DOUBTFUL = 0, 1, 3, 5

_PLUS, _MINUS, _ZERO, _E = b"+-0e"
_LOWER_CASE = 0x20
_REACH = 200
_EXACT = np.array([float(10**exponent) for exponent in range(23)])
_TEN = np.uint64(10)


def _two_parts(number: Fraction) -> tuple[float, float]:
    return float(number), float(number - Fraction(float(number)))


_POWERS = np.array([_two_parts(Fraction(10) ** e) for e in range(-_REACH, _REACH + 1)])


@kernel(forceinline=True, _nrt=False)
def read_number(data: NDArray[np.uint8], start: int, mark: int) -> tuple[float, int, int]:
    """The number that begins at `start`, where it ends, and what its spelling shows."""
    sign = data[np.uintp(start)]
    first = end = start + ((sign == _MINUS) | (sign == _PLUS))
    digits, point = np.uint64(0), -1
    while True:
        byte = data[np.uintp(end)]
        digit = np.uint8(byte - _ZERO)
        if digit < 10:
            digits = digits * _TEN + np.uint64(digit)
        elif byte == mark and point < 0:
            point = end
        else:
            break
        end += 1
    count, exponent, form = end - first, 0, PLAIN
    padded = data[np.uintp(first)] == _ZERO
    if point >= 0:
        count, exponent = count - 1, point + 1 - end
        form = DOUBTFUL if exponent == -3 and 3 < count < 7 and not padded else MARKED
    if (byte | _LOWER_CASE) == _E:
        negative = data[end + 1] == _MINUS
        after = end = end + 1 + (negative | (data[end + 1] == _PLUS))
        power = 0
        while np.uint8(data[end] - _ZERO) < 10 and power < _REACH:
            power = 10 * power + (data[end] - _ZERO)
            end += 1
        exponent += -power if negative else power
        form = NOT_A_NUMBER if end == after else MARKED if point >= 0 else PLAIN
    elif point < 0 and (count > 15 or (padded and count > 1)):
        form = NOT_A_NUMBER  # a code, whose zeros and last digits a float would lose
    if 0 < count <= 15 and -22 <= exponent <= 0:
        value = float(np.int64(digits)) / _EXACT[np.uintp(-exponent)]
    else:
        while count > 19 and (data[first] == _ZERO or data[first] == mark):
            count -= data[first] == _ZERO
            first += 1
        in_reach = 0 < count <= 19 and -_REACH <= exponent <= _REACH
        value = _scaled(digits, exponent) if in_reach else np.nan
        form = form if value == value else NOT_A_NUMBER
    if sign == _MINUS:
        value = -value
    return value, end, form


@kernel(forceinline=True, _nrt=False)
def _scaled(digits: np.uint64, exponent: int) -> float:
    """`digits` times a power of ten; NaN if that is too near the middle of two floats to tell."""
    high = float(digits)
    low = float(np.int64(digits - np.uint64(high)))
    power: float = _POWERS[exponent + _REACH, 0]
    product = high * power
    a, b = _upper_half(high), _upper_half(power)
    error = ((a * b - product) + a * (power - b) + (high - a) * b) + (high - a) * (power - b)
    error += high * _POWERS[exponent + _REACH, 1] + low * power
    doubt = product * 2.0**-98
    value = product + (error + doubt)
    return value if value == product + (error - doubt) else np.nan


@kernel(forceinline=True, _nrt=False)
def _upper_half(number: float) -> float:
    spread = number * (2.0**27 + 1)
    return spread - (spread - number)
