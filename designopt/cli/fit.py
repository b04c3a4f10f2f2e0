"""`designopt fit`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import designopt
from designopt.cli.output import Json, Overwrite, print_json, print_text, stderr_console
from designopt.model.design import sample_key
from designopt.model.errors import DesignoptError, require

if TYPE_CHECKING:
    from designopt.files.pilot.fitting import PilotFit


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


def fit(
    pilot: Annotated[
        Path | None, Argument(help="A CSV or xlsx table, or a layer of points.")
    ] = None,
    value: Annotated[list[str] | None, _option("A[,B]", "The features' columns, or bands.")] = None,
    label: Annotated[
        list[str] | None,
        _option(
            "COLUMN[=V1[,V2]]", "The column of classes. With values: class 1, against the rest."
        ),
    ] = None,
    log: Annotated[bool, Option("--log", help="Fit the values' natural logarithms.")] = False,
    time: Annotated[str | None, _option("COLUMN", "Each row's date, or time as a number.")] = None,
    sites: Annotated[Path | None, _option("FILE", "The candidates, with their labels.")] = None,
    stations: Annotated[
        Path | None, _option("FILE", "Places and labels, for a pilot that only names its stations.")
    ] = None,
    classes: Annotated[Path | None, _option("MAP.tif", "With no pilot: an old class map.")] = None,
    features: Annotated[Path | None, _option("IMAGE.tif", "Imagery for --classes.")] = None,
    spacing: Annotated[
        float | None, _option("LENGTH", "Of the candidates, in polygons or a raster.")
    ] = None,
    budget: Annotated[float | None, _option("B", "The number of observations to plan.")] = None,
    classify: Annotated[
        str, _option("here|elsewhere", "The sampled ground, or cases beyond it as in the paper.")
    ] = "here",
    model: Annotated[
        str | None,
        _option("NAME", "exponential, gaussian, spherical or matern. Default: the best."),
    ] = None,
    shared: Annotated[bool, Option("--shared", help="One correlation for all classes.")] = False,
    anisotropy: Annotated[
        bool, Option("--anisotropy", help="Let the range depend on direction.")
    ] = False,
    terms: Annotated[bool, Option(help="Seek nested ranges, shared weather and cycles.")] = True,
    hold: Annotated[
        list[str] | None, _option("KEY=VALUE", "A known parameter, such as nugget=0.1.")
    ] = None,
    method: Annotated[
        str | None, _option("reml|ml", "Default: ml for two classes, else reml.")
    ] = None,
    crs: Annotated[str | None, Option("--crs", help='Such as EPSG:4326, or "planar".')] = None,
    x: Annotated[str | None, _option("COLUMN", "Default: x, easting or lon.")] = None,
    y: Annotated[str | None, _option("COLUMN", "Default: y, northing or lat.")] = None,
    out: Annotated[
        Path | None,
        _option("PROBLEM.toml", "Default: problem.toml in a new folder under outputs/."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a pilot survey, or an old map and imagery, and write a problem file from it."""
    from designopt.files.pilot.keys import problem_keys
    from designopt.files.writing import output_folder

    own_sites = not (sites or stations or classes)
    if out is not None:
        _check_out(out, own_sites, pilot, overwrite)
    options: dict[str, Any] = {"log": log, "spacing": spacing, "crs": crs, "classify": classify}
    options |= {"model": model, "shared": shared, "anisotropy": anisotropy, "method": method}
    options |= {"terms": terms, "hold": _held(hold or [])}
    if classes and features:
        require(
            not (pilot or label or time or sites or stations or x or y),
            "--classes and --features take the place of a pilot, and of its --label, --time, "
            "--sites, --stations, --x and --y; give one or the other",
        )
        found = designopt.fit_rasters(classes, features, value or [], **options)
    else:
        require(not (classes or features), "--classes and --features go together")
        require(
            pilot and label, "give a pilot with --value and --label, or --classes and --features"
        )
        options |= {"time": time, "sites": sites, "stations": stations, "x": x, "y": y}
        found = designopt.fit_pilot(pilot, value or [], label or [], **options)
    problem_keys(found, found.survey, budget)  # a bad budget should leave no empty folder
    files = _files(out or output_folder(None, []) / "problem.toml", own_sites)
    designopt.write_problem(found, files["problem"], overwrite, budget=budget)
    designopt.save_variograms(found, files["variograms"])
    if as_json:
        print_json(found.as_dict() | {"files": {key: str(path) for key, path in files.items()}})
    else:
        print_text("\n".join(_summary(found)))
    for note in found.notes:
        stderr_console().print(f"Note: {note}", soft_wrap=True)
    if not as_json:
        print_text(f"\nWrote {', '.join(map(str, files.values()))}.")
        print_text(f"Check the lines marked EDIT, then run: designopt search {files['problem']}")


