"""The weights of AEER, as integrals over the boundary between the classes.

An error in the estimates shifts the boundary, and what that costs is quadratic in the shift. The
plane between two classes counts only on its face: the part where no third class wins. A face is a
polytope, whose Gaussian mass is exact along one direction and quasi-random across it.

The means are whitened throughout. SciPy is imported late, as two classes have no need of it.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats

_KOROBOV = 17797  # the multiplier of the lattice
_PILOT = 256  # points a face, to see which faces need the most
_POINTS_A_FACE, _MOST_A_FACE, _MOST_IN_ALL = 20_000, 2**17, 5_000_000
_CHUNK = 4096  # points at once, to stay in the cache
_FAR = 6.0  # standard deviations: a third class that only wins beyond is ignored
_LEAST_WEIGHT = 1e-12  # of all the weights, for a class that the Bayes rule never picks


def quasi_normal(count: int, dimensions: int, random: np.random.Generator) -> Floats:
    """(count, dimensions) standard normal points, evenly spread; the best runs are powers of 2.

    They are an extensible Korobov lattice (Hickernell and others, 2000), shifted and folded.
    """
    from scipy.special import ndtri

    halvings = np.zeros(1)  # 0, 1/2, 1/4, 3/4 ...
    while len(halvings) < count:
        halvings = np.append(halvings, halvings + 0.5 / len(halvings))
    steps = [pow(_KOROBOV, axis, len(halvings)) for axis in range(dimensions)]
    turns = np.outer(halvings[:count], steps) + random.random(dimensions)
    return ndtri(2 * np.abs(turns - np.rint(turns)).clip(1e-16, 0.5 - 1e-16))


def in_own_span(means: Floats) -> Floats:
    """The means about their centre, in no more dimensions than they can fill."""
    axes, lengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    return (axes * lengths)[:, : len(means) - 1]


class Plane(NamedTuple):
    """Where two classes are equally likely."""

    one: int
    other: int
    delta: float  # the distance between their means
    log_odds: float
    z: float  # its distance from the first mean
    along: Floats  # the unit vector from the first mean to the second
    foot: Floats  # where it cuts the line through both means


def planes(means: Floats, priors: Floats) -> list[Plane]:
    """One for each pair of classes."""
    found = []
    for one, other in itertools.combinations(range(len(means)), 2):
        delta, g = math.dist(means[one], means[other]), math.log(priors[one] / priors[other])
        z, along = delta / 2 + g / delta, (means[other] - means[one]) / delta
        found.append(Plane(one, other, delta, g, z, along, means[one] + z * along))
    return found


def aeer_weights(means: Floats, priors: Floats) -> Floats:
    """The weight of each class's `1/c`, and then that of `1/(N - K)`."""
    count, features = means.shape
    if count == 2:
        return _slopes(planes(means, priors)[0], priors) @ [1, features - 1]
    means = in_own_span(means)
    pairs = planes(means, priors)
    slopes = np.array([_slopes(plane, priors) for plane in pairs])
    faces = [_Face(plane, means, priors, features) for plane in pairs]
    weights = np.einsum("fwi,fi->w", slopes, _integrate(faces, slopes))
    weights[:count] = np.maximum(weights[:count], _LEAST_WEIGHT * weights.sum())
    return weights


def _slopes(plane: Plane, priors: Floats) -> Floats:
    """(weights, 2): what a face adds for each unit of its mass, and of its second moment."""
    one, other, delta, g, z, *_ = plane
    slopes = np.zeros((len(priors) + 1, 2))
    slopes[[one, other, -1]] = (z * z, 1), ((delta - z) ** 2, 1), (2 * g * g, delta**2)
    return slopes * (priors[one] * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / (2 * delta))


