"""`designopt fit`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import designopt
from designopt.cli.output import Json, Overwrite, print_json, print_text, stderr_console
from designopt.model.errors import require

if TYPE_CHECKING:
    from designopt.files.pilot.reading import PilotFit


def fit(
    pilot: Annotated[Path, Argument(help="A CSV or xlsx table, one row a measured value.")],
    value: Annotated[str, Option(metavar="COLUMN", help="The measured value.")],
    label: Annotated[
        str, Option(metavar="COLUMN=V1[,V2]", help="The rows of class 1; the rest are class 2.")
    ],
    log: Annotated[bool, Option("--log", help="Fit the value's natural logarithm.")] = False,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Each row's date, or time as a number.")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME", help="exponential, gaussian, spherical or matern. Default: the best."
        ),
    ] = None,
    shared: Annotated[
        bool, Option("--shared", help="Fit one correlation model to both classes.")
    ] = False,
    anisotropy: Annotated[
        bool, Option("--anisotropy", help="Let the range depend on direction.")
    ] = False,
    method: Annotated[str, Option(metavar="ml|reml", help="The likelihood to maximise.")] = "ml",
    crs: Annotated[str | None, Option("--crs", help='Such as EPSG:4326, or "planar".')] = None,
    x: Annotated[str | None, Option(metavar="COLUMN", help="Default: x, easting or lon.")] = None,
    y: Annotated[str | None, Option(metavar="COLUMN", help="Default: y, northing or lat.")] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="PROBLEM.toml", help="Default: problem.toml in a new folder under outputs/."
        ),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a pilot survey, and write a problem file from it."""
    from designopt.files.pilot.writing import sites_path
    from designopt.files.writing import check_target, output_folder

    def targets(path: Path) -> dict[str, Path]:
        picture = path.with_name(f"{path.stem}-variograms.png")
        return {"problem": path, "sites": sites_path(path), "variograms": picture}

    if out is not None:
        require(out.suffix.lower() == ".toml", f"--out must name a .toml file, not {out}")
        for target in targets(out).values():
            require(target.resolve() != pilot.resolve(), f"--out would replace the pilot, {pilot}")
            check_target(target, overwrite)
    found = designopt.fit_pilot(
        pilot,
        value,
        label,
        log=log,
        time=time,
        model=model,
        shared=shared,
        method=method,
        anisotropy=anisotropy,
        crs=crs,
        x=x,
        y=y,
    )
    files = targets(out or output_folder(None, []) / "problem.toml")
    designopt.write_problem(found, files["problem"], overwrite)
    designopt.save_variograms(found, files["variograms"])
    if as_json:
        print_json(found.as_dict() | {"files": {key: str(path) for key, path in files.items()}})
    else:
        print_text(_summary(found, shared))
    for note in found.notes:
        stderr_console().print(f"Note: {note}", soft_wrap=True)
    if not as_json:
        print_text(f"\nWrote {', '.join(map(str, files.values()))}.")
        print_text(f"Set the lines marked EDIT, then run: designopt search {files['problem']}")


def _summary(found: "PilotFit", shared: bool) -> str:
    survey = found.survey
    lines = [f"Fitted {survey.value} by {found.method.upper()}: {found.model}"]
    for index, part in enumerate(found.pilot.classes):
        lines.append(
            f"  T{index + 1}, {survey.class_name(index)}: {len(part):,} values at "
            f"{len(part.points):,} sites"
        )
    units = {
        "space.range": " (m)" * bool(found.pilot.frame.crs),
        "time.range": " (days)" * (survey.time_kind != "number"),
    }
    lines.append(f"\n{'':24}{'estimate':>10}   95% interval")
    for key, estimate in found.estimates.items():
        name = key + units.get(key[3:], "")
        if shared and "." in key and not key.endswith("mean"):
            if key.startswith("T2"):
                continue
            name = name[3:]
        low, high = map(_number, found.intervals[key])
        lines.append(f"{name:24}{_number(estimate):>10}   {low} to {high}")
    if len(found.aic) > 1:
        best = min(found.aic.values())
        lines.append("\nAIC above the best (an anisotropic model is used only with --anisotropy)")
        for name, aic in found.aic.items():
            lines.append(f"{aic - best:10.1f}   {name}{' (used)' * (name == found.model)}")
    return "\n".join(lines)


def _number(value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 1 else f"{value:.3g}"
