"""Plan where and when to collect training data for a classifier, and map with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designopt.assess.classifier import Classifier
    from designopt.assess.evaluation import Evaluation, evaluate
    from designopt.assess.floor.spending import aeer_floor
    from designopt.assess.simulation.summary import simulate
    from designopt.comparison.budgets import frontier
    from designopt.comparison.comparing import compare
    from designopt.files.designs import design_table, read_design, write_design
    from designopt.files.mapping.checks import accuracy
    from designopt.files.mapping.classifying import classify
    from designopt.files.mapping.holdouts import holdout
    from designopt.files.mapping.models import read_model, write_model
    from designopt.files.mapping.training import train, training_table
    from designopt.files.pilot.fitting import fit_pilot, fit_rasters
    from designopt.files.pilot.writing import write_problem
    from designopt.files.problem.loading import load_example, load_problem
    from designopt.files.truth import read_truth
    from designopt.model.cases import Target
    from designopt.model.correlation import Correlation, Factor, Term
    from designopt.model.design import Design
    from designopt.model.errors import DesignoptError
    from designopt.model.prices import Prices
    from designopt.model.problem import Problem
    from designopt.model.sample import Sample
    from designopt.model.scenario import Scenario
    from designopt.model.sites import Sites
    from designopt.model.times import Times
    from designopt.report.charts import save_chart
    from designopt.report.exporting import export, reserve_sites
    from designopt.report.maps import save_map
    from designopt.report.page import write_report
    from designopt.report.variograms import save_variograms
    from designopt.search.evaluator import Evaluator
    from designopt.search.result import Result
    from designopt.search.solve import solve

__version__ = "0.3.0"

# Names load on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "load_problem": "files.problem.loading",
    "load_example": "files.problem.loading",
    "read_design": "files.designs",
    "write_design": "files.designs",
    "read_truth": "files.truth",
    "design_table": "files.designs",
    "compare": "comparison.comparing",
    "frontier": "comparison.budgets",
    "export": "report.exporting",
    "reserve_sites": "report.exporting",
    "save_map": "report.maps",
    "save_chart": "report.charts",
    "write_report": "report.page",
    "aeer_floor": "assess.floor.spending",
    "simulate": "assess.simulation.summary",
    "evaluate": "assess.evaluation",
    "Evaluation": "assess.evaluation",
    "train": "files.mapping.training",
    "training_table": "files.mapping.training",
    "read_model": "files.mapping.models",
    "write_model": "files.mapping.models",
    "classify": "files.mapping.classifying",
    "holdout": "files.mapping.holdouts",
    "accuracy": "files.mapping.checks",
    "Classifier": "assess.classifier",
    "Correlation": "model.correlation",
    "Design": "model.design",
    "DesignoptError": "model.errors",
    "Factor": "model.correlation",
    "Prices": "model.prices",
    "Result": "search.result",
    "solve": "search.solve",
    "Evaluator": "search.evaluator",
    "Problem": "model.problem",
    "Sample": "model.sample",
    "Scenario": "model.scenario",
    "Target": "model.cases",
    "Term": "model.correlation",
    "Sites": "model.sites",
    "Times": "model.times",
    "fit_pilot": "files.pilot.fitting",
    "fit_rasters": "files.pilot.fitting",
    "write_problem": "files.pilot.writing",
    "save_variograms": "report.variograms",
}

__all__ = [
    "Classifier",
    "Correlation",
    "Design",
    "DesignoptError",
    "Evaluation",
    "Evaluator",
    "Factor",
    "Prices",
    "Problem",
    "Result",
    "Sample",
    "Scenario",
    "Sites",
    "Target",
    "Term",
    "Times",
    "accuracy",
    "aeer_floor",
    "classify",
    "compare",
    "design_table",
    "evaluate",
    "export",
    "fit_pilot",
    "fit_rasters",
    "frontier",
    "holdout",
    "load_example",
    "load_problem",
    "read_design",
    "read_model",
    "read_truth",
    "reserve_sites",
    "save_chart",
    "save_map",
    "save_variograms",
    "simulate",
    "solve",
    "train",
    "training_table",
    "write_design",
    "write_model",
    "write_problem",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'designopt' has no attribute {name!r}")
    return getattr(import_module(f"designopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
