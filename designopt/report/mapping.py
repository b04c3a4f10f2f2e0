"""What training, classifying and checking a map came to, in words."""

from typing import TYPE_CHECKING

from designopt.model.discriminant.classes import as_rows
from designopt.report.text import aligned, counted, shortened

if TYPE_CHECKING:
    import pandas as pd

    from designopt.assess.classifier import Classifier
    from designopt.files.mapping.classifying import Classified
    from designopt.files.mapping.joining import Joined
    from designopt.mapping.accuracy import Accuracy, Estimate

_NAME = 24  # letters of a name in a table
_MOST_FEATURES = 8  # whose means are shown
_NO_ERROR = "An error of 0 says only that the checked sites agreed; --json has safer intervals."


def training_summary(model: "Classifier", joined: "Joined") -> str:
    features = [f"log {name}" if name in model.log else name for name in model.features]
    rows = [
        ["class", "n", "prior", *(shortened(name, _NAME) for name in features[:_MOST_FEATURES])]
    ]
    classes = zip(model.names, joined.counts, model.priors, as_rows(model.means), strict=True)
    for name, count, prior, means in classes:
        figures = (f"{mean:.5g}" for mean in means[:_MOST_FEATURES])
        rows.append([shortened(name, _NAME), f"{count:,}", f"{prior:.3g}", *figures])
    old = sum(visit.status == "existing" for visit in joined.visits)
    heading = f"Trained on {counted(len(joined.visits), 'observation')}"
    heading += f", {old:,} of them existing" if old else ""
    return "\n".join([f"{heading}. The classes' means:", *aligned(rows), *joined.notes])


def classified_summary(done: "Classified") -> str:
    total = sum(done.counts.values())
    rows = [
        [shortened(name, _NAME), f"{count:,}", f"{count / total:.1%}"]
        for name, count in done.counts.items()
    ]
    lines = [f"Classified {counted(total, 'case')}:", *aligned(rows)]
    if done.unclassified:
        lines.append(f"Left blank for lack of values: {done.unclassified:,}.")
    return "\n".join([*lines, f"Wrote {', '.join(map(str, done.files))}."])


def holdout_summary(table: "pd.DataFrame") -> str:
    rows = [["stratum", "drawn", "of"]]
    for name, sizes in table.groupby("stratum", sort=False)["stratum_size"]:
        rows.append([shortened(name, 2 * _NAME), f"{len(sizes):,}", f"{sizes.iloc[0]:,}"])
    advice = "Record each site's true class in a column truth, and swap no site for another."
    return "\n".join([f"Drew {counted(len(table), 'site')}:", *aligned(rows), advice])


def accuracy_summary(accuracy: "Accuracy") -> str:
    overall, hectares = accuracy.overall, accuracy.hectares
    assert overall.interval
    names = [shortened(name, _NAME) for name in accuracy.names]
    rows = [["class", "user's %", "producer's %", "area %", *["hectares"] * bool(hectares)]]
    for name, figures in zip(names, accuracy.classes.values(), strict=True):
        area = [_with_error(figures["share"], hectares)] if hectares else []
        rows.append([name, *map(_with_error, figures.values()), *area])
    estimates = [own for figures in accuracy.classes.values() for own in figures.values()]
    confusion = [
        [name, *(f"{count:,}" for count in counts)]
        for name, counts in zip(names, accuracy.counts, strict=True)
    ]
    return "\n".join(
        [
            f"Overall accuracy {overall.value:.1%} (standard error {overall.se:.1%}; 95% interval "
            f"{overall.interval[0]:.1%} to {overall.interval[1]:.1%}), "
            f"from {counted(len(accuracy.truth), 'site')}.",
            "",
            "By class, weighted by area, with standard errors:",
            *aligned(rows),
            *[_NO_ERROR] * any(own.se == 0 for own in estimates),
            "",
            "Sites by mapped class (rows) and true class (columns):",
            *aligned([["", *(shortened(name, 10) for name in names)], *confusion]),
        ]
    )


def _with_error(estimate: "Estimate", scale: float = 100) -> str:
    if estimate.value is None or estimate.se is None:
        return "none"
    digits = 1 if scale >= 100 else 3
    return f"{scale * estimate.value:,.{digits}f} ± {scale * estimate.se:,.{digits}f}"
