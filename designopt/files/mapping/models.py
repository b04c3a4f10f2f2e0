"""Model files: a trained classifier as JSON."""

import json
from pathlib import Path
from typing import Any

from designopt.assess.classifier import Classifier
from designopt.files.tables.text import reading
from designopt.files.writing import check_target, whole_file
from designopt.model.discriminant.classes import as_rows
from designopt.model.errors import DesignoptError, require

FORMAT, VERSION = "designopt model", 1


def model_figures(model: Classifier) -> dict[str, Any]:
    return {
        "classes": list(model.names),
        "features": list(model.features),
        "log": list(model.log),
        "priors": list(model.priors),
        "means": [list(row) for row in as_rows(model.means)],
        "centres": [list(row) for row in model.centres],
        "covariance": [list(row) for row in model.covariance],
    }


def write_model(model: Classifier, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a classifier, which `read_model` gives back to the last digit."""
    check_target(path, overwrite)
    content = {"format": FORMAT, "format_version": VERSION} | model_figures(model)
    with whole_file(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_model(path: str | Path) -> Classifier:
    """Read what `write_model` or `designopt train` wrote."""
    path, mend = Path(path), "make one with designopt train"
    try:
        with reading(path):
            content = json.loads(path.read_bytes())
    except DesignoptError:
        raise
    except ValueError as error:
        raise DesignoptError(f"{path} is not a model file ({error}); {mend}") from None
    require(
        isinstance(content, dict) and content.get("format") == FORMAT,
        f"{path} is not a model file; {mend}",
    )
    require(
        content.get("format_version") == VERSION,
        f"{path} has format version {content.get('format_version')!r}, but this designopt reads "
        f"version {VERSION}; upgrade designopt",
    )
    try:
        numbers = content["means"], content["covariance"], content["priors"]
        names, features, log = (tuple(map(str, content[k])) for k in ("classes", "features", "log"))
        return Classifier(*numbers, names, features, log, content["centres"])
    except KeyError as error:
        raise DesignoptError(f"{path} lacks the key {error}; {mend}") from None
    except (DesignoptError, TypeError, ValueError) as error:
        raise DesignoptError(f"{path} is damaged ({error}); {mend}") from None
