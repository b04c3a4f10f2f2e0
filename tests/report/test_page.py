import re
import signal
from dataclasses import replace

import pytest
import shapely

from designopt import Correlation, DesignoptError, Factor, Prices, evaluate, write_report
from designopt.comparison.comparing import usual_design
from designopt.model.correlation import Term
from designopt.model.problem import Outline
from tests.fieldwork import campaign, crew_design, variants, with_counts
from tests.report.builders import many_classes

PROBLEM = variants()["travel"]
DESIGN = crew_design(PROBLEM)


@pytest.fixture
def written(tmp_path):
    """The report's words and its tips, without the markup."""

    def write(problem, design=None, **options):
        path = tmp_path / "r.html"
        write_report(problem, design or crew_design(problem), path, searches=False, **options)
        return re.sub("<[^>]*>", "", path.read_text(encoding="utf-8").partition("<body>")[2])

    return write


@pytest.mark.parametrize(("factor", "words"), [(1, "seed 4242"), (1.001, "not on record")])
def test_the_seed_is_given_only_for_the_design_that_it_found(written, factor, words):
    result = evaluate(PROBLEM, DESIGN).as_dict() | {"seed": 4242}
    result["aeer"] *= factor
    text = written(PROBLEM, result=result)
    assert words in text
    assert "frontier were left out" in text


def test_a_report_is_an_html_file(tmp_path):
    with pytest.raises(DesignoptError, match=r"\.html"):
        write_report(PROBLEM, DESIGN, tmp_path / "report.pdf")


def test_existing_sites_roads_and_every_rule_are_on_the_page_in_words(written):
    road = Outline("roads", shapely.LineString(PROBLEM.sites.xy[:3]))
    problem = with_counts(variants()["caps"], {"name": "wet"}, {"name": "dry"})
    text = written(replace(problem, existing=variants()["existing"].existing, outlines=(road,)))
    rules = "At most 5 observations", "wet: at each site, at most 2 visits", "wet: 1 required site"
    for words in "existing sites", "roads", "each class: only on its own ground", *rules:
        assert words in text
    assert not re.search(r"T\d\.\w|max_", text)


def test_every_term_of_a_correlation_is_stated(written):
    terms = Term(0.2, Factor("spherical", 900)), Term(0.1, time=Factor("periodic", 365.25))
    model = Correlation(
        Factor("exponential", 300), Factor("exponential", 10), 0.05, 0.08, 0.03, terms
    )
    text = written(with_counts(campaign(), {"correlation": model}, {}))
    assert (
        "54% exponential in space (range 300 m) times exponential in time (range 10 days); "
        "8% common to a site&#39;s visits; 3% common to all sites at one time; "
        "20% spherical in space (range 900 m); 10% a cycle of 365.25 days; 5% nugget"
    ) in text


def test_a_single_survey_of_many_classes_names_its_features_and_cautions_and_no_time(written):
    problem, design = many_classes(5)
    problem = replace(problem, notes=("Delta may be 0.",), prices=Prices(100 / 3, currency="EUR"))
    text = written(replace(problem, budget=600), design)
    for words in "5 classes by red and log nir", "Delta may be 0.", "500 EUR", "will be confused":
        assert words in text
    assert not re.search(r"Schedule|Visit|[Tt]imes?:? 0|1 time", text)
    assert text.index("AEER") > text.index("expected accuracy")


def test_the_gain_is_over_the_usual_design_at_this_cost(written):
    ours = evaluate(PROBLEM, DESIGN)
    gain = 100 * (usual_design(ours).expected_error - ours.expected_error)
    shown = re.search(r"(\S+) pointsof accuracy", written(PROBLEM))[1]
    assert float(shown.replace("\N{MINUS SIGN}", "-")) == pytest.approx(gain, abs=0.05)


def test_ctrl_c_in_the_searches_writes_no_half_report(tmp_path):
    def press(step):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        write_report(PROBLEM, DESIGN, tmp_path / "r.html", time_limit=0.01, progress=press)
    assert not any(tmp_path.iterdir())
