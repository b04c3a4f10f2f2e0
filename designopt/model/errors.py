"""The one exception that bad input raises."""


class DesignoptError(Exception):
    """Bad input, or no feasible design. The message names the cause and the mend."""


def require(condition: object, message: str) -> None:
    """Raise `DesignoptError` unless the condition holds."""
    if not condition:
        raise DesignoptError(message)
