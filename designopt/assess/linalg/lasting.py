"""Terms that never fade, in space or in time, as a few columns F with `F F'` their matrix.

Such a term would fill the band of a factor, and break up the modes of a panel.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import SAME, Term, TermSum


def lasting_terms(
    model: TermSum, points: Floats, times: Floats
) -> Iterator[tuple[list[Term], int]]:
    """The terms that all sites share, then with those that all times share; each with its rank."""
    shared = [term for term in model.terms if term.space is None]
    cycles = all(term.time is None or _is_cycle(term) for term in shared)
    rank = 2 * len(shared) if cycles else len(np.unique(times))
    if shared:
        yield shared, rank
    patterns = [t for t in model.terms if t.time is None and t.space not in (None, SAME)]
    if patterns:
        yield shared + patterns, rank + len(np.unique(points, axis=0))


def lasting_columns(terms: Sequence[Term], points: Floats, times: Floats) -> Floats:
    """(observations, at most the rank) columns for one of the `lasting_terms`."""
    shared = [term for term in terms if term.space is None]
    if all(term.time is None or _is_cycle(term) for term in shared):
        columns = [_cycle_columns(term, times) for term in shared]
    else:
        dates, date = np.unique(times, return_inverse=True)
        columns = [_columns(shared, np.zeros((len(dates), 2)), dates)[date]]
    if patterns := [term for term in terms if term.space]:
        sites, site = np.unique(points, axis=0, return_inverse=True)
        columns.append(_columns(patterns, sites, np.zeros(len(sites)))[site.ravel()])
    return np.hstack(columns)


def _is_cycle(term: Term) -> bool:
    return term.time is not None and term.time.model == "periodic" and not term.time.nugget


def _cycle_columns(term: Term, times: Floats) -> Floats:
    """`cos(a - b) = cos a cos b + sin a sin b`. A constant is a cycle with no end."""
    phase = 2 * np.pi * (times - times[0]) / (term.time.range if term.time else np.inf)
    return np.sqrt(term.share) * np.column_stack([np.cos(phase), np.sin(phase)])


def _columns(terms: Sequence[Term], points: Floats, times: Floats) -> Floats:
    variances, axes = np.linalg.eigh(TermSum(tuple(terms), 0.0).matrix(points, times))
    return axes * np.sqrt(np.maximum(variances, 0))
