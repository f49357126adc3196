"""Expected failures. Each message is one sentence with its remedy; the command line turns the class into a status."""


class OutriderError(Exception):
    """The work failed."""

    exit_status = 1


class UsageError(OutriderError):
    """Bad input, input past a limit, or a missing prerequisite."""

    exit_status = 2


class GuardError(OutriderError):
    """A guard refused."""

    exit_status = 3
