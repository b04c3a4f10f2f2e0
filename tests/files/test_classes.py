"""The keys on classes, their correlations and their cases."""

import numpy as np
import pandas as pd
import pytest

from designopt import DesignoptError, load_problem, read_design
from designopt.model.correlation import Factor, Term
from tests.files.builders import MODEL, load

ROW = pd.DataFrame({"x": range(6), "y": 0})


def three(**keys):
    classes = {
        "T1": {"mean": [0, 0], "box": [0, 0, 4, 9]},
        "T2": {"mean": [2, 0], "box": [5, 0, 7, 9]},
        "T3": {"mean": [0, 2], "box": [8, 0, 9, 9]},
    }
    content = {"classify": "here", "sites": {"lattice": [10, 10]}}
    content |= {"correlation": {"space": MODEL, "time": MODEL, "nugget": 0.1}} | keys
    return load_problem(content | {key: own | keys.get(key, {}) for key, own in classes.items()})


def test_priors_are_the_classes_shares_here_and_equal_elsewhere():
    assert three().weighted_scenarios[0].classes.priors == pytest.approx([0.5, 0.3, 0.2])
    assert three(classify="elsewhere").weighted_scenarios[0].classes.priors == (1 / 3,) * 3


def test_own_keys_go_over_shared_ones_and_a_scenarios_over_both():
    cycle = {"share": 0.2, "time": {"model": "periodic", "period": 7}}
    change = {"correlation": {"nugget": 0.3}, "T3": {"nugget": 0.4, "mean": [0, 5]}}
    stated, changed = three(
        T2={"nugget": 0.2, "date_effect": 0.05, "terms": [cycle]},
        covariance=[[2, 1], [1, 2]],
        scenario=[{}, change | {"covariance": np.eye(2)}],
    ).weighted_scenarios
    assert [model.nugget for model in stated.correlations] == [0.1, 0.2, 0.1]
    assert [model.nugget for model in changed.correlations] == [0.3, 0.3, 0.4]
    assert changed.correlations[1].terms == (Term(0.2, time=Factor("periodic", 7)),)
    assert (stated.classes.covariance[0], changed.classes.covariance[0]) == ((2, 1), (1, 0))
    assert changed.classes.means == ((0, 0), (2, 0), (0, 5))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"T5": {"mean": [1, 1]}}, "T4 is missing.*no gaps"),
        ({"t4": {}}, "did you mean T4"),
        ({f"T{n}": {} for n in range(4, 52)}, "51 classes is past the limit"),
        ({"T2": {"mean": [1]}}, "T2.mean has 1 values but T1.mean has 2"),
        ({"T3": {"mean": [2, 0]}}, "T2 and T3 have the same mean"),
        ({"T3": {"mean": None}}, "T3.mean is missing"),
        ({"T3": {"mean": [1, "a"]}}, r"T3.mean\[2\] must be a number"),
        ({"T3": {"prior": 0.5}}, "a prior in every sample"),
        ({"T3": {"box": [20, 0, 30, 9]}}, "T3 has no candidate site"),
        ({"T3": {"box": [9, 9, 9, 9]}}, "T3.*case"),
        ({"covariance": [[1, 2], [2, 1]]}, "covariance"),
        ({"covariance": [[1, 0], [0, 0]], "features": ["red", "nir"]}, "nir"),
        ({"covariance": [[1, 0], [0]]}, "covariance must have 2 rows of 2"),
        ({"features": ["red"]}, "features has 1 names"),
        ({"delta": 2}, "T1.mean does not go with delta"),
        ({"prior": 0.3}, "prior is for two classes with no means"),
        ({"scenario": [{"delta": 1}]}, r"scenario\[1\].delta is for two classes"),
        ({"scenario": [{"T4": {}}]}, r"scenario\[1\].T4 is not one of the samples"),
        ({"scenario": [{"T1": {"prior": 1}}]}, r"scenario\[1\].T2.prior is missing"),
        ({"correlation": {}}, "T1.space is missing"),
        ({"T1": {"space": {"model": "periodic", "range": 3}}}, "T1.space.model must be"),
        ({"T1": {"time": {"model": "periodic", "range": 3}}}, "needs a period"),
        ({"T1": {"terms": [{"share": 0.95}]}}, "T1: .*add up to at most 1"),
        ({"T1": {"terms": [{"share": 0.1, "spaec": MODEL}]}}, "did you mean space"),
        ({"n_sites": 9}, "For a total, set budget"),
        ({"target": {"point": [0, 0], "distance": 2}}, 'classify = "elsewhere"'),
        ({"target": {"box": [0, 0, 5, 5]}, "classify": None}, 'set classify = "here"'),
        ({"target": {"box": [50, 50, 60, 60]}}, "target holds none of the sites"),
        ({"target": {"box": [0, 0, 7, 9]}}, "T3.*case"),
        ({"target": {"point": [0, 0], "spacing": 1}}, "needs a box or polygons"),
        ({"target": {"window": [5, 1]}}, r"target.window must be \[first, last\]"),
    ],
)
def test_refusals_name_the_cause(keys, message):
    with pytest.raises(DesignoptError, match=message):
        three(**keys)


