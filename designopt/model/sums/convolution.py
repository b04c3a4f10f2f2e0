"""A kernel's matrix on a box of regular cells, applied by FFT and never built."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats
from designopt.model.sums.blocks import blocks
from designopt.model.sums.kernels import Kernel

_LINES = 4  # the FFT takes several lines at once, so a block is this many times the usual size


class Torus:
    """A box of cells, with margins so wide that nothing within `reach` wraps round.

    Each row of `steps` is the offset from a cell to the next along one axis.
    """

    def __init__(self, sides: tuple[int, ...], steps: Floats, reach: float) -> None:
        if len(sides) == 1:  # a line is a box of one row
            sides, steps = (1, *sides), np.diag([1.0, steps[0, 0]])
        self.sides, self.steps = sides, steps
        in_reach = np.ceil(reach * np.linalg.norm(np.linalg.inv(steps), axis=0))
        margins = np.minimum(np.subtract(sides, 1), in_reach)
        self.shape = tuple(fast_length(int(side)) for side in margins + sides)
        self.spans = np.minimum(np.floor_divide(self.shape, 2), in_reach).astype(int)
        self.size = math.prod(self.shape)

    def spectrum(self, kernel: Kernel) -> Floats:
        """The eigenvalues of a circulant matrix that has the kernel's as a block."""
        lags = [np.r_[: span + 1, -span:0] for span in self.spans]
        lags[0] = lags[0][: self.spans[0] + 1]  # the kernel is even, so half of it will do
        rows = self._rows(len(lags[0]))
        for block in blocks(len(rows), self.size // self.shape[0] // _LINES):
            mesh = np.ix_(lags[0][block], *lags[1:])
            squares = sum(
                sum(lag * step for lag, step in zip(mesh, axis, strict=True) if step) ** 2
                for axis in self.steps.T
            )
            slab = np.zeros((len(mesh[0]), *self.shape[1:]))
            slab[:, *np.ix_(*lags[1:])] = kernel(np.sqrt(squares))
            rows[block] = np.fft.rfftn(slab, axes=range(1, slab.ndim))
        columns = rows.reshape(len(rows), -1)
        spectrum = np.empty((self.shape[0], columns.shape[1]))
        for block in blocks(columns.shape[1], self.shape[0] // _LINES):
            half = _padded(columns[:, block], (self.shape[0] // 2 + 1,))
            spectrum[:, block] = np.fft.hfft(half, self.shape[0], axis=0)
        return spectrum.reshape(-1, *rows.shape[1:])

    def frequencies(self) -> tuple[NDArray[np.floating], ...]:
        """Cycles a cell along each axis, shaped to broadcast with a spectrum."""
        return np.ix_(*map(np.fft.fftfreq, self.shape[:-1]), np.fft.rfftfreq(self.shape[-1]))

    def convolve(self, image: NDArray[np.generic], spectrum: Floats) -> Floats:
        """The matrix with that spectrum, times an image of the box.

        The axes are transformed in turn and in place, so the whole torus is never held.
        """
        box, inner = image.reshape(self.sides), range(1, len(self.sides))
        rows = self._rows(len(box))
        slabs = blocks(len(rows), self.size // self.shape[0] // _LINES)
        for block in slabs:
            slab = _padded(box[block], (len(box[block]), *self.shape[1:]))
            rows[block] = np.fft.rfftn(slab, axes=inner)
        columns, spectrum = rows.reshape(len(rows), -1), spectrum.reshape(len(spectrum), -1)
        for block in blocks(columns.shape[1], self.shape[0] // _LINES):
            waves = np.fft.fft(_padded(columns[:, block], self.shape[:1]), axis=0)
            waves *= spectrum[:, block]
            columns[:, block] = np.fft.ifft(waves, axis=0, out=waves)[: len(rows)]
        crop = (slice(None), *map(slice, self.sides[1:]))
        result = rows.view(float).reshape(-1)[: box.size].reshape(self.sides)
        for block in slabs:  # a row of the result is shorter than one of waves, so none is lost
            result[block] = np.fft.irfftn(rows[block], self.shape[1:], axes=inner)[crop]
        return result.reshape(image.shape)

    def _rows(self, count: int) -> NDArray[np.complex128]:
        return np.empty((count, *self.shape[1:-1], self.shape[-1] // 2 + 1), complex)


def _padded(values: NDArray[np.generic], leading: tuple[int, ...]) -> NDArray[np.inexact]:
    """Values followed by zeros. NumPy's FFT is slower when it pads for itself."""
    padded = np.zeros(leading + values.shape[len(leading) :], np.result_type(values, float))
    padded[tuple(map(slice, values.shape))] = values
    return padded


@lru_cache(maxsize=1024)
def fast_length(least: int) -> int:
    """The first length from `least` on with no prime factor above 5. SciPy's is slow to import."""
    odd = (3**i * 5**j for i in range(6) for j in range(4))
    return min(factor << ((least - 1) // factor).bit_length() for factor in odd)
