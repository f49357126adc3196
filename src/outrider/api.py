"""Outrider's Python interface. All other modules are private.

Importing this is cheap: the records and the code behind each function load on first use.
"""

import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from outrider.base.errors import OutriderError, UsageError

if TYPE_CHECKING:
    from outrider.find.records import Entry, Excerpt, Excluded, ReadingList

__all__ = ["Entry", "Excerpt", "Excluded", "OutriderError", "ReadingList", "UsageError", "find"]


def find(
    query: str = "",
    root: str | os.PathLike[str] = ".",
    *,
    level: str | None = None,
    scope: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    budget: int | None = None,
    code: bool = False,
    flat: bool = False,
    k: int = 10,
    diff: str | None = None,
    research_log: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> "ReadingList":
    """What to read for `query`, in the repository that holds `root`. The options are those of `outrider find`.

    With nothing found, `files` is empty and `notes` says why. Bad input raises `UsageError`. Nothing is printed:
    while files are indexed, `progress` is called with the number done and the number to do.
    """
    from outrider.find.request import Request
    from outrider.index.scan import Scan

    scopes, exclusions = ((globs,) if isinstance(globs, str) else tuple(globs) for globs in (scope, exclude))
    request = Request(query, Path(root), level, scopes, exclusions, budget, code, flat, k, diff, research_log)
    request.check()
    scan = Scan(request.folder)
    from outrider.find.answer import answer

    return answer(request, scan, progress)


def __getattr__(name: str) -> object:
    if name in __all__:
        return getattr(importlib.import_module("outrider.find.records"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
