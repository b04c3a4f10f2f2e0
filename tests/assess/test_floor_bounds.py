"""The bounds on one sample's 1/c, at sizes past brute force."""

import numpy as np
import pytest
from scipy.special import j0

from designopt import Correlation, Factor, Sites
from designopt.assess.floor import balls
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis
from designopt.assess.floor.here.lags import lags_among
from designopt.assess.floor.here.power import Power
from designopt.assess.floor.here.scales import scales_of
from designopt.assess.floor.mixtures import gaussians
from designopt.assess.floor.support import Support, Tally
from designopt.assess.floor.variance import VarianceBound
from designopt.model.cases import Cases
from designopt.model.correlation import distances
from designopt.model.sums.cloud import Cloud
from tests.assess.builders import effective_size
from tests.assess.floors import random_model, variances


def support(points, cases=None):
    everywhere = np.ones(len(points), bool)
    return Support(points, everywhere, points[:0], cases, everywhere)


def greedy_order(model, points, times, cases, count):
    """Observations that each most reduce what is unknown of the mean."""
    matrix = model.matrix(points, times)
    pull = np.ones(len(times)) if cases is None else cases.pull(model, points, times)
    for _ in range(count):
        left = matrix.diagonal()
        best = np.argmax(np.where(left > 1e-7, pull**2 / left.clip(1e-7), -1))
        column = matrix[best] / left[best]
        pull, matrix = pull - column * pull[best], matrix - np.outer(column, matrix[best])
        yield best


def shares_of_greedy_designs(random, layout, here):
    points, times = {
        "grid": (Sites.lattice(14, 11).xy[random.random(154) < 0.9], np.arange(4.0)),
        "plane": (random.random((320, 2)) * [14, 11], np.zeros(1)),
        "chords": (random.random((60, 3)) * [12, 8, 0.5], np.arange(5.0) ** 1.3),
        "stations": (random.random((6, 2)) * 9, np.arange(60.0) / 2),
    }[layout]
    model, cases = random_model(random), Cases(points, times) if here else None
    supports = (
        support(points, cases and cases.ground),
        support(times[:, None], cases and cases.calendar),
    )
    for sites, dates in (len(points), len(times)), (5, len(times)), (len(points), 2):
        some = [
            random.permutation(len(axis))[:most] for axis, most in ((points, sites), (times, dates))
        ]
        site, time = (each.ravel() for each in np.meshgrid(*some))
        count = min(random.choice([4, 20, 60]), len(site))
        order = list(set(greedy_order(model, points[site], times[time], cases, count)))
        site, time = site[order], time[order]
        counts = Tally(len(set(site)), len(set(time)), len(site))
        bound = VarianceBound(model, *supports, Tally(0, 0, 0), counts, Allowance(0.3))
        bound.aim(counts, Allowance(0.3))
        truth = variances(model, points[site], times[time], cases)(slice(None))
        yield bound(Tally(*np.array(counts, float)[:, None]))[0] / truth


@pytest.mark.parametrize("here", [True, False])
@pytest.mark.parametrize("layout", ["grid", "plane", "chords", "stations"])
def test_bounds_hold_for_good_designs(layout, here):
    random = np.random.default_rng(len(layout))
    shares = [share for _ in range(3) for share in shares_of_greedy_designs(random, layout, here)]
    assert 0.6 < max(shares) <= 1 + 1e-9


@pytest.mark.parametrize(
    "model, reach", [("exponential", 3), ("exponential", 60), ("spherical", 9)]
)
def test_the_fft_ceiling_is_just_above_the_dense_one_and_the_box_bound_above_both(model, reach):
    factor, points = Factor(model, reach, angle=25, ratio=0.6), Sites.lattice(48, 36).xy
    points = points[np.hypot(*(points - 20).T) > 6]
    truth = 1 / effective_size(Correlation(factor), points, np.zeros(len(points)))
    axis = Axis(factor, support(points), Allowance(60))
    assert 0.998 * truth < axis.variance() <= truth
    assert "_lags" not in vars(axis)
    assert 0.3 * truth < balls.box_variance(factor, 0, axis.box) < truth


