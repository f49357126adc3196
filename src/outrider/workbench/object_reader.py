"""One `git cat-file` that stays open, since a change asks for hundreds of objects and refs."""

import os
import subprocess
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base import git


class GitObject(NamedTuple):
    id: str
    type: str
    content: bytes


class ObjectReader:
    """It sees new refs and objects at once, but may go on seeing a pruned object until it is refreshed."""

    def __init__(self, git_folder: Path) -> None:
        self._git_folder = git_folder
        self._lock = threading.Lock()
        self._running: list[subprocess.Popen[bytes]] = []  # one at most
        self._started_with = 0
        weakref.finalize(self, _end, self._running)

    def read(self, name: str) -> GitObject | None:
        """`name` is any that git understands, such as `main^{tree}` or `HEAD:README.md`."""
        if "\n" in name or "\0" in name:
            return None
        with self._lock:
            try:
                return self._ask(name)
            except BaseException:  # half an answer would be taken for the next
                _end(self._running)
                raise

    def close(self) -> None:
        """The next question starts it again."""
        with self._lock:
            _end(self._running)

    def refresh(self) -> None:
        """Closes it if packs were made or removed since it started."""
        if self._packs_stamp() != self._started_with:
            self.close()

    def _packs_stamp(self) -> int:
        with suppress(OSError):
            return (self._git_folder / "objects/pack").stat().st_mtime_ns
        return 0

    def _ask(self, name: str) -> GitObject | None:
        if not self._running:
            self._started_with = self._packs_stamp()
            variables = {"GIT_DIR": str(self._git_folder)}
            arguments = ("cat-file", "--batch")
            self._running.append(git.start(self._git_folder, arguments, {}, variables, shielded=True, has_errors=False))
        (process,) = self._running
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(os.fsencode(f"{name}\n"))
            process.stdin.flush()
        header = process.stdout.readline()
        if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            return None
        if header:
            object_id, object_type, size = header.decode().split()
            if len(content := process.stdout.read(int(size) + 1)) > int(size):
                return GitObject(object_id, object_type, content[:-1])
        raise git.GitError(f"git could not read {name} in {self._git_folder}: `git fsck` may say why.")


def _end(running: list[subprocess.Popen[bytes]]) -> None:
    while running:
        with suppress(BrokenPipeError), running.pop() as process:
            process.kill()
