"""What a user should know about a fit, in words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from designopt.fit.correlations.sharing import OWN_CORRELATION, Fitted
from designopt.fit.covariance import freedom, needs_shrinking
from designopt.fit.pilot import Pilot
from designopt.fit.result import Fit
from designopt.model.design import sample_key

_FEW = 5  # values, whose mean is rough


def notes_on(fit: Fit, fits: Sequence[Fitted], basis: Pilot, shared: bool) -> Iterator[str]:
    """`basis` holds the values that the means and the covariance rest on."""
    pilot = fit.whitened
    yield from _ranges(fits)
    if fit.binary and fit.intervals["delta"][0] == 0:
        yield "The pilot does not show that the class means differ: Delta may be 0."
    yield from _small_classes(fits, basis, shared)
    if copies := len(fit.pilot) - len(pilot):
        yield (
            f"Every repeat at one place and time ({copies:,} in all) equals the first value "
            "exactly, so as a copy it adds nothing about the nugget."
        )
    if pilot.timed and not pilot.revisited:
        yield (
            "No site was visited twice, so a lasting site effect counts as nugget, and return "
            "visits may yield less than a design promises."
        )
    yield from (check.warning for check in fit.assumptions.values() if check.contradicted)
    used = {
        int(group.classes[0]): group for each in fits[::-1] for group in each.peak.surface.groups
    }
    if (left_out := sum(len(group.pilot) - group.size for group in used.values())) > 0:
        yield (
            f"The correlations rest on {len(pilot) - left_out:,} of the {len(pilot):,} values, in "
            "blocks from all over the pilot; the intervals allow for that."
        )


def _ranges(fits: Sequence[Fitted]) -> Iterator[str]:
    alike: dict[tuple[str, str], list[int]] = {}
    for each in fits:
        for reason in each.unidentified:
            alike.setdefault(reason, []).extend(each.users)
    for (name, why), users in alike.items():
        owners = f" of {_keys(users)}" * (len(fits) > 1)
        yield f"The pilot cannot identify the {name}{owners}: {why}"


def _small_classes(fits: Sequence[Fitted], basis: Pilot, shared: bool) -> Iterator[str]:
    borrowers = [index for each in fits if each.columns != each.users[:1] for index in each.users]
    if not shared and (small := [i for i in borrowers if basis.counts[i] < OWN_CORRELATION]):
        yield (
            f"The correlation of {_keys(small)} is that of all classes together, as a class needs "
            f"{OWN_CORRELATION} values for its own."
        )
    if len(few := np.flatnonzero((basis.counts > 0) & (basis.counts < _FEW))):
        yield (
            f"The pilot has under {_FEW} values of {_keys(few)}, so the means there, and the "
            "forecast errors, are rough."
        )
    if len(missed := np.flatnonzero(basis.counts == 0)):
        yield (
            f"The pilot has no value of {_keys(missed)}. So that the design still samples every "
            "class, a mean among the others' stands in; give a better one if you can."
        )
    if needs_shrinking(basis):
        yield (
            f"{freedom(basis)} degrees of freedom are few for {basis.feature_count} features, so "
            "their correlations are shrunk towards 0."
        )


def _keys(classes: Iterable[int]) -> str:
    *first, last = map(sample_key, sorted(classes))
    return f"{', '.join(first)} and {last}" if first else last
