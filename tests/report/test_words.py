import re
from dataclasses import replace

import pytest

from designopt import Prices, Scenario, evaluate
from designopt.report.text import accuracy, adding_up, money, per_hundred, worth
from designopt.report.words import classes, confusion, costs, errors, summary
from tests.fieldwork import campaign, crew_design, variants, with_counts
from tests.report.builders import many_classes


def scored(problem):
    return evaluate(problem, crew_design(problem))


def test_the_summary_leads_with_the_purpose_and_the_accuracy():
    evaluation = scored(with_counts(campaign(budget=4, classify="here"), {"name": "{wet}"}, {}))
    text = summary(evaluation)
    purpose, forecast, *_ = text.splitlines()
    assert purpose == evaluation.purpose
    assert forecast.startswith(f"Expected accuracy: about {1 - evaluation.expected_error:.1%}.")
    size = f"{evaluation.ess[0]:.1f}"
    assert f"T1 ({{wet}}): 5 observations, worth {size} at random (at 3 sites and 3 times)" in text
    assert "Cost: 53 of a budget of 4" in text
    assert "breaks 1 rule:" in text and "floor" not in text


@pytest.mark.parametrize(
    ("evaluation", "standing"),
    [
        (scored(campaign(classify="elsewhere")), "(exact)"),
        (scored(campaign(classify="here")), "(approximate"),
        (evaluate(replace(many_classes(3)[0], classify="elsewhere"), many_classes(3)[1]), "±0."),
    ],
)
def test_the_expected_error_is_called_exact_only_where_it_is(evaluation, standing):
    assert standing in errors(evaluation).table[1][2]
    assert bool(re.search(r"\bexact\b", summary(evaluation))) == (standing == "(exact)")


def test_scenarios_the_floor_and_notes_are_told():
    cases = Scenario(1, name="faint"), Scenario(2)
    result = scored(campaign(scenarios=cases, notes=("Delta may be 0.",)))
    result.aeer_floor, result.notes = 0.9 * result.aeer, ["the split was changed"]
    span = " to ".join(accuracy(case.expected_error) for case in result.scenarios)
    for phrase in span, "faint", "scenario 2", "10.0% below", "may be 0", "the split was changed":
        assert phrase in summary(result)


def test_many_classes_get_their_confusions_and_parts_which_add_up():
    evaluation = evaluate(*many_classes(6))
    expected, bayes, regret, aeer = (float(row[1]) for row in errors(evaluation).table[1:])
    pairs, parts = confusion(evaluation).table[1:], classes(evaluation).table[1:]
    assert bayes + regret == pytest.approx(expected)
    assert sum(float(row[-1]) for row in pairs) == pytest.approx(expected)
    assert sum(float(row[-1]) for row in parts) == pytest.approx(aeer)
    first, second, _ = evaluation.confused_pairs[0]
    assert pairs[0][:2] == [f"a long name for class {k + 1}" for k in (first, second)]
    assert pairs[-1][0] == "7 other pairs"
    assert "What each class's sample buys" in summary(evaluation)


def test_classes_far_apart_read_plainly():
    evaluation = scored(campaign(delta=30.0, classify="here"))
    assert "Expected accuracy: over 99.9999%." in summary(evaluation)
    assert [row[1] for row in errors(evaluation).table[1:4]] == ["0.00"] * 3


def test_costs_add_up():
    evaluation = scored(replace(variants()["travel"], prices=Prices(1.0004, 1.0007, 1.0014)))
    assert sum(costs(evaluation).values()) == pytest.approx(round(evaluation.cost, 2))
    assert adding_up([0.334, 0.333, 0.333], 2) == [0.34, 0.33, 0.33]


def test_small_rates_keep_their_digits():
    rates = [per_hundred(rate) for rate in (0.25, 3.6e-5, 1e-12, 0)]
    assert rates == ["25.00", "0.00360", "1e-10", "0.00"]
    assert [accuracy(rate) for rate in (0.364, 3e-4, 0)] == ["63.6%", "99.97%", "over 99.9999%"]


def test_money_and_worth_have_their_units():
    prices = [Prices(currency=currency) for currency in ("", "EUR", "US$")]
    amounts = [money(2999.82569466, campaign(prices=each)) for each in prices]
    assert amounts == ["2,999.83", "2,999.83 EUR", "US$2,999.83"]
    here, elsewhere = campaign(classify="here"), campaign(classify="elsewhere")
    assert worth(75.2, here) == "worth 75 at random"
    assert worth(7.62, elsewhere) == "worth 7.6 independent ones"
    assert worth(1e12, here) == "worth a census"
