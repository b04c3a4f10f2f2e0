"""Correlations cached by lag, for lattices and irregular sites alike.

A curve is a piecewise cubic in the squared lag. The leading bits of that floating-point number
are the index of its piece, so pieces shrink towards zero lag, where the models bend most, the
spherical model's kink falls on a knot, and a look-up needs no root, exponential or search.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designopt.core.jit import inline, inner
from designopt.core.simd import padded
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import MODELS, Correlation, Factor
from designopt.model.limits import MAX_TRACE

_LOWEST, _HIGHEST = -100, 13  # powers of two that the squared lag, in ranges, is tabulated over
_ZERO_LAG = 2.0**_LOWEST
_ROUGH_BITS, _SMOOTH_BITS = 5, 8  # 2^bits pieces an octave: errors near 1e-10 and 1e-13
_MAX_TABULATED_TIMES = 256
_FELT = 5e-3  # a window ignores observations that correlate with it by less


class Layer(NamedTuple):
    """One correlation model, whose c counts `share` times towards that of scenario `case`."""

    correlation: Correlation
    case: int
    share: float = 1.0


class Curves(NamedTuple):
    """One sample's layers, as the kernels read them. Each array has a row for each layer."""

    space: Floats  # cubics, times the sill
    stretch: Floats  # 3 x 3: measured points to isotropic ones, in ranges
    time: Floats  # cubics
    pace: Floats  # 1 / temporal range
    between_times: Floats  # times x times, or empty where there are too many
    lasting: Floats
    case: Ints
    share: Floats
    shift: int  # low bits of a squared lag that lie within its piece
    reach: float  # in space
    memory: float  # in time
    lasts: bool  # whether visits to one site correlate however far apart in time
    max_trace: float


class Cloud(NamedTuple):
    """Observations laid out for `correlate`."""

    place: Floats  # layers x 3 x capacity, stretched
    when: Ints
    weight: Floats  # layers x capacity


def new_cloud(layers: int, size: int) -> Cloud:
    return Cloud(padded(layers, 3, size), np.zeros(size, np.int64), padded(layers, size))


@lru_cache(maxsize=32)
def _cubics(model: str, smoothness: float, bits: int) -> Floats:
    octaves = 2.0 ** np.arange(_LOWEST, _HIGHEST)
    starts = np.outer(octaves, 1 + np.arange(2**bits) / 2**bits).ravel()
    widths = np.repeat(octaves / 2**bits, 2**bits)[:, None]
    nodes = (1 - np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
    values = MODELS[model](np.sqrt(starts[:, None] + widths * nodes), smoothness)
    values[values.max(axis=1) < 1e-17] = 0  # true zeros are skipped, and denormals are slow
    values[-1] = 0
    return np.linalg.solve(np.vander(nodes, increasing=True), values.T).T / widths ** np.arange(4)


def _curve(factor: Factor, scale: float, bits: int) -> Floats:
    cubics = _cubics(factor.model, factor.smoothness, bits) * (scale * (1 - factor.nugget))
    cubics[0] = scale, 0, 0, 0
    return cubics


def tabulate(layers: Sequence[Layer], times: Floats, max_trace: float = MAX_TRACE) -> Curves:
    models = [layer.correlation for layer in layers]
    bits = _SMOOTH_BITS if any(model.smooth for model in models) else _ROUGH_BITS
    few = times[: len(times) * (len(times) <= _MAX_TABULATED_TIMES)]
    clocks = [model.time or Factor("exponential", 1e300) for model in models]
    return Curves(
        space=np.array([_curve(model.space, model.sill, bits) for model in models]),
        stretch=np.array([model.space.stretch(np.eye(3)) / model.space.range for model in models]),
        time=np.zeros((0, 0, 4)) if len(few) else np.array([_curve(f, 1, bits) for f in clocks]),
        pace=np.array([1 / factor.range for factor in clocks]),
        between_times=np.array([model.in_time(few, few) for model in models]),
        lasting=np.array([model.site_effect for model in models], float),
        case=np.array([layer.case for layer in layers], np.int64),
        share=np.array([layer.share for layer in layers], float),
        shift=52 - bits,
        reach=max(model.space.reach(_FELT) for model in models),
        memory=max(factor.reach(_FELT) for factor in clocks),
        lasts=any(model.site_effect > 0 for model in models),
        max_trace=float(max_trace),
    )


@inline
def _look_up(cubics: Floats, shift: int, square: float) -> tuple[float, bool]:
    """A curve's value at a squared lag plus `_ZERO_LAG`, and whether the lag is zero."""
    lead = np.float64(square).view(np.uint64) >> np.uint64(shift)
    x = square - np.uint64(lead << np.uint64(shift)).view(np.float64)
    first = np.float64(_ZERO_LAG).view(np.uint64) >> np.uint64(shift)
    at = min(lead - first, np.uint64(len(cubics) - 1))
    return cubics[at, 0] + x * (cubics[at, 1] + x * (cubics[at, 2] + x * cubics[at, 3])), at == 0


@inline
def settle_in(curves: Curves, cloud: Cloud, slot: int, point: Floats, when: int) -> None:
    """Put an observation in a cloud."""
    cloud.when[slot] = when
    stretch, place = curves.stretch, cloud.place
    for layer in range(len(stretch)):
        for axis in range(3):
            place[layer, axis, slot] = (
                point[0] * stretch[layer, 0, axis]
                + point[1] * stretch[layer, 1, axis]
                + point[2] * stretch[layer, 2, axis]
            )


@inner
def correlate(
    curves: Curves,
    layer: int,
    times: Floats,
    source: Cloud,
    slot: int,
    others: Cloud,
    start: int,
    stop: int,
    spare: Floats,
    out: Floats,
) -> None:
    """Fill `out` with one observation's correlations with a run of others, from `out[0]` on."""
    shift, now, when = curves.shift, source.when[slot], others.when[start:]
    if curves.between_times.shape[1]:
        in_time = curves.between_times[layer, now]
    else:
        in_time, cubics, pace = spare, curves.time[layer], curves.pace[layer]
        for i in range(stop - start):
            lag = (times[when[i]] - times[now]) * pace
            in_time[when[i]] = _look_up(cubics, shift, lag * lag + _ZERO_LAG)[0]

    here, there = source.place[layer], others.place[layer]
    x, y, z = here[0, slot], here[1, slot], here[2, slot]
    xs, ys, zs = there[0, start:], there[1, start:], there[2, start:]
    cubics, lasting = curves.space[layer], curves.lasting[layer]
    for i in range(stop - start):
        dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
        in_space, same_site = _look_up(cubics, shift, _ZERO_LAG + dx * dx + dy * dy + dz * dz)
        out[i] = in_space * in_time[np.uint64(when[i])]
        if same_site:
            out[i] += lasting
