import geopandas as gpd

from designopt import load_problem

MODEL = {"model": "exponential", "range": 3}


def load(sites=None, T1=None, T2=None, **keys):
    samples = [{"space": MODEL, "time": MODEL} | (own or {}) for own in (T1, T2)]
    sites = {"lattice": [10, 10]} if sites is None else sites
    stated = {"classify": "elsewhere", "delta": 2, "sites": sites}
    return load_problem(stated | {"T1": samples[0], "T2": samples[1]} | keys)


def layer(*shapes, crs=28992):
    return gpd.GeoDataFrame(geometry=list(shapes), crs=crs)
