"""Cloning a repository and keeping the clone fresh. It runs nothing of the repository's, and stores no login."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from outrider.base import git
from outrider.base.branches import REMOTE
from outrider.base.errors import GuardError, OutriderError
from outrider.base.remotes import trouble_with
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.fleet.listing import Source
from outrider.loop.git_operations import require_at_rest, under_way
from outrider.workbench.objects import Objects

_THEIRS = f"refs/remotes/{REMOTE}/"


class Unfetched(OutriderError):
    """The remote did not give it."""


def bring(source: Source, folder: Path, seconds: float, should_stop: Callable[[], bool], anew: bool = False) -> None:
    """Clones it with no file checked out, or fetches what is new. An old clone goes only once a new one is there."""

    def run(place: Path, verb: str, *arguments: str) -> None:
        words = (verb, "--quiet", *arguments)
        if problem := trouble_with(place, *words, login=source.login, seconds=seconds, should_stop=should_stop):
            raise Unfetched(f"It can't be {verb.rstrip('e')}ed ({problem.removeprefix('git failed: ')}).")

    if is_cloned(folder) and not anew:
        run(folder, "fetch", "--prune", "--force", "--no-recurse-submodules", REMOTE)
        return
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(partial := folder.with_name(f".{folder.name}"), ignore_errors=True)
    try:
        run(folder.parent, "clone", "--no-checkout", "--origin", REMOTE, "--", source.url, partial.name)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_cloned(folder: Path) -> bool:
    return (folder / ".git").is_dir()


def in_checkout(folder: Path, *arguments: str) -> None:
    settings = git.filters_off(folder) | {"submodule.recurse": "false"}
    git.Command(folder, *arguments, settings=settings, shielded=True).output()


def freshen(source: Source, folder: Path, seconds: float, should_stop: Callable[[], bool], base: str | None) -> None:
    """A coordinator's clone. Its operator's commits, edits and unfinished rebase there stay as they are.

    It is put on `base`, or for "" on the remote's default branch. With None it stays on its branch.
    """
    objects, was_there = Objects(folder / ".git"), is_cloned(folder)
    before = objects.commit_of(_THEIRS + _branch_at(objects, "HEAD")) if was_there else ""
    bring(source, folder, seconds, should_stop)
    if was_there and base == "":  # the remote's default may have changed
        words = ("remote", "set-head", REMOTE, "--auto")
        trouble_with(folder, *words, login=source.login, seconds=seconds, should_stop=should_stop)
    if under_way(folder / ".git"):
        return
    current = _branch_at(objects, "HEAD")
    branch = current if base is None else base or _default_branch(objects)
    if not (tip := objects.commit_of(_THEIRS + branch)):
        if base is None:
            return
        raise OutriderError(f"It has no branch {shorten(base, 100)}." if base else "It has no commit.")
    head, is_checked_out = objects.commit_of(f"refs/heads/{branch}"), (folder / ".git/index").exists()
    if is_checked_out and (current, head) == (branch, tip):
        return
    if any(path.lower().startswith(".outrider/state.db") for path in objects.paths(tip)):
        raise GuardError("It has committed .outrider/state.db, which would stand in for the fleet's own: remove that.")
    if not is_checked_out:
        in_checkout(folder, "checkout", "--quiet", "--force", "--track", "-B", branch, _THEIRS + branch)
        return
    try:
        require_at_rest(folder / ".git", folder, branch)  # also in the operator's other work trees
    except GuardError:
        return
    if current != branch:
        in_checkout(folder, "switch", "--quiet", "--", branch)
    if head and (head == before or objects.has(tip, head)):
        with suppress(git.GitError):  # an edit is in the way
            in_checkout(folder, "reset", "--quiet", "--keep", tip)


def checkout_of(source: Source) -> Repository | None:
    """The user's own, if that is what the list names."""
    return Repository.at(Path(source.url)) if source.is_path and Path(source.url, ".git").exists() else None


def _branch_at(objects: Objects, name: str) -> str:
    ref = objects.word("symbolic-ref", "--quiet", name, allow_status=1)
    return ref.removeprefix("refs/heads/").removeprefix(_THEIRS)


def _default_branch(objects: Objects) -> str:
    """A remote's HEAD may name a branch that it lacks."""
    refs = objects.word("for-each-ref", "--format=%(refname)", _THEIRS).split()
    names = [name for ref in refs if (name := ref.removeprefix(_THEIRS)) != "HEAD"]
    usual = (_branch_at(objects, f"{_THEIRS}HEAD"), "main", "master", "trunk", *names)
    return next((ref for ref in usual if ref in names), "")
