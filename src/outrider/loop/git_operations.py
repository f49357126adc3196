"""Whether git is in the middle of something on a branch, in any work tree.

A branch that is rebased or bisected is not checked out, so `git worktree list` does not show it. Git notes it in files
of that work tree's own git folder. If the branch were moved meanwhile, `git rebase --abort` would move it back.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from outrider.base import git
from outrider.base.errors import GuardError

# The files that name the branches which an operation will come back to, and that operation's command.
_NAMING_FILES = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
# What shows an operation on the branch that is checked out. Git may keep the refs in a table, and not as files.
_MARKER_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_MARKER_FILES = {
    "MERGE_HEAD": "merge",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "BISECT_START": "bisect",
}


def require_not_set_aside(git_folder: Path, checkout: Path, branch: str) -> None:
    """Refuses while a rebase or a bisection will come back to the branch."""
    for own_folder in _own_folders(git_folder):
        for name, command in _NAMING_FILES.items():
            if {branch, f"refs/heads/{branch}"}.intersection(_lines(own_folder / name)):
                raise _refusal(branch, command, _work_tree(own_folder, checkout))


def require_at_rest(git_folder: Path, checkout: Path, branch: str) -> None:
    """Refuses also during an operation in a work tree that has the branch checked out."""
    require_not_set_aside(git_folder, checkout, branch)
    for own_folder in _own_folders(git_folder):
        if _ask(own_folder, "symbolic-ref", "--quiet", "HEAD") != f"refs/heads/{branch}":
            continue
        if command := under_way(own_folder):
            raise _refusal(branch, command, _work_tree(own_folder, checkout))


def under_way(own_folder: Path) -> str:
    """The git command that waits to be continued in the work tree that has this git folder; "" if there is none."""
    for name, command in _MARKER_FILES.items():
        if (own_folder / name).exists():
            return command
    for name, command in _MARKER_REFS.items():
        if _ask(own_folder, "rev-parse", "--verify", "--quiet", name):
            return command
    if steps := _lines(own_folder / "sequencer/todo"):  # between two commits of a series
        return "revert" if steps[0].startswith("revert ") else "cherry-pick"
    return ""


def _refusal(branch: str, command: str, work_tree: Path) -> GuardError:
    way_out = "git bisect reset" if command == "bisect" else f"git {command} --abort"
    return GuardError(
        f"busy: `git {command}` is under way on {branch} in {work_tree}: finish it there, or end it with `{way_out}`."
    )


def _own_folders(git_folder: Path) -> Iterator[Path]:
    yield git_folder
    yield from git_folder.glob("worktrees/*")


def _work_tree(own_folder: Path, checkout: Path) -> Path:
    recorded = _lines(own_folder / "gitdir")
    return (own_folder / recorded[0]).parent if recorded else checkout


def _ask(own_folder: Path, *arguments: str) -> str:
    try:
        return os.fsdecode(git.Command(own_folder, "--git-dir=.", *arguments).output()).strip()
    except git.GitError:  # there is no such ref, or these are the remains of a work tree
        return ""


def _lines(path: Path) -> list[str]:
    try:
        return [os.fsdecode(line) for line in path.read_bytes().splitlines()]
    except (FileNotFoundError, NotADirectoryError):
        return []
