"""Following a change through a branch's history.

A step brings or undoes a change if it edits the same lines, which holds through a squash or under any message. Where
the lines differ, as after a conflict, the commits' messages decide.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

from outrider.base.git import GitError
from outrider.index.disk_files import ROUND_SPEC
from outrider.index.roles import role
from outrider.workbench.fates.commits import Commit, Edit, Lines, edits_of, joined, lines_of
from outrider.workbench.fates.timeline import Step, Timeline
from outrider.workbench.objects import Objects

_BRINGS, _NEITHER, _UNDOES = 1, 0, -1
_TELLING_LINES = 3  # fewer may well be added to a file, or removed, for another reason


class Original(NamedTuple):
    issue: int
    commit: Commit
    sandbox: object  # changes with the same one may be squashed together


class Trace(NamedTuple):
    stands: bool
    commit: str  # that brought it, or undid it
    place: int


class Tracer:
    def __init__(self, objects: Objects, originals: Sequence[Original]) -> None:
        """`originals` are oldest first."""
        self._objects, self._originals = objects, originals
        self._lines_of = cache(partial(lines_of, objects))
        self._timeline = cache(self._read_timeline)
        self._code_paths = cache(self._read_code_paths)
        self._own_lines = cache(self._read_own_lines)
        self._neighbours = cache(self._read_neighbours)

    def first_trace(self, original: Original, tips: Iterable[str]) -> Trace | None:
        """On the first of these branches that has ever had it."""
        return next(filter(None, (self._trace(original, tip) for tip in tips if tip)), None)

    def _trace(self, original: Original, tip: str) -> Trace | None:
        found: Trace | None = None
        effects = {original.commit.id: _BRINGS}  # of the commits that a revert may name
        path = next(iter(self._code_paths(original)), "")
        for step in self._timeline(tip).steps_about(original.commit.id, original.issue, path):
            told = _told_by_messages(original, step, effects)
            effect = self._sum_of(told, step)
            stands = bool(found and found.stands)
            with suppress(GitError):  # a partial clone lacks most files of the past
                if not stands and self._brings_its_lines(original, step):
                    effect = _BRINGS
                elif stands and self._undoes_its_lines(original, step):
                    effect = _UNDOES
            if (effect == _BRINGS and not stands) or (effect == _UNDOES and stands):
                by = next((commit for commit, own in reversed(told.items()) if own == effect), step.commit.id)
                found = Trace(not stands, by, step.place)
            elif not found and _BRINGS in told.values():  # it came with its revert
                found = Trace(False, step.commit.id, step.place)
            if effect:
                effects[step.commit.id] = effect
        return found

    def _sum_of(self, told: dict[str, int], step: Step) -> int:
        """A merge that keeps none of the other side has no effect."""
        if not (total := sum(told.values())):
            return _NEITHER
        own, tree_of = step.commit, self._objects.tree_of
        if len(own.parents) > 1 and tree_of(own.id) == tree_of(own.parents[0]):
            return _NEITHER
        return _BRINGS if total > 0 else _UNDOES

    def _brings_its_lines(self, original: Original, step: Step) -> bool:
        paths = self._code_paths(original)
        is_new = step.commit.committed_at >= original.commit.authored_at and step.commit.id != original.commit.id
        if not (is_new and paths and step.edits.keys() >= set(paths)):
            return False
        edited = joined(
            self._lines_of(path, edit) for path, edit in step.edits.items() if path in self._paths(original)
        )
        wanted = [self._own_lines(original), self._lasting_lines(original)]
        code = joined(self._lines_of(path, self._edits[original.commit.id][path]) for path in paths)
        if (code.gained and code.lost) or code.gained.total() + code.lost.total() >= _TELLING_LINES:
            wanted.append(code)  # the user may have taken it with tests of their own
        return (
            any(self._does(edited, lines, original) for lines in wanted)
            and not self._objects.has(original.commit.id, step.commit.id)
            and not self._was_made_again(original)
        )

    def _undoes_its_lines(self, original: Original, step: Step) -> bool:
        if not (paths := self._paths(original)) or not step.edits.keys() >= set(paths):
            return False
        edited = joined(self._lines_of(path, step.edits[path]) for path in paths)
        for lines in (self._own_lines(original).reversed(), self._lasting_lines(original).reversed()):
            if self._does(edited, lines, original):
                all_edited = joined(self._lines_of(path, edit) for path, edit in step.edits.items())
                return all_edited.in_any_file().includes(lines.in_any_file())
        return False

    def _paths(self, original: Original) -> list[str]:
        return list(self._edits[original.commit.id])

    def _read_code_paths(self, original: Original) -> list[str]:
        """Or all, of a change that has only tests or docs."""
        return [path for path in self._paths(original) if role(path) not in ("test", "docs")] or self._paths(original)

    def _does(self, edited: Lines, wanted: Lines, original: Original) -> bool:
        """Where lines are only to go, they must not just have been rewritten, as by a formatter."""
        if not edited.includes(wanted):
            return False
        neighbours = self._neighbours(original)
        return bool(wanted.gained) or edited.gained <= neighbours.gained + neighbours.lost

    def _was_made_again(self, original: Original) -> bool:
        """The lines then belong to the later attempt."""
        later = self._originals[self._originals.index(original) + 1 :]
        own = self._own_lines(original)
        return any(other.issue == original.issue and self._own_lines(other).includes(own) for other in later)

    def _read_own_lines(self, original: Original) -> Lines:
        return joined(self._lines_of(path, edit) for path, edit in self._edits[original.commit.id].items())

    def _lasting_lines(self, original: Original) -> Lines:
        """Those that would show in a squash of its sandbox, where one change may rewrite another."""
        own, others = self._own_lines(original), self._neighbours(original)
        return Lines(own.gained - others.lost, own.lost - others.gained)

    def _read_neighbours(self, original: Original) -> Lines:
        """The lines of its sandbox's other changes that share a file with it."""
        paths = self._edits[original.commit.id].keys()
        return joined(
            self._own_lines(other)
            for other in self._originals
            if other.sandbox == original.sandbox and other != original and paths & self._edits[other.commit.id].keys()
        )

    @cached_property
    def _edits(self) -> dict[str, dict[str, Edit]]:
        """By commit, without the box that it ticks in its round's spec."""
        commits = [original.commit for original in self._originals]
        found = edits_of(self._objects, commits)
        return {
            commit.id: {path: edit for path, edit in found.get(commit.id, {}).items() if not ROUND_SPEC.fullmatch(path)}
            for commit in commits
        }

    @cached_property
    def _oldest(self) -> str:
        return self._objects.word("merge-base", "--octopus", *self._edits, allow_status=1)

    def _read_timeline(self, tip: str) -> Timeline:
        return Timeline(self._objects, tip, self._oldest, {path for edits in self._edits.values() for path in edits})


def _told_by_messages(original: Original, step: Step, effects: dict[str, int]) -> dict[str, int]:
    """The effect of each of the step's commits that is about the change. They are added to `effects` too."""
    told = {}
    for commit in step.brought:
        own = [-effect for named in commit.reverts for known, effect in effects.items() if known.startswith(named)]
        if _is_a_copy(commit, original):
            own.append(_BRINGS)
        if own:
            told[commit.id] = effects[commit.id] = sum(own)
    return told


def _is_a_copy(commit: Commit, original: Original) -> bool:
    """A cherry-pick keeps the time, also if its message is edited. A squash keeps the message among others."""
    if commit.id == original.commit.id:
        return True
    if original.issue not in commit.issues:
        return False
    has_the_message = " ".join(original.commit.message.split()) in " ".join(commit.message.split())
    return has_the_message or commit.authored_at == original.commit.authored_at
