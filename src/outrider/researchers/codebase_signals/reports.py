"""Finding the reports that other tools left in the work tree, and the files that those speak of."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from outrider.base import git
from outrider.discover.inquiry import Code, Inquiry, is_own
from outrider.index.roles import role_of
from outrider.researchers.codebase_signals.sites import prefixes_above

_USUAL_FOLDERS = (
    "", "coverage/", ".coverage/", "reports/", "reports/coverage/", ".reports/", "build/", "build/reports/",
    "build/coverage/", "target/", "target/coverage/", "target/llvm-cov/", "out/", "artifacts/", "test-results/",
    "results/", "sarif/", "sarif-results/", ".sarif/",
)  # fmt: skip
_MANIFESTS = ("/package.json", "/pyproject.toml", "/go.mod", "/Cargo.toml")
_LARGEST = 64 << 20
_SAME_CHECKOUT_SECONDS = 60  # a clone or a copy writes its files in no particular order


class Report:
    def __init__(self, code: Code, path: str, data: bytes) -> None:
        self._code, self.path, self.data = code, path, data.removeprefix(b"\xef\xbb\xbf")

    def resolve(self, name: str) -> str | None:
        """The indexed file that it calls `name`, which may be a path on another machine or a Go import path."""
        files, name = self._code.index.files, posixpath.normpath(name.replace("\\", "/"))
        name = name.removeprefix(f"{self._code.index.root}/")
        folders = prefixes_above(self.path)
        if found := next((path for folder in folders if (path := posixpath.normpath(folder + name)) in files), None):
            return found
        steps = name.split("/")
        if not steps[0] or re.search(r"[.:]", steps[0]):
            if role_of(name.lstrip("/"), "") == "vendored":
                return None
            endings = ("/".join(steps[start:]) for start in range(1, len(steps)))
            return next((folder + ending for ending in endings for folder in folders if folder + ending in files), None)
        below = [path for path in self._by_name.get(steps[-1], ()) if path.endswith(f"/{name}")]
        return below[0] if len(below) == 1 else None

    def is_older_than(self, path: str) -> bool:
        root = self._code.index.root
        with suppress(OSError):
            if (root / path).stat().st_mtime > (root / self.path).stat().st_mtime + _SAME_CHECKOUT_SECONDS:
                return True
        return path in self._committed_since

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._code.index.files:
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    @cached_property
    def _committed_since(self) -> set[str]:
        """In a fresh clone, only history shows that a committed report is old."""
        run, own = partial(git.Command, self._code.index.root), f":(literal){self.path}"
        with suppress(git.GitError):
            if run("ls-files", "--", own).output():
                last = run("rev-list", "-1", "HEAD", "--", own).output().decode().strip()
                if last and run("cat-file", "blob", f"{last}:{self.path}").output() == self.data:
                    return set(map(os.fsdecode, run("diff-tree", "-r", "-z", "--name-only", last, "HEAD").records()))
        return set()


def reports(inquiry: Inquiry, code: Code, usual_name: re.Pattern[str], globs: Sequence[str]) -> Iterator[Report]:
    root = code.index.root
    listed = {*code.index.files, *code.index.left_out()}
    projects = {"", *(path.rpartition("/")[0] + "/" for path in listed if path.endswith(_MANIFESTS))}
    for folder in (project + usual for project in projects for usual in _USUAL_FOLDERS):
        with suppress(OSError):
            listed.update(folder + name for name in os.listdir(root / folder))
    paths = {path for path in listed if usual_name.fullmatch(posixpath.basename(path)) and _is_no_sample(path)}
    for glob in globs:
        paths.update(named := _matching(root, glob))
        if not named:
            inquiry.notes.append(f"No report in the work tree matches {glob}.")
    for path in sorted(paths):
        file = root / path
        with suppress(OSError, RuntimeError):
            if not file.is_file() or not file.resolve().is_relative_to(root.resolve()):
                continue
            if file.stat().st_size > _LARGEST:
                inquiry.notes.append(f"{path} was passed over: it is over {_LARGEST >> 20} MB.")
            else:
                yield Report(code, path, file.read_bytes())


def _is_no_sample(path: str) -> bool:
    as_code = f"{posixpath.dirname(path)}/a.py".lstrip("/").removeprefix("build/")
    return is_own(as_code) and role_of(as_code, "python") == "source"


def _matching(root: Path, glob: str) -> list[str]:
    try:
        return [path.relative_to(root).as_posix() for path in root.glob(glob.removeprefix(f"{root}/"))]
    except (ValueError, NotImplementedError, OSError, IndexError):
        return []
