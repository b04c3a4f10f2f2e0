"""Correlations cached by lag, for lattices and irregular sites alike.

A curve is a piecewise cubic in the squared lag. The leading bits of that floating-point number
are the index of its piece, so pieces shrink towards zero lag, where the models bend most, the
spherical model's kink falls on a knot, and a look-up needs no root, exponential or search.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designopt.core.compiler.jit import inline, inner
from designopt.core.compiler.simd import padded
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import MODELS, SAME, Correlation, Factor, Term, in_time

_LOWEST, _HIGHEST = -100, 13  # powers of two that the squared lag, in ranges, is tabulated over
_ZERO_LAG = 2.0**_LOWEST
_ROUGH_BITS, _SMOOTH_BITS = 5, 8  # 2^bits pieces an octave: errors near 1e-10 and 1e-13
_MAX_TABULATED_TIMES = 256
SPACE, TIME = 0, 1


class Curves(NamedTuple):
    """One sample's correlation in every scenario, as sums of terms. Arrays go by term."""

    first_term: Ints  # of each scenario, and the end of the last
    share: Floats
    cubics: Floats  # curves x pieces x 4
    shift: int  # low bits of a squared lag that lie within its piece
    curve: Ints  # x 2: which of the cubics, in SPACE and in TIME
    kept: Floats  # x 2: what a factor's nugget leaves of its curve above lag zero
    stretch: Floats  # x 3 x 3: measured points to isotropic ones, in ranges
    between_times: Floats  # x times x times, or empty where there are too many; then:
    moments: Floats  # x times, in ranges
    cycle: Floats  # x times x 2: a periodic factor is the product of two of these vectors


class Batch(NamedTuple):
    """Observations laid out for `correlate`."""

    place: Floats  # terms x 3 x capacity, stretched
    when: Ints
    weight: Floats  # scenarios x capacity
    pull: Floats  # likewise; see `Pulls`


def new_batch(curves: Curves, size: int) -> Batch:
    scenarios, place = len(curves.first_term) - 1, padded(len(curves.share), 3, size)
    return Batch(place, np.zeros(size, np.int64), padded(scenarios, size), padded(scenarios, size))


def terms_of(models: Sequence[Correlation]) -> list[Term]:
    return [term for model in models for term in model.summands]


