"""Generalised random-tessellation stratified (GRTS) sampling, after Stevens and Olsen (2004)."""

import math

import numpy as np
from numpy.random import Generator

from designopt.model.arrays import Floats, Ints


def grts(points: Floats, count: int, rng: Generator) -> Ints:
    """The indices of `count` distinct points, each with the chance `count / len(points)`.

    It is a systematic sample, with a random start, along a quadtree in which every cell's quarters
    come in random order. The order spreads the sample; the start alone makes the chances equal.
    """
    points = points[:, :2]
    levels = min(math.ceil(math.log(count, 4)) + 3, 9)
    unit = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1.0)
    column, row = np.minimum(unit * 2**levels, 2**levels - 1).astype(np.int64).T
    address = np.zeros(len(points), np.int64)
    for level in range(levels):
        shift = levels - 1 - level
        quarter = 2 * (column >> shift & 1) + (row >> shift & 1)
        shuffles = rng.random((4**level, 4)).argsort(axis=1)
        address = 4 * address + shuffles[address, quarter]
    line = np.argsort(address + rng.random(len(points)))
    return line[(np.arange(count) * len(points) + rng.integers(len(points))) // count]
