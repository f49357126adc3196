"""The work tree's files as the filters see them: read from disk, and never outside the repository."""

import os
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

from outrider.base.cleaning import Cleaner
from outrider.base.text import as_utf8, decode
from outrider.index.facts import Definition
from outrider.index.files import LARGEST_FILE, is_secret
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.scan import Scan

_MOST_BYTES_READ = 64 * 1024 * 1024
_FILES_KEPT = 32
_WIDEST_LINE = 240
# Reports and prompts there quote earlier claims, which would then prove themselves.
_NOT_THE_PROJECT = frozenset({".git", ".outrider", ".gran-maestro"})
ROUND_SPEC = re.compile(r"docs/specs/\d{4}-\d\d-\d\d-explore-[^/]+-round-\d+-design\.md")


class Outside(Exception):
    """The path leaves the repository."""


class Files:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.cleaner = Cleaner(self.root)
        self.lines: Callable[[str], list[str]] = lru_cache(_FILES_KEPT)(self._lines)
        self.definitions: Callable[[str], tuple[Definition, ...]] = lru_cache(_FILES_KEPT)(self._parse)

    @cached_property
    def paths(self) -> list[str]:
        """All regular files that git does not ignore."""
        listed = (
            path for path in Scan(self.root, enters_submodules=False).listing().stamps if not ROUND_SPEC.fullmatch(path)
        )
        return sorted(path for path in listed if path.split("/")[0] not in _NOT_THE_PROJECT)

    def resolve(self, written: str) -> str:
        """The path from the root, through any links. It need not exist."""
        try:
            place = Path(os.path.realpath(self.root / written))
        except ValueError:
            raise Outside from None
        if written.startswith("~/") or not place.is_relative_to(self.root):
            raise Outside
        return place.relative_to(self.root).as_posix()

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self.root / path) and path.split("/")[0].lower() not in _NOT_THE_PROJECT

    def data(self, path: str) -> bytes:
        try:
            with (self.root / path).open("rb") as file:
                return as_utf8(file.read(_MOST_BYTES_READ)).replace(b"\r\n", b"\n")
        except OSError:
            return b""

    def excerpt(self, path: str, first: int, last: int) -> list[str]:
        """These lines, fit to be shown; none from a file that is binary or may hold secrets."""
        lines = self.lines(path)
        text = "\n".join(lines[first - 1 : last])
        if "\0" in text or is_secret(path, "\n".join(lines).encode()):
            return []
        return [line[:_WIDEST_LINE] for line in self.cleaner.text(text).split("\n")]

    def around(self, path: str, line: int) -> Definition | None:
        """The innermost definition that holds the line."""
        return next(
            (
                definition
                for definition in reversed(self.definitions(path))
                if definition.start <= line <= definition.end
            ),
            None,
        )

    def _lines(self, path: str) -> list[str]:
        return decode(self.data(path)).removesuffix("\n").split("\n")

    def _parse(self, path: str) -> tuple[Definition, ...]:
        source = "\n".join(self.lines(path)).encode()
        language = language_of(path, source[:200]) if len(source) <= LARGEST_FILE else ""
        return parse(source, language).outline.definitions if language and not path.endswith(".ipynb") else ()
