"""Reading a problem."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from designopt.files.coordinates import X, Y, frame_for, read_xy
from designopt.files.parameters import read_correlation, read_scenarios
from designopt.files.schedule import read_schedule
from designopt.files.tables import read_table
from designopt.files.validation import validate
from designopt.model.prices import Prices
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites

EXAMPLES = Path(__file__).parents[1] / "examples"


def load_example(name: str) -> Problem:
    return load_problem(EXAMPLES / f"{name}.toml")


def load_problem(source: str | Path | Mapping[str, Any], *, folder: Any = None) -> Problem:
    if not isinstance(source, Mapping):
        source, folder = tomllib.loads(Path(source).read_text()), Path(source).parent
    keys: Any = validate(source, Path(folder or "."))
    if keys.sites.lattice:
        sites = Sites.lattice(*keys.sites.lattice, keys.sites.spacing or 1)
    else:
        table = read_table(keys.sites.file, X, Y)
        sites = Sites(read_xy(table), frame_for(read_xy(table), keys.sites.crs, table.label))
    samples: Any = []
    for key, own in keys.samples.items():
        rules = {f"{key}.where.{c}": table.matches(c, v) for c, v in own.where.items()}
        if own.box:
            rules[f"{key}.box"] = np.all((sites.xy >= own.box[:2]) & (sites.xy <= own.box[2:]), 1)
        counts = own.n_sites, own.n_times, own.n_observations
        samples.append(Sample(read_correlation(key, own), own.name, rules, {}, *counts))
    return Problem(
        sites,
        tuple(samples),
        keys.delta,
        keys.prior,
        math.inf if keys.budget is None else keys.budget,
        keys.layout,
        read_schedule(keys.times).times,
        Prices(keys.cost.observation, keys.cost.site, keys.cost.occasion),
        keys.criterion,
        scenarios=read_scenarios(keys),
    )
