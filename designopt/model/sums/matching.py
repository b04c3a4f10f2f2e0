"""Finding points among others, with no sorting."""

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats
from designopt.model.sums.blocks import blocks

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def match(points: Floats, among: Floats) -> NDArray[np.int32]:
    """A row of `among` that equals each point, or -1. Equal points get the same row."""
    found = np.full(len(points), -1, np.int32)
    wanted, rows = np.arange(len(points), dtype=np.int32), np.arange(len(among), dtype=np.int32)
    keys, row_keys = hashes(points), hashes(among)
    # Each round fills a hash table. Rows that lose their slot to another stay for the next.
    while len(wanted) and len(rows):
        size = np.uint32(2 * min(len(rows), 16 * len(wanted)) + 1)
        slots, row_slots = keys % size, row_keys % size
        table = np.full(size, -1, np.int32)
        table[row_slots] = rows
        holders = table[slots]
        equal = holders >= 0
        for axis, row_axis in zip(points.T, among.T, strict=True):
            equal &= axis[wanted] == row_axis[holders]
        found[wanted[equal]] = holders[equal]
        unsettled = ~equal & (holders >= 0)
        contested = np.zeros(size, bool)
        contested[slots[unsettled]] = True
        left = contested[row_slots] & (table[row_slots] != rows)
        wanted, keys, rows, row_keys = (
            wanted[unsettled],
            keys[unsettled],
            rows[left],
            row_keys[left],
        )
    return found


def hashes(points: Floats) -> NDArray[np.uint32]:
    keys = np.empty(len(points), np.uint32)
    for block in blocks(len(points)):
        mixed = np.zeros(len(keys[block]), np.uint64)
        for axis in points[block].T:
            mixed ^= (axis + 0.0).view(np.uint64)  # -0.0 becomes 0.0
            mixed ^= mixed >> 32
            mixed *= _MIXER
        keys[block] = mixed >> 32
    return keys
