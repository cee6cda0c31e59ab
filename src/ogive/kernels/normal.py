"""exp, log and the normal distribution without branches or library calls, so that loops over them vectorise."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import erfcx

from ogive.kernels.compiler import formula

_TAYLOR = np.array([1 / math.factorial(k) for k in range(12, -1, -1)])
_ROUNDER = 1.5 * 2.0**52
_LOG2_HIGH = 0.693145751953125
_LOG2_LOW = 1.4286068203094173e-06
_LOG2_E = 1 / math.log(2)
_DENSITY_AT_0 = 1 / math.sqrt(2 * math.pi)
_PIVOT = 5.0
_ATANH = np.array([2 / k for k in range(19, 0, -2)])
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


def _scaled_tail(t: Any) -> Any:
    x = _PIVOT * (1 + t) / (1 - t)
    return (x + _PIVOT) * erfcx(x / math.sqrt(2)) / (2 * _DENSITY_AT_0)


# Mills' ratio times (x + pivot) is smooth in t = (x - pivot) / (x + pivot), which maps [0, inf) to [-1, 1).
_MILLS = chebyshev.cheb2poly(chebyshev.chebinterpolate(_scaled_tail, 21))[::-1].copy()


@formula
def exp(x: float) -> float:
    """exp(x) = 2^n exp(r), with |r| <= log(2) / 2. An argument below -700 counts as -700."""
    x = x if x > -700.0 else -700.0
    shifted = x * _LOG2_E + _ROUNDER
    n = shifted - _ROUNDER
    r = (x - n * _LOG2_HIGH) - n * _LOG2_LOW
    series = 0.0
    for k in range(13):
        series = series * r + _TAYLOR[k]
    power: float = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power


@formula
def log(x: float) -> float:
    """For a positive normal number. log(2^n m) = n log(2) + 2 atanh((m - 1) / (m + 1)), with m within sqrt(2) of 1."""
    bits = np.float64(x).view(np.int64)
    n = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (n << 52)).view(np.float64)
    t = (m - 1.0) / (m + 1.0)
    series = 0.0
    for k in range(10):
        series = series * (t * t) + _ATANH[k]
    result: float = t * series + np.int32(n) / _LOG2_E
    return result


@formula
def density(x: float) -> float:
    return _DENSITY_AT_0 * exp(-0.5 * x * x)


@formula
def tail(x: float) -> float:
    """Phi(-|x|), to a relative error of about 1e-13 however far out x lies."""
    inverse = 1.0 / (abs(x) + _PIVOT)
    t = 1.0 - 2.0 * _PIVOT * inverse
    series = 0.0
    for k in range(22):
        series = series * t + _MILLS[k]
    return density(x) * series * inverse


@formula
def mass(low: float, low_tail: float, high: float, high_tail: float) -> float:
    """Phi(high) - Phi(low), from the two tails, so that nothing cancels far from 0."""
    across = 1.0 - low_tail - high_tail
    return abs(high_tail - low_tail) if (low > 0.0) == (high > 0.0) else across
