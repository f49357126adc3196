"""A manifest's text. TOML and JSON parsers give no positions, so what they found is looked up here."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any
from urllib.parse import urlsplit

from outrider.index.locations import Location

_LONGEST_CODE = 400
_PUBLIC_HOSTS = frozenset(
    {"pypi.org", "pypi.python.org", "download.pytorch.org", "registry.npmjs.org", "registry.yarnpkg.com"}
    | {"registry.npmmirror.com", "pypi.tuna.tsinghua.edu.cn", "mirrors.aliyun.com"}
    | {"upload.pypi.org", "test.pypi.org", "index.crates.io", "rsproxy.cn", "mirrors.ustc.edu.cn"}
    | {"proxy.golang.org", "goproxy.cn", "goproxy.io"}
)


class ManifestText:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._cursor = 0

    def at(self, start: int, end: int = 0) -> Location:
        code = "\n".join(self.lines[start - 1 : end or start])
        return Location(self.path, start, end or start, code=code if len(code) <= _LONGEST_CODE else "")

    def find(self, needle: str, after: str = "") -> Location:
        """The first line, from where `after` stands, that has the needle as a whole string or key outside a comment."""
        pattern = re.compile(rf"""(?<![\w./@-]){re.escape(needle)}(?:["']|[ \t]*[=\]]|\.\w+ *=|$)""", re.M)
        for start in (max(0, self.text.find(after)), 0):
            for found in pattern.finditer(self.text, start):
                if not self.lines[(line := self._line(found.start())) - 1].lstrip().startswith("#"):
                    return self.at(line)
        return Location(self.path, 1, 1)

    def onward(self, first: str, last: str) -> Location:
        """The lines from the next `first` to the `last` after it. For a lock file's entries, taken in order."""
        if (start := self.text.find(first, self._cursor)) < 0:
            return Location(self.path, 1, 1)
        self._cursor = start + len(first)
        end = self.text.find(last, start, start + 2 * _LONGEST_CODE)
        return self.at(self._line(start), self._line(max(start, end)))

    def is_explained(self, place: Location) -> bool:
        """Whether a comment stands on the line, or one that names the package just above it."""
        if re.search(r"\s#(?! via\b)", place.code):
            return True
        above = self.lines[place.start - 2].strip().lower() if place.start > 1 else ""
        name = re.search(r"[a-z][\w.-]*", place.code.lower())
        reasons = r"\b(pin|cap|keep|hold|until|break|broke|compat|support|later|newer|last|because|issues)"
        is_comment = above.startswith("#") and not above.startswith(("# via", "#   "))
        return is_comment and bool((name and name[0] in above) or re.search(reasons, above))

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)


def tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def is_public(url: object) -> bool:
    try:
        return urlsplit(string(url)).hostname in _PUBLIC_HOSTS
    except ValueError:
        return False
