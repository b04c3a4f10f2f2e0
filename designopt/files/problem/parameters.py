"""Correlations and scenarios from their keys."""

from designopt.files.keys.schema import CorrelationKeys, ProblemKeys, SampleKeys, TimeFactorKeys
from designopt.model.correlation import Correlation, Factor
from designopt.model.errors import DesignoptError, require
from designopt.model.scenario import Scenario


def read_correlation(
    key: str, sample: SampleKeys, change: CorrelationKeys | None = None
) -> Correlation:
    """A sample's correlation, with a scenario's keys in place of its own."""
    if change is not None:
        sample = sample.model_copy(update={k: v for k, v in change if v is not None})
    try:
        time = None if sample.time is None else _factor(sample.time)
        shares = sample.nugget or 0.0, sample.site_effect or 0.0
        correlation = Correlation(_factor(sample.space), time, *shares)
    except DesignoptError as error:
        raise DesignoptError(f"{key}: {error}") from None
    require(
        sample.nugget is not None or not correlation.smooth,
        f"{key}.nugget must be stated with a gaussian model, or a matern one of smoothness above "
        "1.5, as the best design then hangs on it; add a line such as nugget = 0.01 (or 0)",
    )
    return correlation


def read_scenarios(keys: ProblemKeys) -> tuple[Scenario, ...]:
    return tuple(
        Scenario(
            case.delta or keys.delta,
            case.prior or keys.prior,
            (
                read_correlation(f"scenario[{number}].T1", keys.T1, case.T1),
                read_correlation(f"scenario[{number}].T2", keys.T2, case.T2),
            ),
            case.weight,
            case.name,
        )
        for number, case in enumerate(keys.scenario, 1)
    )


def _factor(keys: TimeFactorKeys) -> Factor:
    stated = {key: value for key, value in keys if key not in ("range", "rate") and value}
    return Factor(range=keys.length, **stated)
