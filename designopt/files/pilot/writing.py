"""A fit, written as a problem file that runs as it stands."""

import os
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from designopt.files.designs import write_csv
from designopt.files.pilot.fitting import PilotFit
from designopt.files.pilot.keys import problem_keys, site_columns
from designopt.files.writing import check_target, whole_file
from designopt.model.design import sample_key

_REMARKS = {
    "classify": 'the cases are the classes\' own ground ("here"), or lie beyond it ("elsewhere")',
    "prior": "T1's share of the cases",
    "criterion": "sizes halfway between AEER's and the classes' shares of the ground",
    "budget": "EDIT",
    "times": "EDIT: when you can observe",
    "target.window": "EDIT: the span to be classified; it holds whole cycles",
    "cost.site": "once for each distinct site",
    "cost.occasion": "once for each distinct time",
}
_OWN_SITES = {
    "sites.file": "EDIT: your candidates; these are the pilot's own sites",
    "prior": "EDIT: T1's share of the cases",
}
_NO_CRS = '# crs = "EPSG:28992"  # for GPS files; with one, ranges are read as metres'
_SCENARIOS = (
    "What the pilot leaves uncertain. The search minimises the mean over these scenarios, whose "
    "keys stand in for those above. Delete them to plan for the estimates alone."
)


def sites_path(problem: Path) -> Path:
    return problem.with_name(f"{problem.stem}-sites.csv")


def write_problem(
    fit: PilotFit, path: str | Path, overwrite: bool = False, *, budget: float | None = None
) -> None:
    """Write the problem file. Candidates that come from no file go beside it, in NAME-sites.csv."""
    path, keys = Path(path), problem_keys(fit, fit.survey, budget)
    given = keys["sites"].get("file")
    for target in [path] if given else [path, sites_path(path)]:
        check_target(target, overwrite)
    keys["sites"] = (
        {"file": ""} | keys["sites"] | {"file": _seen_from(path, given or sites_path(path))}
    )
    with whole_file(path) as draft:
        draft.write_text("\n".join(_lines(fit, keys)) + "\n", encoding="utf-8")
        if not given:
            write_csv(site_columns(fit.survey), sites_path(path))


def _seen_from(problem: Path, file: Path) -> str:
    """Relative where the two share a folder other than the root, so that they can move together."""
    folder, file = problem.parent.resolve(), file.parent.resolve() / file.name
    together = folder.parts[:2] == file.parts[:2]
    return Path(os.path.relpath(file, folder) if together else file).as_posix()


def _lines(fit: PilotFit, keys: dict[str, Any]) -> Iterator[str]:
    survey, scenarios = fit.survey, keys.pop("scenario", [])
    remarks = _REMARKS | (_OWN_SITES if survey.own_sites else {}) | _intervals(fit)
    means = (
        ": means {:.4g} and {:.4g}, sigma {:.4g}".format(*fit.means, fit.sigma)
        if fit.binary
        else ""
    )
    yield from _comment(
        f"Fitted by {fit.method.upper()} to {survey.value} in {Path(survey.source).name}, "
        f"{len(survey.census or fit.pilot):,} values{means}. It runs as it stands; the lines "
        "marked EDIT make it your campaign."
    )
    yield ""
    for key, value in keys.items():
        if not isinstance(value, dict):
            yield from _entry(key, value, key, remarks)
            continue
        yield f"\n[{key}]" + _remark(remarks.get(key))
        for name, entry in value.items():
            yield from _entry(name, entry, f"{key}.{name}", remarks)
        if key == "sites" and survey.own_sites and "crs" not in value:
            yield _NO_CRS
    if scenarios:
        yield from ["", *_comment(_SCENARIOS)]
    for case in scenarios:
        yield "\n[[scenario]]"
        for key, value in case.items():
            if isinstance(value, dict):
                yield from (f"{key}.{_pair(*pair)}" for pair in value.items())
            else:
                yield _pair(key, value)


def _entry(key: str, value: Any, path: str, remarks: dict[str, str]) -> Iterator[str]:
    if key not in ("covariance", "notes", "terms"):
        yield _pair(key, value) + _remark(remarks.get(path))
        return
    yield f"{key} = ["
    for index, row in enumerate(value):
        yield f"  {_inline(row)}," + _remark(remarks.get(f"{path}[{index}]"))
    yield "]"


def _intervals(fit: PilotFit) -> dict[str, str]:
    """What to say beside each estimate."""
    ends = {key: "95%: {:.4g} to {:.4g}".format(*pair) for key, pair in fit.intervals.items()}
    found = dict(ends)
    for index, family in enumerate(fit.families):
        key = sample_key(index)
        ends |= {f"{key}.{name}": "held" for name in family.held}
        found |= {name: remark for name, remark in ends.items() if name.startswith(f"{key}.")}
        for axis in family.scales:
            found[f"{key}.{axis}"] = f"range {ends[f'{key}.{axis}.range']}"
        for place, term in enumerate(family.listed_terms):
            found[f"{key}.terms[{place}]"] = f"{term}; share {ends[f'{key}.{term}.share']}"
    return found


def _remark(text: str | None) -> str:
    return f"  # {text}" if text else ""


def _pair(key: str, value: Any) -> str:
    """`key = value` on one line, which the TOML writer would spread over several."""
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(map(_pair, value, value.values())) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")


def _comment(text: str) -> list[str]:
    printable = "".join(mark if mark.isprintable() else " " for mark in text)
    return textwrap.wrap(printable, 96, initial_indent="# ", subsequent_indent="# ")
