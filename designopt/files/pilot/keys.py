"""A fit as the keys of a problem file."""

import math
import re
from typing import Any

import numpy as np

from designopt.files.designs import spreadsheet_text
from designopt.files.pilot.campaign import campaign
from designopt.files.pilot.survey import Survey
from designopt.files.tables.cells import cell_key
from designopt.fit.result import Fit
from designopt.model.design import sample_key
from designopt.model.errors import require

_BUDGET, _BUDGET_A_CLASS = 60, 10
_DIGITS = 4
# Features may differ in their last digits and be all but collinear, and a cycle must stay in step.
_FINE, _FINE_DIGITS = ("mean", "covariance", "period"), 10
_LEAST_DELTA = 0.001


def problem_keys(fit: Fit, survey: Survey, budget: float | None) -> dict[str, Any]:
    """All but `sites.file`, where the candidates come from no file."""
    figures, here, sites = _rounded(fit.as_dict()), fit.classify == "here", survey.candidates
    plan = None
    if fit.pilot.timed:
        plan = campaign(fit.pilot.times, survey.time_kind, fit.correlations)
    keys: dict[str, Any] = {"classify": fit.classify, "features": list(survey.features)}
    if survey.log:
        keys["log"] = list(survey.features)
    if fit.binary:
        share = survey.site_counts[0] / survey.site_counts.sum() if here else 0.5
        keys |= {"delta": max(figures["delta"], _LEAST_DELTA), "prior": float(f"{share:.8g}")}
    else:
        keys |= {"covariance": figures["covariance"]} | ({"criterion": "hedged"} if here else {})
    keys["budget"] = _budget(survey, plan.times["count"] if plan else 1, budget)
    keys |= {"notes": list(fit.notes)} if fit.notes else {}
    keys["sites"] = dict(sites.keys)
    if plan:
        keys["times"] = plan.times
        keys |= {"target": {"window": plan.window}} if here and plan.window else {}
    keys["cost"] = {"observation": 1, "site": 0} | ({"occasion": 0} if plan else {})
    # Sites that are written out are spelt so that no spreadsheet runs them.
    spell = str if "file" in sites.keys else spreadsheet_text
    listed = set(map(cell_key, sites.labels))
    for index, (name, labels) in enumerate(zip(survey.names, survey.legend.labels, strict=True)):
        own = [_whole(spell(label)) for label in labels if cell_key(label) in listed]
        key = sample_key(index)
        keys[key] = {"name": name, "where": {spell(sites.column): own}} | figures[key]
    return keys | ({"scenario": figures["scenario"]} if fit.scenarios else {})


def site_columns(survey: Survey) -> dict[str, Any]:
    """The table of candidates that come from no file."""
    own, column = survey.candidates, survey.candidates.column
    columns = {} if own.sites.ids is None else {"site": own.sites.ids}
    columns |= dict(zip("xy", own.sites.xy.T, strict=True))
    labels = np.array(list(map(spreadsheet_text, own.labels)), object)
    return columns | {spreadsheet_text(column): labels[own.label]}


def _whole(label: str) -> int | str:
    return int(label) if re.fullmatch(r"0|-?[1-9]\d{0,14}", label) else label


def _budget(survey: Survey, times: int, given: float | None) -> float:
    """Observations cost 1 each."""
    classes, features = len(survey.legend), len(survey.features)
    least = max(2 * classes, classes + features)
    if given is None:
        usual = max(_BUDGET, _BUDGET_A_CLASS * classes, 2 * least)
        return max(min(usual, int(survey.site_counts.sum()) * times // 2), least)
    require(
        least <= given < math.inf,
        f"a budget of {given:g} observations cannot train a rule for {classes} classes and "
        f"{features} feature{'s' * (features > 1)}; give at least {least}",
    )
    return given


def _rounded(value: Any, digits: int = _DIGITS) -> Any:
    if isinstance(value, dict):
        return {k: _rounded(v, _FINE_DIGITS if k in _FINE else digits) for k, v in value.items()}
    if isinstance(value, list):
        return [_rounded(each, digits) for each in value]
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
