"""The classes' parameters, their correlations and the scenarios, from their keys."""

from typing import Any

from designopt.files.keys.schema import CorrelationKeys, FactorKeys, ProblemKeys, ScenarioKeys
from designopt.model.correlation import Correlation, Factor, Term
from designopt.model.errors import DesignoptError, require
from designopt.model.scenario import Scenario


def check_classes(keys: ProblemKeys) -> None:
    """Classes are given by `delta` and `prior` or by their own means, and never by a mixture."""
    require(
        keys.delta or any(own.mean for own in keys.samples.values()),
        "delta is missing; add it, or give each sample a mean (`designopt init` writes an example)",
    )
    tables: dict[str, ProblemKeys | ScenarioKeys] = {"": keys}
    tables |= {f"scenario[{number}].": case for number, case in enumerate(keys.scenario, 1)}
    for lead, table in tables.items():
        if keys.delta:
            strays = table.given("covariance")
            for key, own in table.samples.items():
                strays += [f"{key}.{name}" for name in own.given("mean", "prior")]
            mend = "does not go with delta; drop it, or drop delta and give every sample a mean"
        else:
            strays = table.given("delta", "prior")
            mend = "is for two classes with no means; set a mean or a prior in each sample instead"
        if strays:
            raise DesignoptError(f"{lead}{strays[0]} {mend}")


def read_correlations(
    keys: ProblemKeys, case: ScenarioKeys | None = None, lead: str = ""
) -> tuple[Correlation, ...]:
    """Each sample's: its own keys go over the shared ones, and a scenario's over both."""
    tables: list[ProblemKeys | ScenarioKeys] = [keys] if case is None else [keys, case]
    return tuple(
        _correlation(
            lead + key, [part for t in tables for part in (t.correlation, t.samples.get(key))]
        )
        for key in keys.samples
    )


def read_scenarios(keys: ProblemKeys) -> tuple[Scenario, ...]:
    return tuple(
        Scenario(
            case.delta or keys.delta,
            (case.prior or keys.prior or 0.5) if keys.delta else None,
            read_correlations(keys, case, f"scenario[{number}]."),
            case.weight,
            case.name,
            means=_of_each_class("mean", keys, case, number),
            priors=_of_each_class("prior", keys, case, number),
            covariance=case.covariance,  # type: ignore[arg-type]
        )
        for number, case in enumerate(keys.scenario, 1)
    )


def _of_each_class(name: str, keys: ProblemKeys, case: ScenarioKeys, number: int) -> Any:
    """The classes' means or priors in a scenario that changes any of them."""
    changed = {key: getattr(own, name) for key, own in case.samples.items() if own.given(name)}
    if not changed:
        return None
    values = {key: getattr(own, name) for key, own in keys.samples.items()} | changed
    for key, value in values.items():
        require(value, f"scenario[{number}].{key}.{name} is missing; give one for every sample")
    return tuple(values.values())


def _correlation(key: str, parts: list[CorrelationKeys | None]) -> Correlation:
    stated = {
        name: getattr(part, name)
        for part in parts
        if part is not None
        for name in part.given(*CorrelationKeys.model_fields)
    }
    require(
        "space" in stated,
        f'{key}.space is missing; add a line such as space = {{ model = "exponential", '
        "range = 500 }, there or under [correlation] for all samples",
    )
    stated |= {name: _factor(stated.get(name)) for name in ("space", "time")}
    terms = stated.pop("terms", [])
    try:
        correlation = Correlation(
            **stated, terms=tuple(Term(t.share, _factor(t.space), _factor(t.time)) for t in terms)
        )
    except DesignoptError as error:
        raise DesignoptError(f"{key}: {error}") from None
    require(
        "nugget" in stated or not correlation.smooth,
        f"{key}.nugget must be stated with a gaussian model, or a matern one of smoothness above "
        "1.5, as the best design then hangs on it; add a line such as nugget = 0.01 (or 0)",
    )
    return correlation


def _factor(keys: FactorKeys | None) -> Factor | None:
    if keys is None:
        return None
    stated = {key: value for key, value in keys if key not in ("range", "rate", "period") and value}
    return Factor(range=keys.length, **stated)
