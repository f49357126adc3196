"""What came of a module's own check."""

from typing import Literal

from msgspec import Struct

Status = Literal["pass", "fail", "timeout", "skipped-no-command", "skipped-repo-class", "dependency-missing"]


class Checked(Struct, frozen=True):
    """A row of a validation sweep."""

    command: str | None
    cwd: str
    duration: float
    status: Status
    first_diagnostic_lines: tuple[str, ...] = ()
