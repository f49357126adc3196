"""What a task notes while its agent works, so that the work is found after a crash."""

from pathlib import Path

import msgspec
from msgspec import Struct

from outrider.base.files import replace_file
from outrider.proof.records import DONE, Answer
from outrider.workbench.bench import Workbench
from outrider.workbench.slots import Slot
from outrider.workbench.worktrees import Worktree


class Note(Struct):
    issue: int
    start: str  # the commit with the files that the agent found
    set_up: dict[str, int]  # the stamps of the files that set-up wrote
    answered_by: str = ""
    answer: Answer = DONE
    base: str = ""  # its attributes count too, whatever an earlier attempt did to them
    litter: tuple[str, ...] = ()  # files that running the tests leaves
    head: str = ""  # of the worktree, if that is not the start
    slot: str = ""  # without one, the worktree has the task's name
    draft: str = ""  # once the work is saved; the worktree is then no longer the task's
    objection: str = ""  # if something had to be left out of it


class Notes:
    """By task. They lie out of the reach of what runs in a worktree."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    def tasks(self) -> list[str]:
        return sorted(path.stem for path in self._bench.worktrees.folder.glob("*.json"))

    def of(self, task: str) -> Note | None:
        return msgspec.json.decode(self._file(task).read_bytes(), type=Note) if self._file(task).exists() else None

    def put(self, task: str, note: Note) -> None:
        replace_file(self._file(task), msgspec.json.encode(note).decode())

    def forget(self, task: str) -> None:
        self._file(task).unlink(missing_ok=True)

    def worktree_of(self, task: str, note: Note) -> Worktree:
        return self._bench.slots.named(note.slot) if note.slot else self._bench.worktrees.named(task)

    def give_up_worktree(self, task: str, note: Note) -> None:
        if note.slot:
            Slot(self._bench.slots, note.slot).release()
        else:
            self._bench.worktrees.remove(self.worktree_of(task, note))

    def _file(self, task: str) -> Path:
        return self._bench.worktrees.folder / f"{task}.json"
