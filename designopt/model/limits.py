"""The largest problems that are accepted. Larger ones are refused before any allocation."""

from designopt.model.errors import require

MAX_SITES = 16_000_000
MAX_TIMES = 100_000
MAX_OBSERVATIONS = 50_000
MAX_SCENARIOS = 50
MAX_CLASSES = 50
MAX_FEATURES = 100
MAX_TERMS = 8  # of a correlation, beside its main term and its two effects

MAX_EFFECTIVE_SIZE = 1e12  # what a census of the cases is worth

# Past this trace of the inverse correlation matrix, rounding starts to pass for information.
MAX_TRACE = 1e8


def check_limit(count: float, limit: int, what: str, mend: str) -> None:
    require(count <= limit, f"{count:,.0f} {what} is past the limit of {limit:,}; {mend}")