def _cubics(model: str, smoothness: float, bits: int) -> Floats:
    octaves = 2.0 ** np.arange(_LOWEST, _HIGHEST)
    starts = np.outer(octaves, 1 + np.arange(2**bits) / 2**bits).ravel()
    widths = np.repeat(octaves / 2**bits, 2**bits)[:, None]
    nodes = (1 - np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
    values = MODELS[model](np.sqrt(starts[:, None] + widths * nodes), smoothness)
    values[values.max(axis=1) < 1e-17] = 0  # true zeros are skipped, and denormals are slow
    values[-1] = 0
    return values @ np.linalg.inv(np.vander(nodes, increasing=True)).T / widths ** np.arange(4)


@lru_cache(maxsize=32)
def _all_cubics(forms: tuple[tuple[str, float], ...], bits: int) -> Floats:
    return np.array([_cubics(*form, bits) for form in forms]).reshape(len(forms), -1, 4)


def tabulate(models: Sequence[Correlation], times: Floats) -> Curves:
    terms, few = terms_of(models), len(times) <= _MAX_TABULATED_TIMES
    # Where a factor is left out, every lag is made zero. A cycle needs no curve either.
    factors = [
        (term.space or SAME, SAME if few or not term.time or _cycles(term.time) else term.time)
        for term in terms
    ]
    forms = sorted({(f.model, f.smoothness) for pair in factors for f in pair if f.nugget < 1})
    forms = forms or [(SAME.model, SAME.smoothness)]
    numbers = {form: number for number, form in enumerate(forms)}
    bits = _SMOOTH_BITS if any(model.smooth for model in models) else _ROUGH_BITS

    def by_term(values: list, *shape: int, kind: type = float) -> np.ndarray:
        return np.array(values, kind).reshape(len(terms), *shape)

    tabulated, looked_up = (times, times[:0]) if few else (times[:0], times)
    count = len(tabulated)
    curves = [[numbers.get((f.model, f.smoothness), 0) for f in pair] for pair in factors]
    return Curves(
        first_term=np.cumsum([0, *(len(model.summands) for model in models)]),
        share=by_term([term.share for term in terms]),
        cubics=_all_cubics(tuple(forms), bits),
        shift=52 - bits,
        curve=by_term(curves, 2, kind=np.int64),
        kept=by_term([[1 - f.nugget for f in pair] for pair in factors], 2),
        stretch=by_term([_stretch(term.space) for term in terms], 3, 3),
        between_times=by_term([in_time(t.time, tabulated, tabulated) for t in terms], count, count),
        moments=by_term([_moments(term.time, looked_up) for term in terms], len(looked_up)),
        cycle=by_term([_cycle(term.time, looked_up) for term in terms], len(looked_up), 2),
    )


def _cycles(factor: Factor | None) -> bool:
    return factor is not None and factor.model == "periodic"


def _stretch(factor: Factor | None) -> Floats:
    return factor.stretch(np.eye(3)) / factor.range if factor else np.zeros((3, 3))


def _moments(factor: Factor | None, times: Floats) -> Floats:
    return (times - times[:1]) / factor.range if factor else np.zeros(len(times))


def _cycle(factor: Factor | None, times: Floats) -> Floats:
    if factor is None or not _cycles(factor):
        return np.zeros((len(times), 2))
    phase = 2 * np.pi * _moments(factor, times)
    return np.column_stack([np.cos(phase), np.sin(phase)]) * (1 - factor.nugget) ** 0.5


@inline
def _look_up(cubics: Floats, shift: int, square: float) -> tuple[float, bool]:
    """A curve's value at a squared lag plus `_ZERO_LAG`, and whether the lag is zero."""
    lead = np.float64(square).view(np.uint64) >> np.uint64(shift)
    x = square - np.uint64(lead << np.uint64(shift)).view(np.float64)
    first = np.float64(_ZERO_LAG).view(np.uint64) >> np.uint64(shift)
    at = min(lead - first, np.uint64(len(cubics) - 1))
    return cubics[at, 0] + x * (cubics[at, 1] + x * (cubics[at, 2] + x * cubics[at, 3])), at == 0


@inner
def _in_time(curves: Curves, term: int, now: int, when: Ints, count: int, spare: Floats) -> None:
    """Set `spare` at the first `count` of the times `when` to a term's factor with `now`."""
    cubics, kept = curves.cubics[curves.curve[term, TIME]], curves.kept[term, TIME]
    moments, cycle = curves.moments[term], curves.cycle[term]
    for i in range(count):
        then = when[i]
        value, same = _look_up(
            cubics, curves.shift, (moments[then] - moments[now]) ** 2 + _ZERO_LAG
        )
        turning = cycle[then, 0] * cycle[now, 0] + cycle[then, 1] * cycle[now, 1]
        spare[then] = 1.0 if same else kept * value + turning


@inner
def correlate(
    curves: Curves,
    scenario: int,
    source: Batch,
    slot: int,
    others: Batch,
    start: int,
    stop: int,
    spare: Floats,
    out: Floats,
) -> None:
    """Fill `out` with one observation's correlations with a run of others, from `out[0]` on."""
    shift, now, when, count = curves.shift, source.when[slot], others.when[start:], stop - start
    for i in range(count):
        out[i] = 0.0
    for term in range(curves.first_term[scenario], curves.first_term[scenario + 1]):
        if curves.between_times.shape[1]:
            in_time = curves.between_times[term, now]
        else:
            _in_time(curves, term, now, when, count, spare)
            in_time = spare
        here, there = source.place[term], others.place[term]
        x, y, z = here[0, slot], here[1, slot], here[2, slot]
        xs, ys, zs = there[0, start:], there[1, start:], there[2, start:]
        share = curves.share[term]
        cubics, sill = curves.cubics[curves.curve[term, SPACE]], share * curves.kept[term, SPACE]
        if not sill:
            for i in range(count):
                if (xs[i] == x) & (ys[i] == y) & (zs[i] == z):
                    out[i] += share * in_time[np.uint64(when[i])]
            continue
        for i in range(count):
            dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
            value, same = _look_up(cubics, shift, _ZERO_LAG + dx * dx + dy * dy + dz * dz)
            out[i] += (share if same else sill * value) * in_time[np.uint64(when[i])]
