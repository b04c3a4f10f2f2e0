"""A lower bound on one sample's 1/c from its numbers of sites, times and observations.

Weights w that add up to 1 miss the cases' mean by a variance `(w - u)'C(w - u)`, where u are the
cases' own weights, or zero if they lie elsewhere. 1/c is the least such variance over `1 - m`, so
bounds on the summands of C add up.
"""

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.elsewhere import TermElsewhere
from designopt.assess.floor.here.terms import TermHere
from designopt.assess.floor.relaxation import Certificate, blanket, relax
from designopt.assess.floor.support import Support, Tally
from designopt.model.arrays import Floats
from designopt.model.correlation import SAME, Correlation
from designopt.model.limits import MAX_EFFECTIVE_SIZE

_ROUNDING = 1e-12  # of a variance that is the difference of numbers near 1


class VarianceBound:
    def __init__(
        self,
        model: Correlation,
        sites: Support,
        times: Support,
        existing: Tally,
        likely: Tally,
        allowance: Allowance,
    ) -> None:
        """`likely` are the counts of a good design, existing observations included."""
        self.model, self.existing = model, existing
        self.sizes, here = (sites.size, times.size), sites.cases is not None
        summands = model.summands
        self.terms: list[TermHere | TermElsewhere] = []
        for done, term in enumerate(summands):
            part = allowance.share(term.share / sum(each.share for each in summands[done:]))
            kind = TermHere if here else TermElsewhere
            self.terms.append(kind(term, sites, times, likely, part))
        self.mean = sum(t.share * own.mean for t, own in zip(summands, self.terms, strict=True))

        # Each certificate bounds the nugget together with some of the terms, given by index.
        self.certificates: list[tuple[Certificate, list[int]]] = []
        fading = [i for i, term in enumerate(summands) if SAME not in (term.space, term.time)]
        if not model.nugget or not fading:
            return
        for index in fading:
            if isinstance(own := self.terms[index], TermElsewhere):
                found = blanket(summands[index], model.nugget, sites, own.time_variance)
                self.certificates += [(certificate, [index]) for certificate in found]
        if not here or model.smooth or not (sites.covers and times.covers):
            terms = [summands[index] for index in fading]
            found = relax(terms, model.nugget, sites, times, likely.observations, allowance)
            self.certificates += [(certificate, fading) for certificate in found]

    def aim(self, new: Tally, allowance: Allowance) -> bool:
        """Tighten the bound near so many new sites, times and observations, if it is not yet."""
        return sum(term.aim(self._in_all(new), allowance) for term in self.terms) > 0

    def __call__(self, new: Tally) -> Floats:
        """The bound for designs with at most so many new sites, times and observations."""
        counts, old = self._in_all(new), self.existing.observations
        terms = np.zeros((len(self.terms), len(counts.observations)))
        for row, term, bound in zip(terms, self.model.summands, self.terms, strict=True):
            row += term.share * bound(counts)
        variance = terms.sum(axis=0) + self.model.nugget / counts.observations
        for certificate, covered in self.certificates:
            rest = np.delete(terms, covered, axis=0).sum(axis=0)
            variance = np.maximum(variance, rest + certificate.variance(new.observations, old))
        return np.maximum(
            (variance - _ROUNDING) / max(1 - self.mean, 1e-10), 1 / MAX_EFFECTIVE_SIZE
        )

    def _in_all(self, new: Tally) -> Tally:
        sites, times, count = (
            np.maximum(a + b, 1) for a, b in zip(new, self.existing, strict=True)
        )
        return Tally(np.minimum(sites, self.sizes[0]), np.minimum(times, self.sizes[1]), count)