def mixture_spectrum(factor, dimensions, frequencies):
    widths, masses = gaussians(factor, dimensions, 1e-6)
    waves = np.exp(-(np.outer(frequencies, widths) ** 2) / 4)
    return waves @ (masses * (np.sqrt(np.pi) * widths) ** dimensions)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_gaussians_stay_under_the_spherical_spectrum(dimensions):
    nodes, weights = np.polynomial.legendre.leggauss(400)
    factor, r, frequencies = Factor("spherical", 1.0), (nodes + 1) / 2, np.arange(0, 600, 0.2)
    phases = np.outer(frequencies, r)
    waves = np.cos(phases) if dimensions == 1 else np.pi * r * j0(phases)
    share = mixture_spectrum(factor, dimensions, frequencies) / (waves @ (weights * factor(r)))
    assert share.max() < 1 and share[-100:].max() > 0.99


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("smoothness", [0.1, 0.5, 2.5, 20])
def test_gaussians_stay_under_the_matern_spectrum(smoothness, dimensions):
    from scipy.special import poch

    frequencies, power = np.geomspace(0.01, 100, 999), smoothness + dimensions / 2
    scale = (4 * np.pi) ** (dimensions / 2) * poch(smoothness, dimensions / 2)
    mixture = mixture_spectrum(Factor("matern", 1.0, 0, smoothness), dimensions, frequencies)
    assert 0.9 < np.max(mixture / (scale * (1 + frequencies**2) ** -power)) <= 1


@pytest.mark.parametrize("layout", ["grid", "pairs", "cells", "chords"])
def test_lags_bracket_each_gaussians_mean_and_top_eigenvalue(layout):
    random = np.random.default_rng(0)
    points = Sites.lattice(20, 15).xy[random.random(300) < 0.7]
    if layout != "grid":
        points = random.random((200, 2 + (layout == "chords"))) ** 2 * 9
    factor = Factor("exponential", 3.0, angle=20, ratio=0.5)
    lags = lags_among(Cloud(points), factor, Allowance(1 if layout in ("grid", "pairs") else 0))
    assert (lags.least is lags.most) == (layout in ("grid", "pairs"))
    (scales,) = scales_of(factor, points.shape[1], lags, 0.01)
    r = distances(factor.stretch(points), factor.stretch(points)) / factor.range
    for width, _, least, most, crowding in np.transpose(scales)[1::3]:
        root = np.exp(-0.5 * (r / width) ** 2)
        assert least - 1e-15 <= np.mean(root**2) <= most + 1e-15
        assert np.linalg.eigvalsh(root)[-1] / len(r) <= crowding + 1e-15


@pytest.mark.parametrize("peak", [0.3, 3, 30])
def test_a_cover_holds_between_its_frequencies_and_wastes_little(peak):
    def curve(k):
        return (k / peak) ** 2 / (1 + (k / peak) ** 2) ** 3 * np.exp(-((k / 100) ** 2))

    points, factor = Sites.lattice(12, 9).xy, Factor("exponential", 3.0)
    (scales,) = scales_of(factor, 2, lags_among(Cloud(points), factor, Allowance(1)), 0.01)
    power = Power(scales := scales.take(slice(1, None)), 2)
    masses, k = power.cover(curve(power.frequencies)), np.geomspace(1e-3, 900, 50_000)
    cover = np.exp(-(np.outer(k, scales.widths / 2) ** 2)) @ (masses * scales.widths**2)
    assert (cover >= curve(k)).all()
    k = np.arange(0.01, 400, 0.02)  # the integral itself, in the units of `waves`
    lags, pairs = np.unique(distances(points, points) / factor.range, return_counts=True)
    integral = (j0(np.outer(k, lags)) @ pairs / pairs.sum() * k) @ curve(k) * 0.02 / 2
    assert (
        integral < np.maximum(masses * scales.least, masses * scales.most).sum() < 1.25 * integral
    )
