from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import designopt
from designopt import DesignoptError, accuracy, holdout
from designopt.mapping.accuracy import Accuracy
from designopt.mapping.grts import grts
from designopt.mapping.holdout import allocate, draw_holdout
from tests.mapping import ground

PROBLEM = ground.problem()
DESIGN = ground.design(PROBLEM)


def test_sites_are_drawn_as_often_as_their_probabilities_say():
    draws = [draw_holdout(PROBLEM, 30, DESIGN, seed) for seed in range(600)]
    stated = np.zeros(120)
    for drawn in draws:
        stated[drawn.site] = drawn.inclusion_probability
        assert len(set(drawn.site)) == 30
    assert stated.sum() == pytest.approx(30)
    assert np.flatnonzero(stated == 0).tolist() == PROBLEM.sites.locate(DESIGN.xy).tolist()
    seen = np.bincount(np.concatenate([drawn.site for drawn in draws]), minlength=120) / len(draws)
    assert (np.abs(seen - stated) <= 4 * np.sqrt(stated * (1 - stated) / len(draws))).all()


def test_grts_puts_one_site_in_each_equal_block():
    points = designopt.Sites.lattice(16, 16).xy
    assert len(np.unique(points[grts(points, 16, np.random.default_rng(0))] // 4, axis=0)) == 16


def test_strata_share_the_sample_by_the_roots_of_their_sizes():
    assert allocate(60, np.array([900, 400, 100])).tolist() == [30, 20, 10]
    assert allocate(20, np.array([10**6, 1, 50])).tolist() == [17, 1, 2]
    assert allocate(13, np.array([10, 3])).tolist() == [10, 3]


def test_ground_that_classes_share_is_a_stratum_of_its_own():
    wood, heath, bog = PROBLEM.samples
    wide = replace(wood, site_rules={}, region=PROBLEM.regions[0] | PROBLEM.regions[2])
    table = holdout(replace(PROBLEM, samples=(wide, heath, bog)), 12)
    sizes = dict(zip(table.stratum, table.stratum_size, strict=True))
    assert sizes == {"wood": 60, "heath": 40, "wood + bog": 20}


def test_barred_ground_is_drawn_unless_asked(caplog):
    south = PROBLEM.sites.xy[:, 1] < ground.CORNER[1] + 50
    pairs = zip(PROBLEM.samples, PROBLEM.regions, strict=True)
    samples = tuple(replace(own, site_rules={"gate": south}, region=mask) for own, mask in pairs)
    gated = replace(PROBLEM, samples=samples)
    assert (1 / holdout(gated, 30, accessible=True).inclusion_probability).sum() == pytest.approx(
        60
    )
    assert not caplog.text
    assert (1 / holdout(gated, 30).inclusion_probability).sum() == pytest.approx(120)
    assert "--accessible" in caplog.text


def test_cells_in_degrees_shrink_towards_the_pole():
    cells = ground.cells()
    cells[["x", "y"]] = (cells[["x", "y"]] - ground.CORNER) / ground.STEP * np.array([0.5, 7])
    table = holdout(ground.problem(sites={"file": cells, "crs": "EPSG:4326"}), 120)
    area = table.groupby("y").cell_area.mean()
    assert (area / area[0]).values == pytest.approx(np.cos(np.radians(area.index)), rel=0.02)


@pytest.mark.parametrize("size, message", [(5, "at least 6"), (121, "more than the 120")])
def test_impossible_sizes_are_refused(size, message):
    with pytest.raises(DesignoptError, match=message):
        holdout(PROBLEM, size)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".geojson", ".gpkg", ".kml", ".gpx"])
def test_every_crew_format_holds_the_sites(tmp_path, suffix):
    from designopt.files.gis.points import read_rows

    table = holdout(PROBLEM, 9, path := tmp_path / f"check{suffix}")
    column = "name" if suffix == ".gpx" else "site"
    assert read_rows(path, "the holdout", column).text(column).tolist() == table.site.tolist()


def checked(counts, sizes):
    """A holdout from counts by (stratum, class, truth), and each stratum's size."""
    table = pd.DataFrame(
        [key for key, count in counts.items() for _ in range(count)],
        columns=["stratum", "class", "truth"],
    )
    drawn = table.groupby("stratum").stratum.transform("size")
    return table.assign(inclusion_probability=drawn / table.stratum.map(sizes))


COUNTS = {("a", "a", "a"): 40, ("a", "a", "b"): 10, ("b", "b", "b"): 27, ("b", "b", "a"): 3}
SIMPLE = checked(COUNTS, {"a": 1e11, "b": 9e11})


