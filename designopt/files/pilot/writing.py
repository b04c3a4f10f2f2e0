"""A fit, written as a problem file that runs as it stands on the pilot's own sites."""

import csv
import re
import textwrap
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, cast

import numpy as np
import tomli_w

from designopt.files.designs import spreadsheet_text
from designopt.files.pilot.reading import PilotFit, Survey
from designopt.files.writing import check_target, whole_file
from designopt.model.arrays import Ints
from designopt.model.design import SAMPLES

_BUDGET = 60
_TIMES = 60
_RANGES_IN_A_CAMPAIGN = 30
_STEPS_IN_A_CYCLE = 6
_DIGITS = 4


def sites_path(problem: Path) -> Path:
    return problem.with_name(f"{problem.stem}-sites.csv")


def write_problem(fit: PilotFit, path: str | Path, overwrite: bool = False) -> None:
    """Write the problem file, and beside it NAME-sites.csv with the pilot's sites and classes."""
    path, survey = Path(path), fit.survey
    for target in path, sites_path(path):
        check_target(target, overwrite)
    rows = _site_rows(survey)
    with whole_file(path) as draft, whole_file(sites_path(path)) as sites:
        draft.write_text(_text(fit, sites_path(path).name, len(rows)), encoding="utf-8")
        with sites.open("w", newline="", encoding="utf-8") as file:
            places = zip(survey.pilot.xy[rows].tolist(), survey.labels[rows], strict=True)
            writer = csv.writer(file)
            writer.writerow(["x", "y", _cell(survey.label)])
            writer.writerows([*xy, _cell(label)] for xy, label in places)


def _site_rows(survey: Survey) -> Ints:
    """A row for each site. Sites found in both classes go to each in turn."""
    pilot = survey.pilot
    rows = np.full((2, len(pilot.points)), -1)
    rows[pilot.sample, pilot.site] = np.arange(len(pilot))
    contested = (rows >= 0).all(axis=0)
    sample = np.where(contested, contested.cumsum() % 2, rows.argmax(axis=0))
    return np.sort(rows[sample, np.arange(len(sample))])


def _cell(label: str) -> int | str:
    return int(label) if re.fullmatch(r"0|-?[1-9]\d{0,14}", label) else spreadsheet_text(label)


def _text(fit: PilotFit, sites_file: str, sites: int) -> str:
    survey, figures = fit.survey, _rounded(fit.as_dict())
    times = _times(fit) if fit.pilot.timed else {}
    budget = max(min(_BUDGET, sites * times.get("count", 1) // 2), 4)

    def line(key: str, value: Any, comment: str = "") -> str:
        return _pair(key, value) + (f"  # {comment}" if comment else "")

    def interval(key: str) -> str:
        return "95%: {} to {}".format(*_rounded(fit.intervals[key])) if key in fit.intervals else ""

    lines = _comment(
        f"Fitted by {fit.method.upper()} to {survey.value} in {Path(survey.source).name}, "
        f"{len(fit.pilot):,} values: means {fit.means[0]:.4g} and {fit.means[1]:.4g}, sigma "
        f"{fit.sigma:.4g}. It runs as it stands; the lines marked EDIT make it your campaign."
    )
    for note in fit.notes:
        lines += _comment(f"- {note}")
    share = np.mean(fit.pilot.sample == 0)
    lines += [
        "",
        line("delta", max(figures["delta"], 0.001), interval("delta")),
        line("prior", 0.5, f"T1's share of what will be classified; {share:.2f} of the pilot"),
        line("budget", budget, "EDIT"),
        "\n[sites]",
        line("file", sites_file, "EDIT: your candidates; these are the pilot's own sites"),
        line("crs", survey.crs)
        if survey.crs
        else '# crs = "EPSG:28992"  # for GPS files; with one, ranges are read as metres',
    ]
    if times:
        lines += ["\n[times]  # EDIT: when you can observe", *map(_pair, times, times.values())]
    lines += [
        "\n[cost]",
        "observation = 1",
        "site = 0  # once for each distinct site",
        *["occasion = 0  # once for each distinct time"] * bool(times),
    ]
    for index, sample in enumerate(SAMPLES):
        where = {str(_cell(survey.label)): list(map(_cell, survey.class_labels(index)))}
        lines += [f"\n[{sample}]", line("name", survey.class_name(index))]
        lines.append(line("where", where, "EDIT: this class's region"))
        for key, value in figures[sample].items():
            ends = interval(f"{sample}.{key}") or f"range {interval(f'{sample}.{key}.range')}"
            lines.append(line(key, value, ends))
    lines.append("")
    lines += _comment(
        "What the pilot leaves uncertain. The search minimises the mean over these scenarios, "
        "whose keys stand in for those above. Delete them to plan for the estimates alone."
    )
    for case in figures["scenario"]:
        lines.append("\n[[scenario]]")
        lines += [line(key, value) for key, value in case.items() if key not in SAMPLES]
        lines += [f"{s}.{line(key, value)}" for s in SAMPLES for key, value in case[s].items()]
    return "\n".join(lines) + "\n"


def _times(fit: PilotFit) -> dict[str, Any]:
    """A campaign that follows the pilot, in whole numbers of its usual step and of any cycle."""
    times, kind = np.unique(fit.pilot.times), fit.survey.time_kind
    count, gap = min(len(times), _TIMES), float(np.median(np.diff(times)))
    reach = max(model.time.range for model in fit.correlations if model.time)
    span = min(np.ptp(times), _RANGES_IN_A_CAMPAIGN * reach)
    step = gap * max(round(span / count / gap), 1)
    if (steady := fit.assumptions["steady_means"]).contradicted:
        period = cast(float, steady.figures["period"])
        span = period * max(round(count * step / period), 1)
        # Steps near a whole period would always meet the cycle at one phase.
        step = gap * max(round(min(span / count, period / _STEPS_IN_A_CYCLE) / gap), 1)
        count = round(span / step)
    if kind == "number":
        return {"start": float(times[-1]) + _rounded(step), "step": _rounded(step), "count": count}
    last = datetime(1970, 1, 1) + timedelta(minutes=round(times[-1] * 1440))
    if kind == "date":
        return {"start": last.date() + timedelta(round(step)), "step": round(step), "count": count}
    minutes = max(round(step * 1440), 1)
    start = last + timedelta(minutes=minutes)
    return {"start": start, "step": f"{minutes} minutes", "count": count}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_rounded, value))
    if not isinstance(value, float):
        return value
    short = float(f"{value:.{_DIGITS}g}")
    return int(short) if short.is_integer() and abs(short) < 1e15 else short


def _pair(key: str, value: Any) -> str:
    """`key = value` on one line, which the TOML writer would spread over several."""
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(map(_pair, value, value.values())) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")


def _comment(text: str) -> list[str]:
    printable = "".join(mark if mark.isprintable() else " " for mark in text)
    indent = "#   " if text.startswith("- ") else "# "
    return textwrap.wrap(printable, 96, initial_indent="# ", subsequent_indent=indent)
