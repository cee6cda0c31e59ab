"""The standard normal density of an array."""

import math

import numpy as np

from ogive.arrays import Floats


def normal_density(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)
