"""One sample's random field: its correlations, and their pull towards the cases.

An estimate's error is that of the observations less the cases' mean. Those differences have the
covariance `C_ij - p_i - p_j`, where the pull `p = k - m/2` comes from each observation's mean
correlation k with the cases, and theirs, m, with each other. The kernels invert that matrix. Its
value `1' C^-1 1` is the effective size, but for a scale. Cases that lie elsewhere have no pull.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from designopt.core.algebra.curves import Batch, Curves, correlate, tabulate, terms_of
from designopt.core.compiler.jit import inline, inner
from designopt.model.arrays import Floats, Ints
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation, Factor
from designopt.model.limits import MAX_EFFECTIVE_SIZE, MAX_TRACE

# A variance that all observations share and no case does. It keeps a census of the cases from
# being singular, and comes off again exactly.
_COMMON = 1e-6
# A window ignores observations that correlate with it by less. Under "here" their weights are
# larger, as c can pass n, and what they add up to must cancel the pull.
_FELT, _FELT_HERE = 5e-3, 2e-5


class Pulls(NamedTuple):
    """For each term, k is a spatial table times a temporal one. Both are empty with no pull."""

    in_space: Floats  # distinct factors x points
    row: Ints  # of each term in `in_space`
    in_time: Floats  # terms x times, with the term's share
    mean: Floats  # m, by scenario
    common: float


class Field(NamedTuple):
    curves: Curves
    pulls: Pulls
    scale: Floats  # by scenario: the cases' own variance
    reaches: Floats  # x 2: a distance and a lag. Beyond one of each pair, nothing is felt
    max_trace: float


def space_factors(models: Sequence[Correlation]) -> list[Factor | None]:
    return list(dict.fromkeys(term.space for term in terms_of(models)))


def distant_field(models: Sequence[Correlation], times: Floats) -> Field:
    """With the cases elsewhere."""
    nothing = np.zeros((0, 0))
    pulls = Pulls(nothing, np.zeros(0, np.int64), nothing, np.zeros(len(models)), 0.0)
    reaches = _reaches(models, _FELT)
    return Field(tabulate(models, times), pulls, np.ones(len(models)), reaches, MAX_TRACE)


def local_field(models: Sequence[Correlation], times: Floats, cases: Cases, table: Floats) -> Field:
    """With the cases here. `table` has a row of k for each of the `space_factors`."""
    terms, factors = terms_of(models), space_factors(models)
    in_time = np.array([term.share * cases.in_time(term.time, times) for term in terms])
    rows = np.array([factors.index(term.space) for term in terms], np.int64)
    mean = np.array([cases.mean(model) for model in models], float)
    pulls = Pulls(table, rows, in_time.reshape(len(terms), len(times)), mean, _COMMON)
    scale = np.maximum(1 - mean, 1e-12)
    return Field(tabulate(models, times), pulls, scale, _reaches(models, _FELT_HERE), MAX_TRACE)


def _reaches(models: Sequence[Correlation], felt: float) -> Floats:
    pairs = {term.reach(felt) for term in terms_of(models)} | {(0.0, 0.0)}
    covered = {a for a in pairs for b in pairs if a != b and a[0] <= b[0] and a[1] <= b[1]}
    return np.array(sorted(pairs - covered), float)


def effective_sizes(field: Field, values: Floats) -> Floats:
    """Each scenario's c, from the kernels' values."""
    return 1 / np.array([_inverse_size(field, *each) for each in enumerate(values)])


def _inverse_size(field: Field, scenario: int, value: float) -> float:
    variance = 1 / max(value, 1e-9) - field.pulls.common
    return max(variance / field.scale[scenario], 1 / MAX_EFFECTIVE_SIZE)


inverse_size = inline(_inverse_size)


@inline
def pull_at(field: Field, scenario: int, site: int, time: int) -> float:
    pulls, first_term = field.pulls, field.curves.first_term
    if not pulls.common:
        return 0.0
    pull = -(pulls.mean[scenario] + pulls.common) / 2
    for term in range(first_term[scenario], first_term[scenario + 1]):
        pull += pulls.in_space[pulls.row[term], site] * pulls.in_time[term, time]
    return pull


@inline
def settle_in(field: Field, batch: Batch, slot: int, points: Floats, site: int, time: int) -> None:
    """Put an observation in a batch."""
    batch.when[slot] = time
    stretch, place = field.curves.stretch, batch.place
    for term in range(len(stretch)):
        for axis in range(3):
            place[term, axis, slot] = (
                points[site, 0] * stretch[term, 0, axis]
                + points[site, 1] * stretch[term, 1, axis]
                + points[site, 2] * stretch[term, 2, axis]
            )
    for scenario in range(len(field.scale)):
        batch.pull[scenario, slot] = pull_at(field, scenario, site, time)


@inner
def covary(
    field: Field,
    scenario: int,
    source: Batch,
    slot: int,
    others: Batch,
    count: int,
    spare: Floats,
    out: Floats,
) -> None:
    """Fill `out` with one observation's covariances with the first `count` of others."""
    correlate(field.curves, scenario, source, slot, others, 0, count, spare, out)
    own, theirs = source.pull[scenario, slot], others.pull[scenario]
    for i in range(count if field.pulls.common else 0):
        out[i] -= own + theirs[i]
