"""The only module that runs git."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from outrider.base.errors import OutriderError, UsageError
from outrider.base.text import decode

# A repository's own config must not make us run its commands or reach the network.
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "protocol.allow=never", "log.showSignature=false")


class GitError(OutriderError):
    """Git ended with an error."""


class Command:
    """A git process that starts at once, so that the caller can do other work before it needs the output."""

    def __init__(self, folder: Path, *arguments: str, stdin: bytes = b"") -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        self._stdin = stdin
        try:
            self._process = subprocess.Popen(
                ["git", "-C", folder, *settings, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
            )
        except FileNotFoundError:
            raise UsageError("git was not found: install it and put it on PATH.") from None

    def output(self, allow_status: int = 0) -> bytes:
        output, errors = self._process.communicate(self._stdin)
        if self._process.returncode not in (0, allow_status):
            raise GitError(f"git failed: {' '.join(decode(errors).split()).removeprefix('fatal: ')}")
        return output

    def records(self) -> list[bytes]:
        """The output of a command that was given `-z`."""
        return self.output().split(b"\0")[:-1]


class WorkTree(NamedTuple):
    root: Path
    git_folder: Path | None  # the one that all of a repository's work trees share; None outside git
    head: str | None  # None outside git and before the first commit


def locate(folder: Path) -> WorkTree:
    """The work tree that holds `folder`. Outside git, that is the folder itself."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder: name one that exists.")
    asked = ("--path-format=absolute", "--show-toplevel", "--git-common-dir", "--verify", "--quiet", "HEAD")
    try:
        output = Command(folder, "rev-parse", *asked).output(allow_status=1)
    except GitError as error:
        if "not a git repository (or any" in str(error):
            return WorkTree(folder.resolve(), None, None)
        if "must be run in a work tree" in str(error):
            raise UsageError(f"{folder.resolve()} holds git's own data: run this in a checkout.") from None
        raise UsageError(str(error)) from None
    root, git_folder, head, *_ = os.fsdecode(output).split("\n")
    return WorkTree(Path(root), Path(git_folder), head or None)