def test_ground_that_may_not_be_visited_is_still_to_be_classified():
    access = {"exclude": {"box": [0, 0, 9, 1]}, "within": {"box": [0, 0, 9, 8]}, "edge_buffer": 1}
    problem = three(sites={"lattice": [10, 10]} | access, times={"count": 4}, T1={"window": [0, 1]})
    assert [len(cases) for cases in problem.cases] == [200, 120, 80]
    assert problem.open_sites.sum(axis=1).tolist() == [28, 7, 7]


def test_a_target_narrows_the_cases_or_is_laid_with_them():
    assert [len(own) for own in three(target={"box": [0, 0, 9, 1]}).cases] == [10, 6, 4]
    for cases in three(target={"box": [20, 0, 26, 2], "spacing": 2}).cases:
        assert cases.points.tolist() == [[21, 1], [23, 1], [25, 1]]


@pytest.mark.parametrize(
    ("times", "window", "labels"),
    [
        ({"count": 2, "step": 5}, [-5, 12], ["-5", "0", "5", "10"]),
        ({"values": [0, 2, 4, 9]}, [1, 5], ["1", "3", "5"]),
        (
            {"start": "2027-05-01", "count": 2, "step": "1 month"},
            ["2027-01-01", "2027-03-01"],
            ["2027-01-01", "2027-02-01", "2027-03-01"],
        ),
    ],
)
def test_a_targets_window_runs_at_the_times_own_step(times, window, labels):
    problem = three(times=times, target={"window": window})
    assert problem.times.labels(problem.cases[0].times) == labels


def test_the_setting_follows_the_sites_or_the_target():
    assert load({"file": ROW}, classify=None).here and not load(classify=None).here
    assert not load({"file": ROW}, classify=None, target={"point": [9, 9], "distance": 1}).here


@pytest.mark.parametrize(("key", "lines"), [("", 1), ('classify = "here"', 0)])
def test_a_file_on_real_sites_is_told_which_setting_applies(tmp_path, caplog, key, lines):
    ROW.to_csv(tmp_path / "s.csv")
    shared = 'correlation.space = { model = "spherical", range = 2 }'
    (tmp_path / "p.toml").write_text(
        f'{key}\ndelta = 2\n{shared}\nsites.file = "s.csv"\n[T1]\n[T2]'
    )
    assert load_problem(tmp_path / "p.toml").here
    assert caplog.text.count('classify = "elsewhere"') == lines


def test_prices_vary_only_along_the_axes_that_they_must():
    cost = {"at": {"box": [0, 0, 1, 1], "site": 5}}
    prices = three(cost=cost, T2={"cost": {"observation": 3}}).prices
    assert (prices.site.strides[0], prices.observation.tolist()) == (0, [[1], [3], [1]])


def test_designs_and_old_plots_name_any_sample():
    rows = pd.DataFrame(
        {"sample": ["T3", "bog", "1"], "x": [9, 6, 0], "y": 0, "a": 1, "b": [4, 5, None]}
    )
    problem = three(T2={"name": "Bog"}, existing=rows, features=["b", "a"])
    assert (
        problem.existing.sample.tolist() == read_design(problem, rows).sample.tolist() == [2, 1, 0]
    )
    np.testing.assert_array_equal(problem.existing_values, [[4, 1], [5, 1], [np.nan, 1]])


def test_a_compact_date_is_one_in_a_file_as_in_a_table():
    days = [20270531, 20270601]
    for times in {"values": days}, {"file": pd.DataFrame({"time": days})}:
        times = load(times=times).times
        assert times.labels(times.values) == ["2027-05-31", "2027-06-01"]
