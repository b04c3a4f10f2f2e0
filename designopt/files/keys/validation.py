"""Checking a problem's keys, and wording every mistake at once."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from designopt.files.keys.schema import SAMPLE_TABLES, Keys, ProblemKeys
from designopt.files.keys.values import LARGEST
from designopt.model.design import sample_key
from designopt.model.errors import DesignoptError
from designopt.model.limits import MAX_CLASSES
from designopt.model.sample import COUNTS

MOST_SHOWN = 20

_WORDING = {
    "finite_number": "must be a finite number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "int_from_float": "must be a whole number",
    "string_type": "must be text, in quotes",
    "model_type": "must be a table of keys",
    "dict_type": "must be a table, such as {{ column = [1, 2] }}",
    "literal_error": "must be {expected}",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:,g}",
    "too_short": "must list at least {min_length:,}",
    "too_long": "must list at most {max_length:,}",
}


def validate(content: Mapping[str, Any], folder: Path) -> ProblemKeys:
    try:
        return ProblemKeys.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        raise _all_of([_describe(mistake) for mistake in error.errors()]) from None


def _all_of(lines: list[str]) -> DesignoptError:
    if len(lines) == 1:
        return DesignoptError(lines[0])
    return DesignoptError("\n  ".join([f"{len(lines)} things to mend:", *lines[:MOST_SHOWN]]))


def _describe(mistake: Any) -> str:
    path, kind, context = mistake["loc"], mistake["type"], mistake.get("ctx", {})
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    key = "".join(steps).replace(f".{SAMPLE_TABLES}", "").removeprefix(".")
    if kind == "missing":
        return f"{key} is missing; add it (`designopt init` writes an example)"
    if kind == "extra_forbidden":
        return f"{key} is not a key; {_suggest(path)}"
    if kind == "value_error":
        return f"{key}: {context['error']}".removeprefix(": ")
    if LARGEST in (context.get("lt"), -context.get("gt", 0)):
        kind = "finite_number"
    wording = _WORDING[kind].format(**context) if kind in _WORDING else mistake["msg"]
    return f"{key} {wording}, not {mistake['input']!r:.60}"


def _suggest(path: tuple[str | int, ...]) -> str:
    """The key that was likely meant: a near spelling here, or the same one in another table."""
    *tables, name = (step for step in path if isinstance(step, str))
    keys: type[Keys] = ProblemKeys
    for table in tables:
        keys = _inner(_fields(keys).get(table)) or keys
    known = {key.lower(): key for key in _fields(keys)}
    if known.pop(SAMPLE_TABLES.lower(), None):
        known |= {key.lower(): key for key in map(sample_key, range(MAX_CLASSES))}
    homes = {"at the top, above the first [table]": ProblemKeys} | {
        f"under [{table.replace(SAMPLE_TABLES, 'T1')}]": _inner(annotation)
        for table, annotation in _fields(ProblemKeys).items()
    }
    home = next((place for place, its in homes.items() if its and name in _fields(its)), None)
    if name in COUNTS:
        return (
            "it is one sample's count, and belongs under [T1], [T2] and so on. For a total, set "
            "budget at the top: each observation costs 1 unless [cost] says otherwise"
        )
    if guess := get_close_matches(name.lower(), known, 1, 0.8 if home else 0.6):
        return f"did you mean {known[guess[0]]}?"
    return f"it belongs {home}" if home else f"the keys here are {', '.join(_fields(keys))}"


def _fields(keys: type[Keys]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in keys.model_fields.items()}


def _inner(annotation: Any) -> type[Keys] | None:
    """The table of keys inside an annotation such as `list[ShapeKeys] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Keys):
        return annotation
    return next(filter(None, map(_inner, get_args(annotation))), None)
