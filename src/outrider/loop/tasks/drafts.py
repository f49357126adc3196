"""Saving what an agent wrote in its worktree. However its turn ends, that is kept under a ref."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from outrider.base.progress import Say
from outrider.base.text import decode
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.loop.refs import Refs, work_ref
from outrider.loop.tasks.notes import Note, Notes
from outrider.workbench.bench import Workbench
from outrider.workbench.filters import described, objection
from outrider.workbench.slots import Slot
from outrider.workbench.suite import Suite
from outrider.workbench.worktrees import Worktree


@dataclass(frozen=True)
class Drafts:
    bench: Workbench
    refs: Refs
    say: Say

    def save(self, task: str, note: Note) -> Note:
        """With the commit of its files as they are. Commits that an unconfined agent made there are kept too."""
        objects, worktree = self.bench.objects, Notes(self.bench).worktree_of(task, note)
        names, trees = self._written(worktree, note), [note.start, note.base or note.start]
        filtered = self.bench.filters.in_a_worktree(worktree, names, trees)
        notice = self._keep_aside(worktree, filtered, note.issue)
        tree, head = worktree.stage(path for path in names if path not in filtered), worktree.head()
        if head == note.head or (head and self._has_a_file_in_clear(head, [*trees, tree])):
            head = note.start
        draft = note.start
        if tree != objects.tree_of(note.start):
            draft = objects.commit(tree, [note.start], f"Attempt at issue {note.issue}\n")
        if draft != note.start or head != note.start:
            self.refs.keep(work_ref(note.issue), draft, head)
        Notes(self.bench).put(task, saved := replace(note, draft=draft, objection=notice))
        return saved

    def tree_left_in(self, worktree: Worktree, note: Note) -> str:
        """For a turn whose work need not outlast a crash."""
        names = self._written(worktree, note)
        filtered = self.bench.filters.in_a_worktree(worktree, names, [note.start, note.base])
        return worktree.stage(path for path in names if path not in filtered)

    def rescue(self, task: str, note: Note) -> Note:
        """After a crash. It has no draft if its worktree is gone."""
        notes = Notes(self.bench)
        if note.draft:
            return note
        if (worktree := notes.worktree_of(task, note)).folder.exists():
            (worktree.git_folder / "index.lock").unlink(missing_ok=True)
            note = self.save(task, note)
        notes.give_up_worktree(task, note)
        return note

    def _written(self, worktree: Worktree, note: Note) -> list[str]:
        built = tuple(f"{folder}/" for folder in Slot.built_in(self.bench.objects.paths(note.start)))
        changed = (path for path in worktree.changed_since(note.start) if not path.startswith(built))
        names = [
            path for path in changed if path not in note.litter and note.set_up.get(path) != _stamp(worktree, path)
        ]
        return names + _ignored_fixtures(worktree, names)

    def _keep_aside(self, worktree: Worktree, filtered: dict[str, str], issue: int) -> str:
        """Copies them to safety, and gives what the agent is told."""
        if not (written := {path: name for path, name in filtered.items() if worktree.is_file(path)}):
            return ""
        folder = self.bench.repository.loop_folder / "withheld"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept_in = Path(tempfile.mkdtemp(prefix=f"{issue}-", dir=folder))
        for path in written:
            (kept_in / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(worktree.folder / path, kept_in / path)
        self.say(f"Issue {issue}: what was written to {described(written)} is not committed, but kept in {kept_in}.")
        return f"{objection(written)} What you wrote there was left out."

    def _has_a_file_in_clear(self, head: str, trees: list[str]) -> bool:
        objects = self.bench.objects
        changes = [change for commit in objects.between(trees[0], head) for change in objects.changes_in(commit)]
        return bool(self.bench.filters.in_clear(changes, trees))


def lend(suite: Suite, issue: int, base: str, head: str, start: str) -> Note:
    """The suite's worktree gets the files of `start`, and git there shows how they differ from `head`."""
    litter, worktree = suite.baseline(base).litter, suite.lend(start)
    strays = worktree.strays() if suite.slot.prepared and suite.slot.prepared.left else []
    set_up = {path: _stamp(worktree, path) for path in (*strays, *map(os.fsdecode, suite.slot.large_files))}
    if start != base:
        worktree.show_as_uncommitted(head)
    return Note(issue, start, set_up, base=base, litter=litter, head=head, slot=suite.slot.name)


def _stamp(worktree: Worktree, path: str) -> int:
    return os.lstat(worktree.folder / path).st_mtime_ns if os.path.lexists(worktree.folder / path) else 0


def _ignored_fixtures(worktree: Worktree, changed: list[str]) -> list[str]:
    """Test data that git ignores, such as a sample log, comes along if a changed test names it."""
    tests = [path for path in changed if role(path) == "test" and language_of(path) and worktree.is_file(path)]
    files = [worktree.folder / test for test in tests]
    said = "".join(decode(file.read_bytes()) for file in files if not file.is_symlink())
    ignored = worktree.ignored_in({os.path.dirname(path) for path in tests} - {""})
    return [
        path
        for path in ignored
        if role(path) == "test" and re.search(rf"[\"'/]{re.escape(os.path.basename(path))}[\"']", said)
    ]
