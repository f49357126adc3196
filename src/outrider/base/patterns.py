"""Compiling only the patterns that are needed. Compiling all would be a fifth of a query's time."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))
