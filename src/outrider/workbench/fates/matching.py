"""Whether a step of a branch makes the edits of a change, or the opposite ones."""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from outrider.index.disk_files import ROUND_SPEC
from outrider.index.roles import role
from outrider.workbench.fates.absence import is_absent
from outrider.workbench.fates.commits import Commit, Edit, Lines, edits_of, joined, lines_of
from outrider.workbench.fates.timeline import Step
from outrider.workbench.objects import Objects

_TELLING_LINES = 3  # fewer may well be added to a file, or removed, for another reason


class Original(NamedTuple):
    issue: int
    commit: Commit
    sandbox: object  # changes with the same one may be squashed together


class LineMatcher:
    def __init__(self, objects: Objects, originals: Sequence[Original]) -> None:
        """`originals` are oldest first."""
        self._objects, self._originals = objects, originals
        self._lines_of = cache(partial(lines_of, objects))
        self._own_lines = cache(self._read_own_lines)
        self._neighbours = cache(self._read_neighbours)
        self.code_paths = cache(self._read_code_paths)

    @property
    def all_paths(self) -> set[str]:
        return {path for edits in self._edits.values() for path in edits}

    def brings(self, step: Step, original: Original) -> bool:
        paths = self.code_paths(original)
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
            and not self.lacks(step.commit, original)  # the same edit may have been made elsewhere in the file
        )

    def lacks(self, commit: Commit, original: Original) -> bool:
        """None of its code is there, for certain."""
        paths = self.code_paths(original)
        return bool(paths) and all(is_absent(self._objects, original.commit, path, commit.id) for path in paths)

    def undoes(self, step: Step, original: Original) -> bool:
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