def _files(problem: Path, own_sites: bool) -> dict[str, Path]:
    from designopt.files.pilot.writing import sites_path

    files = {"problem": problem} | ({"sites": sites_path(problem)} if own_sites else {})
    return files | {"variograms": problem.with_name(f"{problem.stem}-variograms.png")}


def _check_out(out: Path, own_sites: bool, pilot: Path | None, overwrite: bool) -> None:
    from designopt.files.writing import check_target

    require(out.suffix.lower() == ".toml", f"--out must name a .toml file, not {out}")
    for target in _files(out, own_sites).values():
        same = pilot and target.resolve() == pilot.resolve()
        require(not same, f"--out would replace the pilot, {pilot}")
        check_target(target, overwrite)


def _held(entries: list[str]) -> dict[str, float]:
    held = {}
    for entry in (part for listed in entries for part in listed.split(",")):
        key, _, value = map(str.strip, entry.partition("="))
        require(key not in held, f"--hold gives {key} twice; drop one")
        try:
            held[key] = float(value)
        except ValueError:
            raise DesignoptError(f"--hold must be like nugget=0.1, not {entry!r}") from None
    return held


def _summary(found: "PilotFit") -> Iterator[str]:
    survey = found.survey
    ground = {"here": "the sampled ground", "elsewhere": "cases beyond the sampled ground"}
    yield f"Fitted {survey.value} by {found.method.upper()}, to classify {ground[found.classify]}"
    for index, (name, family) in enumerate(zip(survey.names, found.families, strict=True)):
        count = (survey.census or found.pilot).counts[index]
        yield (
            f"  {sample_key(index)}, {name}: {count:,} values, "
            f"{survey.site_counts[index]:,} candidates; {family.name}"
        )
    if not found.binary:
        yield f"The two closest classes are {found.delta:.2g} standard deviations apart."
    yield f"\n{'':32}{'estimate':>10}   95% interval"
    for name, key in _rows(found).items():
        low, high = map(_number, found.intervals[key])
        yield f"{name:32}{_number(found.estimates[key]):>10}   {low} to {high}"
    if found.binary and len(found.aic) > 2:
        yield "\nAIC above the best"
        yield from (f"{aic:10.1f}   {name}" for name, aic in found.aic.items())


def _rows(found: "PilotFit") -> dict[str, str]:
    """Each estimate's title and key. A correlation that several classes take is shown once."""
    days = " (days)" * (found.survey.time_kind != "number")
    units = {
        "space.range": " (m)" * bool(found.pilot.frame.crs),
        "time.range": days,
        "period": days,
    }
    borrowed = {
        sample_key(index)
        for index, model in enumerate(found.correlations)
        if found.correlations.count(model) > 1
    }
    rows = {}
    for key in found.estimates:
        owner, _, name = key.partition(".")
        title = f"shared {name}" if owner in borrowed and name != "mean" else key
        rows[title + "".join(unit for end, unit in units.items() if key.endswith(end))] = key
    return rows


def _number(value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 1 else f"{value:.3g}"
