"""Matching paths against globs."""

from collections.abc import Callable
from fnmatch import fnmatchcase


def matcher(glob: str) -> Callable[[str], bool]:
    """As in `.gitignore`: a glob without an inner slash matches at any depth, and a folder takes in all below it."""
    steps = [step for step in glob.lower().split("/") if step not in ("", ".")]
    if "/" not in glob.rstrip("/"):
        steps.insert(0, "**")

    def matches(path: str) -> bool:
        names = path.lower().split("/")
        reached = {0}  # how many of the path's names the steps so far can have taken
        for step in steps:
            if step == "**":
                reached = set(range(min(reached), len(names) + 1))
            else:
                unfinished = reached - {len(names)}
                reached = {at + 1 for at in unfinished if names[at] == step or fnmatchcase(names[at], step)}
            if not reached:
                return False
        return True

    return matches