def test_with_mapped_classes_as_strata_the_figures_are_olofssons():
    found = accuracy(SIMPLE).as_dict()
    in_a, in_b = 0.1**2 * 0.8 * 0.2 / 49, 0.9**2 * 0.9 * 0.1 / 29
    assert (found["overall"], found["overall_se"]) == pytest.approx((0.89, (in_a + in_b) ** 0.5))
    a, producers = found["classes"]["a"], 0.08 / 0.17
    assert (a["users"], a["users_se"]) == pytest.approx((0.8, (0.8 * 0.2 / 49) ** 0.5))
    assert (a["share"], a["share_se"]) == pytest.approx((0.17, (in_a + in_b) ** 0.5))
    error = ((1 - producers) ** 2 * in_a + producers**2 * in_b) ** 0.5 / 0.17
    assert (a["producers"], a["producers_se"]) == pytest.approx((producers, error))
    assert found["confusion"]["counts"] == [[40, 10], [3, 27]]
    assert np.ravel(found["confusion"]["shares"]) == pytest.approx([0.08, 0.02, 0.09, 0.81])


def test_intervals_cover_where_the_strata_are_not_the_mapped_classes():
    random, stratum = np.random.default_rng(0), ground.cells().cover.map(ground.NAMES.index).values
    truth = np.where(random.random(120) < 0.7, stratum, random.integers(3, size=120))
    mapped = np.where(random.random(120) < 0.7, truth, random.integers(3, size=120))
    right = mapped == truth
    wanted = [
        right.mean(),
        right[mapped == 0].mean(),
        right[truth == 0].mean(),
        np.mean(truth == 0),
    ]
    found = []
    for seed in range(400):
        drawn = draw_holdout(PROBLEM, 50, seed=seed)
        own = Accuracy(
            "abc", mapped[drawn.site], truth[drawn.site], drawn.stratum, drawn.inclusion_probability
        )
        found.append(
            [(e.value, e.se, *e.interval) for e in (own.overall, *own.classes["a"].values())]
        )
    value, error, low, high = np.moveaxis(found, 2, 0)
    assert value.mean(axis=0) == pytest.approx(wanted, abs=0.015)
    assert error.mean(axis=0) == pytest.approx(value.std(axis=0), rel=0.2)
    assert ((low <= wanted) & (wanted <= high)).mean(axis=0) == pytest.approx([0.95] * 4, abs=0.035)


def test_unchecked_sites_do_not_shrink_their_stratum(caplog):
    table = SIMPLE.assign(stratum_size=SIMPLE.stratum.map({"a": 1e11, "b": 9e11}))
    gone = [*range(20), *range(40, 45)]
    blank = SIMPLE.assign(truth=SIMPLE.truth.mask(SIMPLE.index.isin(gone)))
    for rest in table.drop(index=gone), blank:
        caplog.clear()
        assert accuracy(rest).classes["a"]["share"].value == pytest.approx(0.17)
        assert "25 of the holdout's sites" in caplog.text


def test_a_misspelt_stratum_does_not_count_its_ground_twice():
    table = holdout(PROBLEM, 30).assign(truth="wood", **{"class": "wood"})
    table.loc[0, "stratum"] = "wood."
    with pytest.raises(DesignoptError, match="seem to be one stratum"):
        accuracy(table)


def test_a_class_that_is_never_mapped_has_no_users_accuracy(caplog):
    table = SIMPLE.assign(truth=["lake", " A", *SIMPLE.truth[2:]])
    lake = accuracy(table).as_dict()["classes"]["lake"]
    assert (lake["users"], lake["producers"], lake["share"]) == (None, 0, pytest.approx(0.002))
    assert "spelling: lake" in caplog.text


@pytest.mark.parametrize(
    "change, message",
    [
        ({"truth": "T1"}, "by the same names"),
        ({"truth": SIMPLE.truth.where(SIMPLE.stratum == "a")}, "in the stratum 'b'"),
        ({"inclusion_probability": 25}, "row 1: inclusion_probability must be"),
    ],
)
def test_a_holdout_that_cannot_be_scored_is_refused(change, message):
    with pytest.raises(DesignoptError, match=message):
        accuracy(SIMPLE.assign(**change))


def test_a_census_of_a_raster_map_gives_its_hectares_exactly(tmp_path):
    pytest.importorskip("rasterio")
    image = ground.write_raster(tmp_path / "image.tif", ground.image()[0])
    designopt.classify(ground.model(), image, tmp_path / "map.tif")
    table = holdout(PROBLEM, 120)
    found = accuracy(table.assign(truth=table.stratum), tmp_path / "map.tif").as_dict()
    assert (found["overall"], found["overall_se"], found["overall_interval"]) == (1, 0, [1, 1])
    assert [own["hectares"] for own in found["classes"].values()] == pytest.approx([0.6, 0.4, 0.2])
