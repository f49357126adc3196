"""Expected failures. Each message is one sentence with its remedy; the command line turns the class into a status."""

import errno


class OutriderError(Exception):
    """The work failed. A remedy that is given apart can be shown apart, as `doctor` does."""

    exit_status = 1

    def __init__(self, cause: str = "", *, remedy: str = "") -> None:
        super().__init__(f"{cause}: {remedy}." if remedy else cause)
        self.cause, self.remedy = cause, remedy


class UsageError(OutriderError):
    """Bad input, input past a limit, or a missing prerequisite."""

    exit_status = 2


class GuardError(OutriderError):
    """A guard refused."""

    exit_status = 3


def is_full_disk(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def unwritable(path: object, error: OSError, remedy: str) -> UsageError:
    """A full disk has a remedy of its own."""
    if is_full_disk(error):
        remedy = "free some space on its disk"
    return UsageError(f"{path} can't be written ({error.strerror})", remedy=remedy)
