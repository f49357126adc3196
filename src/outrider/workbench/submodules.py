"""Filling a worktree's submodules from the user's own clones of them. Nothing is fetched."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from outrider.base import git
from outrider.workbench.objects import SUBMODULE_MODE, Objects


def fill_submodules(objects: Objects, tree: str, checkout: Path, worktree: Path) -> Iterator[Path]:
    """With their files alone, which no change can alter. Gives the folders of the checkout that lack theirs."""
    if not objects.read(tree, ".gitmodules"):
        return
    for entry in os.fsdecode(objects.git("ls-tree", "-r", "-z", tree)).split("\0")[:-1]:
        facts, _, path = entry.partition("\t")
        mode, _, commit = facts.split()
        if mode != SUBMODULE_MODE:
            continue
        source, target = checkout / path, worktree / path
        git_folder = git.locate(source).git_folder if (source / ".git").exists() else None
        if not git_folder or target.resolve() != target:
            yield source
            continue
        try:
            if (inner := Objects(git_folder)).commit_of(commit):
                _check_out(git_folder, commit, source, target)
                yield from fill_submodules(inner, commit, source, target)
            else:
                yield source
        finally:
            inner.close()


def _check_out(git_folder: Path, commit: str, source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    switched_off = dict.fromkeys(("core.sparseCheckout", "core.splitIndex", "submodule.recurse"), "false")
    with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
        git.Command(
            target,
            *(f"--git-dir={git_folder}", f"--work-tree={target}", "read-tree", "--reset", "-u", commit),
            settings=git.filters_off(source) | switched_off,
            variables={"GIT_INDEX_FILE": f"{scratch}/index"},
            shielded=True,
        ).output()