class _Face:
    """The points of a plane at which no third class wins.

    Each third class bounds one coordinate, the line's, by `limit + tilt @ y`, where y holds the
    other coordinates that matter. The first `above` do so from above, and the rest from below.
    """

    def __init__(self, plane: Plane, means: Floats, priors: Floats, features: int) -> None:
        scores = np.log(priors) - np.sum((means - plane.foot) ** 2, axis=1) / 2
        pair = [plane.one, plane.other]
        margins = np.delete(scores[plane.one] - scores, pair)
        normals = np.delete(means - means[plane.one], pair, axis=0)
        normals -= np.outer(normals @ plane.along, plane.along)
        lengths = np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
        self.empty = bool(np.any(margins < -2 * _FAR * lengths))
        binding = (margins < _FAR * lengths) & (not self.empty)
        gaps, normals = (margins / lengths)[binding], (normals / lengths[:, None])[binding]

        # The line runs towards the classes that take the most, where the integrand is steepest.
        line = np.logaddexp(0, -2 * gaps) @ normals
        if np.linalg.norm(line) < 1e-6 and len(normals):
            line = normals[0]
        line = line / (np.linalg.norm(line) or 1.0)
        cosines = normals @ line
        axes, spread, _ = np.linalg.svd(normals - np.outer(cosines, line), full_matrices=False)
        cosines[np.abs(cosines) < 1e-9] = 1e-9
        order = np.argsort(-cosines)
        self.above = int(np.sum(cosines > 0))
        self.limit = (gaps / cosines)[order, None]
        self.tilt = ((axes * spread)[:, spread > 1e-7] / cosines[:, None])[order]
        self.dimensions = self.tilt.shape[1]
        self.free = features - 2 - self.dimensions  # those in which the face is unbounded

    def moments(self, y: NDArray[np.float32]) -> Floats:
        """(2, points): the mass and the second moment on the line through each column of y."""
        from scipy.special import ndtr

        y = y[: self.dimensions]
        ends = self.tilt.astype(y.dtype) @ y
        ends += self.limit.astype(y.dtype)
        high = ends[: self.above].min(axis=0, initial=5 * _FAR).astype(float)
        low = ends[self.above :].max(axis=0, initial=-5 * _FAR)
        low = np.minimum(low, high)
        mass = (ndtr(high) - ndtr(low)) * (not self.empty)
        edges = (low * np.exp(-low * low / 2) - high * np.exp(-high * high / 2)) * (mass > 0)
        squares = np.einsum("ij,ij->j", y, y) + 1 + self.free
        return np.array([mass, mass * squares + edges / math.sqrt(2 * math.pi)])


def _integrate(faces: list[_Face], slopes: Floats) -> Floats:
    """(faces, 2): the moments of each, with the most points where they matter the most."""
    random = np.random.default_rng(0)
    dimensions = max(face.dimensions for face in faces)
    most = min(2048 * 4 ** max(dimensions - 1, 0), _MOST_A_FACE)  # few fill a line or a plane
    points = np.ascontiguousarray(quasi_normal(most, dimensions, random).T, np.float32)
    pilots = np.array([face.moments(points[:, :_PILOT]) for face in faces])
    moments = pilots.mean(axis=2)

    # A class's share of AEER goes by the root of its weight, as does the size of its sample.
    weights = np.einsum("fwi,fi->w", slopes, moments)
    doubt = np.einsum("fwi,fi->fw", slopes, pilots.std(axis=2) + 1 / _PILOT)
    need = (doubt @ (weights + 1e-6 * weights.sum() + 1e-300) ** -0.5) ** 0.75
    total = min(_POINTS_A_FACE * len(faces), _MOST_IN_ALL)
    counts = np.clip(total * need / (need.sum() or 1.0), _PILOT, most)
    counts = 2 ** np.rint(np.log2(counts)).astype(int)
    for index, (face, count) in enumerate(zip(faces, counts, strict=True)):
        if face.dimensions and count > _PILOT:
            start = count * random.integers(most // count)
            chunks = np.array_split(
                points[:, start : start + count], max(count // _CHUNK, 1), axis=1
            )
            moments[index] = sum(face.moments(chunk).sum(axis=1) for chunk in chunks) / count
    return moments
