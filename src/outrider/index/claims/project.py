"""What exists in the repository: paths, manifests, and the words of its code."""

import json
import os
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from typing import Any

from outrider.base.limits import load_toml
from outrider.base.text import decode
from outrider.index.files import Reason
from outrider.index.imports.paths import folder_of, folders_above, name_of
from outrider.index.imports.project import as_table, as_text
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.index.syntax import FAMILIES

_COMMENT = re.compile(r"^[ \t]*(?://|/\*|\* |# ).*", re.MULTILINE)
_MOST_GENERATED_BYTES = 20_000_000


class Project:
    def __init__(self, index: Snapshot) -> None:
        self.index = index
        self._left_out = index.left_out()
        files = {*index.files, *(path.rstrip("/") for path in self._left_out)}
        self.folders = {folder for path in files for folder in folders_above(path)}
        self.paths = files | self.folders
        self.code: Callable[[str], str] = cache(lambda path: _COMMENT.sub("", index.source(path)))
        self.holding: Callable[[str], list[str]] = lru_cache(256)(self._holding)
        self.matches: Callable[[str, re.Pattern[str]], bool] = cache(
            lambda path, form: bool(form.search(self.code(path)))
        )
        self.spells: Callable[[str], bool] = cache(self._spells)

    def exists(self, path: str) -> bool:
        """What lies in a submodule or behind a symbolic link is taken to exist."""
        if path in self.paths or os.path.lexists(self.index.root / path):
            return True
        return any(folder in self._left_out or f"{folder}/" in self._left_out for folder in folders_above(path))

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def ending_with(self, tail: str) -> list[str]:
        return [path for path in self.named(name_of(tail)) if f"/{path}".endswith(f"/{tail}")]

    def likely_meant(self, path: str) -> str:
        """The only file of that name, or a neighbour with nearly that name."""
        same = [namesake for namesake in self.named(name_of(path)) if not namesake.startswith(".")]
        if len(same) == 1 and not re.match(r"(?i)readme|index|main", name_of(path)):
            return same[0]
        beside = {name_of(neighbour): neighbour for neighbour in self.paths if folder_of(neighbour) == folder_of(path)}
        return beside.get(nearest(name_of(path), beside, 0.8), "")

    def family(self, path: str) -> str:
        return FAMILIES.get(self.index.files[path].language, "")

    @cached_property
    def sources(self) -> list[str]:
        return [file.path for file in self.index.files.values() if file.role == "source"]

    def _holding(self, word: str) -> list[str]:
        """The files other than documents that may have this word."""
        files = self.index.files
        found = self.index.containing(word) if re.search(r"[a-zA-Z]{2}", word) else files
        return [path for path in found if files[path].role != "docs" and not path.endswith((".md", ".mdx", ".mdc"))]

    def has_word(self, paths: Iterable[str], word: str) -> bool:
        """Whether one of these files has it outside comment lines."""
        pattern = whole_word(word)
        return any(word in self.index.source(path) and pattern.search(self.code(path)) for path in paths)

    def _spells(self, word: str) -> bool:
        return self.has_word(self.holding(word), word) or self.is_generated(word)

    def is_generated(self, word: str) -> bool:
        """Whether generated code, or code that is too large to index, has this word."""
        if word in self._too_large and whole_word(word).search(self._too_large):
            return True
        files = self.index.files
        # The index gives generated code that role, whatever its path says.
        marked = (path for path in self.holding(word) if files[path].role == "vendored" and role(path) != "vendored")
        return self.has_word(filter(language_of, marked), word)

    def manifests(self, name: str) -> dict[str, dict[str, Any]]:
        """The top tables of the manifests with this name, by folder. A broken one is empty."""
        return self._manifests[name]

    @cached_property
    def go_modules(self) -> dict[str, str]:
        """Each module's path, by folder."""
        found = ((path, re.search(r'(?m)^module[ \t]+"?([^\s"]+)', self.read(path))) for path in self.named("go.mod"))
        return {folder_of(path): match[1] for path, match in found if match}

    @cached_property
    def names(self) -> set[str]:
        """What the repository may be called, in lower case."""
        names = [self.index.root.name, *map(name_of, self.go_modules.values())]
        names += [as_text(manifest.get("name")) for manifest in self.manifests("package.json").values()]
        names += [
            as_text(as_table(manifest, "project").get("name")) for manifest in self.manifests("pyproject.toml").values()
        ]
        names += [
            as_text(as_table(manifest, "package").get("name")) for manifest in self.manifests("Cargo.toml").values()
        ]
        return {name.lower() for name in names if name}

    def read(self, path: str) -> str:
        return self.index.source(path) if path in self.index.files else ""

    @cached_property
    def _manifests(self) -> dict[str, dict[str, dict[str, Any]]]:
        return {
            name: {folder_of(path): self._load(path) for path in self.named(name) if "node_modules/" not in path}
            for name in ("package.json", "pyproject.toml", "Cargo.toml")
        }

    def _load(self, path: str) -> dict[str, Any]:
        try:
            return as_table((json.loads if path.endswith(".json") else load_toml)(self.read(path)))
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            by_name.setdefault(name_of(path), []).append(path)
        return by_name

    @cached_property
    def _too_large(self) -> str:
        data = bytearray()
        for path, reason in self._left_out.items():
            if reason == Reason.TOO_LARGE and language_of(path):
                try:
                    with open(self.index.root / path, "rb") as file:
                        data += file.read(max(0, _MOST_GENERATED_BYTES - len(data)))
                except OSError:
                    continue
        return decode(bytes(data))


def whole_word(word: str) -> re.Pattern[str]:
    # The look-behind comes last, so that the search can skip ahead to the literal.
    return re.compile(rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    return next(iter(get_close_matches(name, sorted(set(known) - {name}), n=1, cutoff=cutoff)), "")


def is_under(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
