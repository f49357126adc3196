"""Cloning a repository and keeping the clone fresh. It runs nothing of the repository's, and stores no login."""

import shutil
from collections.abc import Callable
from pathlib import Path

from outrider.base import git
from outrider.base.errors import GuardError, OutriderError
from outrider.base.remotes import trouble_with
from outrider.base.repository import Repository
from outrider.fleet.listing import Source
from outrider.loop.objects import Objects
from outrider.loop.refs import REMOTE

_CONFIG = "config.toml"


class Unfetched(OutriderError):
    """The remote did not give it."""


def bring(source: Source, folder: Path, seconds: float, should_stop: Callable[[], bool]) -> None:
    """Clones it with no file checked out, or fetches what is new."""

    def run(place: Path, verb: str, *arguments: str) -> None:
        words = (verb, "--quiet", *arguments)
        if problem := trouble_with(place, *words, login=source.login, seconds=seconds, should_stop=should_stop):
            raise Unfetched(f"It can't be {verb.rstrip('e')}ed ({problem.removeprefix('git failed: ')}).")

    if is_cloned(folder):
        run(folder, "fetch", "--prune", "--force", "--no-recurse-submodules", REMOTE)
        return
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(partial := folder.with_name(f".{folder.name}"), ignore_errors=True)
    try:
        run(folder.parent, "clone", "--no-checkout", "--origin", REMOTE, "--", source.url, partial.name)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_cloned(folder: Path) -> bool:
    return (folder / ".git").is_dir()


def in_checkout(folder: Path, *arguments: str) -> None:
    settings = git.filters_off(folder) | {"submodule.recurse": "false"}
    git.Command(folder, *arguments, settings=settings, shielded=True).output()


def freshen(source: Source, folder: Path, seconds: float, should_stop: Callable[[], bool]) -> None:
    """A coordinator's clone, which its operator works in too. Their commits and edits there stay as they are."""
    objects = Objects(folder / ".git")
    before = _upstream(objects) if is_cloned(folder) else ""
    bring(source, folder, seconds, should_stop)
    if not objects.commit_of("HEAD") and not (branches := objects.word("for-each-ref", f"refs/remotes/{REMOTE}")):
        raise OutriderError("It has no commit.")
    if not objects.commit_of("HEAD"):  # the remote's HEAD names a branch that it lacks, or it was empty at first
        names = [line.partition(f"\trefs/remotes/{REMOTE}/")[2] for line in branches.split("\n")]
        branch = min(names, key=lambda each: each not in ("main", "master"))
        objects.git("branch", "--track", "--", branch, f"refs/remotes/{REMOTE}/{branch}")
        objects.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    head = objects.commit_of("HEAD")
    if (tip := _upstream(objects) or head) == head and (folder / ".git/index").exists():
        return
    if any(each.lower().startswith(".outrider/state.db") for each in objects.paths(tip)):
        raise GuardError("It has committed .outrider/state.db, which would stand in for the fleet's own: remove that.")
    if not (folder / ".git/index").exists():
        in_checkout(folder, "reset", "--quiet", "--hard", tip)
    elif head == before or objects.has(tip, head):
        git.Command(folder, "reset", "--quiet", "--keep", tip, settings=git.filters_off(folder)).output(128)


def origin_checkout(source: Source, clone: Repository) -> Repository | None:
    """The user's own checkout, if that is what the list names. A config that is not committed there comes along."""
    if not source.is_path or not Path(source.url, ".git").exists():
        return None
    origin = Repository.at(Path(source.url))
    is_committed = Objects(clone.root / ".git").read("HEAD", f".outrider/{_CONFIG}")
    if origin.own(_CONFIG).is_file() and not is_committed:
        clone.prepare()
        shutil.copyfile(origin.own(_CONFIG), clone.own(_CONFIG))
    return origin


def _upstream(objects: Objects) -> str:
    branch = objects.word("symbolic-ref", "--quiet", "HEAD", allow_status=1).removeprefix("refs/heads/")
    return objects.commit_of(f"refs/remotes/{REMOTE}/{branch}")
