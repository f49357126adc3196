"""A branch's history as its owner saw it move: one step for each commit on its line of first parents."""

import os
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from outrider.workbench.fates.commits import Commit, Edit, edits_of, log
from outrider.workbench.objects import Objects


class Step(NamedTuple):
    place: int  # from 0, for the oldest
    commit: Commit
    brought: list[Commit]  # itself, and what it has merged; oldest first
    edits: dict[str, Edit]  # empty unless it touches one of the timeline's paths


class Timeline:
    def __init__(self, objects: Objects, tip: str, oldest: str, paths: Collection[str]) -> None:
        """It goes back to the commit `oldest`, or with "" to the start."""
        revisions = [tip, *(f"^{parent}" for parent in (objects.parents(oldest) if oldest else ()))]
        revisions = [name for name in revisions if objects.commit_of(name.lstrip("^"))]  # a shallow clone lacks some
        commits = {commit.id: commit for commit in log(objects, "--topo-order", *revisions)}
        line, at = [], tip
        while commit := commits.get(at):
            line.append(commit)
            at = next(iter(commit.parents), "")
        touching = _touching(objects, revisions, paths) if line else set()
        edits = edits_of(objects, (commit for commit in line if commit.id in touching))
        ages = {own: age for age, own in enumerate(commits)}
        self._steps = [
            Step(place, commit, sorted(_take(commits, commit), key=lambda new: -ages[new.id]), edits.get(commit.id, {}))
            for place, commit in enumerate(line[::-1])
        ]
        self._places: defaultdict[str | int, set[int]] = defaultdict(set)  # by commit, issue and path
        self._with_reverts = {step.place for step in self._steps if any(commit.reverts for commit in step.brought)}
        for step in self._steps:
            issues = [issue for commit in step.brought for issue in commit.issues]
            keys: list[str | int] = [*step.edits, *(commit.id for commit in step.brought), *issues]
            for key in keys:
                self._places[key].add(step.place)

    def steps_about(self, commit: str, issue: int, path: str) -> list[Step]:
        """Those that bring the commit, name the issue, edit the path or revert anything. Oldest first."""
        places = self._places[commit] | self._places[issue] | self._places[path] | self._with_reverts
        return [self._steps[place] for place in sorted(places)]


def _touching(objects: Objects, revisions: list[str], paths: Collection[str]) -> set[str]:
    lines = [*revisions, "--", *(f":(literal){path}" for path in paths if "\n" not in path), ""]
    return set(objects.word("rev-list", "--first-parent", "--stdin", stdin=os.fsencode("\n".join(lines))).split())


def _take(commits: dict[str, Commit], head: Commit) -> list[Commit]:
    """Takes `head` and its ancestors out of `commits`."""
    taken, to_visit = [], [head.id]
    while to_visit:
        if commit := commits.pop(to_visit.pop(), None):
            taken.append(commit)
            to_visit += commit.parents
    return taken
