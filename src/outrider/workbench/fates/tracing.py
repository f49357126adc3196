"""Following a change through a branch's history.

A step brings or undoes a change if it edits the same lines, which holds through a squash or under any message. Where
the lines differ, as after a conflict, the commits' messages decide.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from outrider.base.git import GitError
from outrider.workbench.fates.commits import Commit
from outrider.workbench.fates.matching import LineMatcher, Original
from outrider.workbench.fates.timeline import Step, Timeline
from outrider.workbench.objects import Objects

_BRINGS, _NEITHER, _UNDOES = 1, 0, -1


class Trace(NamedTuple):
    stands: bool
    commit: str  # that brought it, or undid it
    place: int


class Tracer:
    def __init__(self, objects: Objects, originals: Sequence[Original]) -> None:
        """`originals` are oldest first."""
        self._objects, self._commits = objects, [original.commit.id for original in originals]
        self._lines = LineMatcher(objects, originals)
        self._timeline = cache(self._read_timeline)

    def first_trace(self, original: Original, tips: Iterable[str]) -> Trace | None:
        """On the first of these branches that has ever had it."""
        return next(filter(None, (self._trace(original, tip) for tip in tips if tip)), None)

    def _trace(self, original: Original, tip: str) -> Trace | None:
        found: Trace | None = None
        effects = {original.commit.id: _BRINGS}  # of the commits that a revert may name
        path = next(iter(self._lines.code_paths(original)), "")
        for step in self._timeline(tip).steps_about(original.commit.id, original.issue, path):
            told = self._told_by_messages(original, step, effects)
            effect = self._sum_of(told, step, original)
            stands = bool(found and found.stands)
            with suppress(GitError):  # a partial clone lacks most files of the past
                if not stands and effect != _BRINGS and self._lines.brings(step, original):
                    effect = _BRINGS
                elif stands and self._lines.undoes(step, original):
                    effect = _UNDOES
            if (effect == _BRINGS and not stands) or (effect == _UNDOES and stands):
                by = next((commit for commit, own in reversed(told.items()) if own == effect), step.commit.id)
                found = Trace(not stands, by, step.place)
            elif not found and _BRINGS in told.values():  # it came with its revert
                found = Trace(False, step.commit.id, step.place)
            if effect:  # to revert a step that found the change there already leaves it there
                effects[step.commit.id] = _NEITHER if stands and effect == _BRINGS else effect
        return found

    def _told_by_messages(self, original: Original, step: Step, effects: dict[str, int]) -> dict[str, int]:
        """The effect of each of the step's commits that is about the change. They are added to `effects` too."""
        told = {}
        for commit in step.brought:
            own = [-effect for named in commit.reverts for known, effect in effects.items() if known.startswith(named)]
            if self._is_a_copy(commit, original):
                own.append(_BRINGS)
            if own:
                told[commit.id] = effects[commit.id] = sum(own)
        return told

    def _is_a_copy(self, commit: Commit, original: Original) -> bool:
        """A cherry-pick keeps the time, also if its message is edited.

        A squash keeps the message among others, also if the change was then dropped from it.
        """
        if commit.id == original.commit.id:
            return True
        if original.issue not in commit.issues:
            return False
        if len(commit.issues) == 1 and commit.authored_at == original.commit.authored_at:
            return True
        has_the_message = " ".join(original.commit.message.split()) in " ".join(commit.message.split())
        is_among_others = has_the_message or commit.authored_at == original.commit.authored_at
        return is_among_others and not self._lines.lacks(commit, original)

    def _sum_of(self, told: dict[str, int], step: Step, original: Original) -> int:
        """A merge has no effect if it keeps none of the other side, or none of this change."""
        if not (total := sum(told.values())):
            return _NEITHER
        own, tree_of = step.commit, self._objects.tree_of
        if len(own.parents) > 1:
            keeps_nothing = tree_of(own.id) == tree_of(own.parents[0])
            if keeps_nothing or (total > 0 and self._lines.lacks(own, original)):
                return _NEITHER
        return _BRINGS if total > 0 else _UNDOES

    @cached_property
    def _oldest(self) -> str:
        return self._objects.word("merge-base", "--octopus", *self._commits, allow_status=1)

    def _read_timeline(self, tip: str) -> Timeline:
        return Timeline(self._objects, tip, self._oldest, self._lines.all_paths)
