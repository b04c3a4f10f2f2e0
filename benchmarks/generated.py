"""Seeded problems of many shapes, on which the search's strategies must earn their place."""

import numpy as np
import pandas as pd

KINDS = "small", "smooth", "medium", "charged", "dated", "panel", "travel", "large", "oblong"

# The least and the most: observations, and sites for each observation.
_SIZES = {
    "small": ((25, 90), (3, 12)),
    "smooth": ((25, 70), (3, 6)),
    "medium": ((150, 600), (10, 60)),
    "large": ((1500, 2500), (60, 200)),
    "oblong": ((1500, 2500), (80, 160)),
}
_USUAL_SIZE = (80, 300), (4, 12)


def generate(kind, seed, classify="elsewhere", classes=2):
    """The keys of a problem file."""
    random = np.random.default_rng([KINDS.index(kind), seed])
    count, each = (random.uniform(*span) for span in _SIZES.get(kind, _USUAL_SIZE))
    dates = int(random.choice([1, 2, 4, 7] if kind in _SIZES else [6, 10, 16, 24]))
    table = _sites(random, count * each, classes, whole=kind == "oblong")
    spacing = np.sqrt(each * classes)
    keys = {
        "criterion": "aeer",
        "classify": classify,
        "budget": round(count),
        "sites": {"file": table, "crs": "planar"},
        "times": {"count": dates},
    }
    shared_ground = random.random() < 0.5 or kind == "oblong"
    for index in range(classes):
        sample = _correlation(random, kind, spacing, dates)
        if not shared_ground:
            sample["where"] = {"zone": [index]}
        if classes > 2:
            sample["mean"] = random.normal(0, 1, 4).tolist()
        keys[f"T{index + 1}"] = sample
    if classes == 2:
        keys |= {"delta": random.uniform(1.5, 2.5), "prior": random.uniform(0.4, 0.6)}
    if kind not in _SIZES:
        keys |= _prices(random, kind, count, table)
    return keys


def _sites(random, count, classes, whole):
    """A rectangle, a disc or a patchy part of a lattice, cut into a zone for each class."""
    outline, aspect = random.integers(3) * (not whole), random.uniform(1, 3)
    count *= (1, 1.3, 2)[outline]
    sides = np.sqrt([count * aspect, count / aspect]).astype(int)
    xy = np.indices(sides).reshape(2, -1).T
    unit = (xy + 0.5) / sides - 0.5
    patches = np.cos(unit @ random.normal(0, 9, (2, 8)) + random.uniform(0, 7, 8)).sum(axis=1)
    kept = (np.ones(len(xy), bool), np.hypot(*unit.T) < 0.5, patches > np.median(patches))[outline]
    along = unit[kept] @ random.normal(size=2)
    shares = np.cumsum(random.uniform(1, 2, classes))
    zone = np.searchsorted(np.quantile(along, shares[:-1] / shares[-1]), along)
    return pd.DataFrame({"x": xy[kept, 0], "y": xy[kept, 1], "zone": zone})


def _correlation(random, kind, spacing, dates):
    def factor(length):
        model = "gaussian" if kind == "smooth" else str(random.choice(["exponential", "spherical"]))
        return {"model": model, "range": length * (2.5 if model == "spherical" else 1)}

    nugget = 0.01 if kind == "smooth" else float(random.choice([0, 0.05, 0.2]))
    space = factor(spacing * random.uniform(0.6, 1.2 if kind == "smooth" else 2))
    return {"space": space, "time": factor(dates * random.uniform(0.2, 1)), "nugget": nugget}


def _prices(random, kind, count, table):
    cost = {"observation": 2, "occasion": random.uniform(0.1, 0.3) * count}
    if kind in ("charged", "panel"):
        cost["site"] = random.uniform(4, 30)
    keys = {"cost": cost, "budget": round(count * (3 + cost.get("site", 0) / 4))}
    if kind == "panel":
        keys["layout"] = "panel"
    if kind == "travel":
        depot = table[["x", "y"]].mean().tolist()
        keys["travel"] = {"depot": depot, "price_per_unit": random.uniform(0.1, 0.4)}
    return keys
