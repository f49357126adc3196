"""What a caller asks of `find`. Light to import, and checked before any work starts."""

from pathlib import Path
from typing import NamedTuple

from outrider.base.errors import UsageError

LEVELS = ("quick", "medium", "thorough", "very-thorough")
LARGEST_QUERY = 1024 * 1024


class Request(NamedTuple):
    query: str
    folder: Path
    level: str | None = None
    scope: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    budget: int | None = None
    code: bool = False
    flat: bool = False
    k: int = 10
    diff: str | None = None
    research_log: bool = True
    as_json: bool = False  # the form that the budget is measured on
    ask: bool = False

    def check(self) -> None:
        if self.level not in (None, *LEVELS):
            raise UsageError(f"{self.level!r} is not a level: choose from {', '.join(LEVELS)}.")
        if self.k < 1 or (self.budget is not None and self.budget < 1):
            raise UsageError(f"{'k' if self.k < 1 else 'The budget'} must be at least 1.")
        if not all(glob.strip() for glob in (*self.scope, *self.exclude)):
            raise UsageError("A scope or an exclusion is empty: give a path or a glob.")
        if len(self.query.encode(errors="replace")) > LARGEST_QUERY:
            raise UsageError("The query is over the limit of 1 MB: paste only the part that matters.")
        if "\0" in self.query:
            raise UsageError("The query holds NUL bytes, so it is binary or UTF-16: save it as UTF-8.")
        has_query = bool(self.query.lstrip("\ufeff").strip())
        if self.diff is None and not has_query:
            raise UsageError("The query is empty: give a question, a name or a bug report.")
        if self.diff is not None and has_query:
            raise UsageError("--diff takes the place of a query: give one or the other.")
        if self.diff is not None and self.ask:
            raise UsageError("--ask needs a query: leave out --diff.")
