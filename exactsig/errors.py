"""The ways in which a request can fail. Each carries the command's exit code."""


class ExactsigError(Exception):
    """A failure whose message is meant for the user."""

    exit_code: int


class InputError(ExactsigError, ValueError):
    """The input is malformed, or asks for something that does not exist."""

    exit_code = 2


class LimitError(InputError):
    """The input is past a stated limit."""


class Undecided(ExactsigError, ArithmeticError):
    """The input is valid, but no answer could be proved."""

    exit_code = 3


class Unsupported(Undecided):
    """The input is valid, but no method here covers it."""
