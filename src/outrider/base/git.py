"""The only module that runs git."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from outrider.base.errors import OutriderError, UsageError
from outrider.base.text import decode

if TYPE_CHECKING:
    import subprocess

# A repository's own config must not make us run its commands or reach the network.
_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "log.showSignature": "false",
}
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# How the user's git is configured, who they are, and how it reaches a server. Git's other variables would point it at
# another repository, as inside a hook, or change what it prints.
_USERS_PREFIXES = (
    "GIT_CONFIG_", "GIT_ATTR_NOSYSTEM", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_AUTHOR_", "GIT_COMMITTER_",
    "GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_ASKPASS", "GIT_LFS_",
)  # fmt: skip
_LOGIN_SUFFIXES = ("_USER", "_USERNAME", "_PASS", "_PASSWORD", "_TOKEN")  # a credential helper may read these


class GitError(OutriderError):
    """Git ended with an error."""


class Command:
    """A git process that starts at once, so that the caller can do other work before it needs the output."""

    def __init__(
        self,
        folder: Path,
        *arguments: str,
        stdin: bytes | None = b"",  # None leaves it ours, so that a signing program can ask at the terminal
        settings: Mapping[str, str] = {},
        variables: Mapping[str, str] = {},
        shielded: bool = False,  # from Ctrl-C, so that a write ends whole; it then has no terminal to ask at
    ) -> None:
        import threading  # a query leaves git to its scanner, and is spared this

        self._process = start(folder, arguments, settings, variables, shielded, has_input=stdin is not None)
        # A thread takes the output as it comes, or git would stall at a full pipe.
        self._printed = (b"", b"")
        self._reader = threading.Thread(target=self._read, args=(stdin,), daemon=True)
        self._reader.start()

    def _read(self, stdin: bytes | None) -> None:
        self._printed = self._process.communicate(stdin)

    def output(
        self, allow_status: int = 0, seconds: float | None = None, should_stop: Callable[[], bool] | None = None
    ) -> bytes:
        """Only a shielded command may have a deadline, and only one with a deadline can be stopped."""
        began = time.monotonic()
        self._reader.join(None if seconds is None else 0)
        while self._reader.is_alive():
            if (is_late := time.monotonic() - began > (seconds or 0)) or (should_stop and should_stop()):
                import signal

                os.killpg(self._process.pid, signal.SIGKILL)
                raise GitError(f"git had not finished after {seconds:g} s" if is_late else "it was stopped")
            self._reader.join(0.1)
        output, errors = self._printed
        if self._process.returncode not in (0, allow_status):
            raise GitError(f"git failed: {' '.join(decode(errors).split()).removeprefix('fatal: ')}")
        return output

    def records(self) -> list[bytes]:
        """The output of a command that was given `-z`."""
        return self.output().split(b"\0")[:-1]


def start(
    folder: Path,
    arguments: Sequence[str],
    settings: Mapping[str, str],
    variables: Mapping[str, str],
    shielded: bool,
    has_input: bool = True,
    has_errors: bool = True,
) -> "subprocess.Popen[bytes]":
    import subprocess

    environment = {name: value for name, value in os.environ.items() if _is_passed_on(name)}
    environment |= {"GIT_ALLOW_PROTOCOL": "", **variables, **_VARIABLES}
    options = []  # unlike GIT_CONFIG_COUNT, these outrank every variable of the user's
    for number, (key, value) in enumerate({**_SETTINGS, **settings}.items()):
        environment[f"GIT_SETTING_{number}"] = value
        options.append(f"--config-env={key}=GIT_SETTING_{number}")
    try:
        return subprocess.Popen(
            ["git", "-C", folder, *options, *arguments],
            stdin=subprocess.PIPE if has_input else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if has_errors else subprocess.DEVNULL,
            env=environment,
            start_new_session=shielded,
            restore_signals=False,  # past a limit on file size it then fails, and is not killed with its locks held
        )
    except FileNotFoundError:
        raise UsageError("git was not found: install it and put it on PATH.") from None


def _is_passed_on(variable: str) -> bool:
    return not variable.startswith("GIT_") or variable.startswith(_USERS_PREFIXES) or variable.endswith(_LOGIN_SUFFIXES)


def filters_off(root: Path) -> dict[str, str]:
    """Settings for a command that reads the work tree's files, which git would pass through configured programs."""
    return dict.fromkeys(keys_like(root, r"^filter\."), "")


def users_hooks_path(root: Path) -> str:
    """The value of `core.hooksPath` that Outrider's own overrides; "" if there is none."""
    *users, _ = Command(root, "config", "-z", "--type=path", "--get-all", "core.hooksPath").records()
    return os.fsdecode(users[-1]) if users else ""


def identity(root: Path) -> tuple[str, str] | None:
    """The name and address that the user has set, and that git need not guess."""
    asked = Command(root, "var", "GIT_COMMITTER_IDENT", settings={"user.useConfigOnly": "true"})
    name, _, rest = decode(asked.output(allow_status=128)).partition(" <")
    return (name, rest.partition(">")[0]) if rest else None


def keys_like(root: Path, pattern: str) -> list[str]:
    keys = Command(root, "config", "-z", "--name-only", "--get-regexp", pattern).output(allow_status=1)
    return os.fsdecode(keys).split("\0")[:-1]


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
        # A clone can bring a folder that looks like git's own data, with a config and an index of its author's.
        output = Command(folder, "rev-parse", *asked, settings={"safe.bareRepository": "explicit"}).output(1)
    except GitError as error:
        if "not a git repository (or any" in str(error):
            return WorkTree(folder.resolve(), None, None)
        if "must be run in a work tree" in str(error) or "safe.bareRepository" in str(error):
            raise UsageError(f"{folder.resolve()} holds git's own data: run this in a checkout.") from None
        raise UsageError(str(error)) from None
    root, git_folder, head, *_ = os.fsdecode(output).split("\n")
    return WorkTree(Path(root), Path(git_folder), head or None)
