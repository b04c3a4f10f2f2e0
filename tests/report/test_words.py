from designopt import Scenario, evaluate
from designopt.report.text import per_hundred
from designopt.report.words import summary
from tests.assess.builders import MODEL, ROWS, design, problem


def test_the_summary_gives_counts_costs_errors_and_broken_rules():
    evaluation = evaluate(problem({"name": "{wet}"}, budget=4), design(*ROWS))
    text = summary(evaluation)
    assert "T1 ({wet}): 3 observations at 2 sites and 2 times" in text
    assert "Cost: 5 of a budget of 4" in text
    assert f"{100 * evaluation.expected_error:.2f}" in text
    assert "independent" in text and "breaks 1 rule:" in text and "floor" not in text


def test_scenarios_the_floor_and_notes_are_told():
    cases = Scenario(1, 0.5, (MODEL, MODEL), name="faint"), Scenario(2, 0.5, (MODEL, MODEL))
    result = evaluate(problem(scenarios=cases), design(*ROWS))
    result.aeer_floor, result.notes = 0.9 * result.aeer, ["the split was changed"]
    for phrase in "faint", "scenario 2", "itself varies", "10.0% below", "the split was changed":
        assert phrase in summary(result)


def test_small_rates_keep_their_digits():
    rates = [per_hundred(rate) for rate in (0.25, 3.6e-5, 1e-12, 0)]
    assert rates == ["25.00", "0.00360", "1e-10", "0.00"]
