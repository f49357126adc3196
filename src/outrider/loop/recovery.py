"""Clearing away what a killed loop left behind."""

from collections.abc import Collection

from outrider.base.errors import OutriderError
from outrider.base.progress import Say
from outrider.loop.refs import Refs
from outrider.loop.tasks.drafts import Drafts
from outrider.loop.tasks.notes import Notes
from outrider.workbench.bench import Workbench
from outrider.workbench.slots import Slot


def clean_up(bench: Workbench, refs: Refs, say: Say, unfinished_tasks: Collection[str] = ()) -> None:
    """The notes of those tasks stay, for them to go on from. Needs the loop's lock."""
    refs.unlock()
    notes, kept = Notes(bench), []
    for task in notes.tasks():
        note = notes.of(task)
        assert note
        try:
            if not Drafts(bench, refs, say).rescue(task, note).draft or task not in unfinished_tasks:
                notes.forget(task)
        except OutriderError as error:
            kept.append((worktree := notes.worktree_of(task, note)).folder)
            say(f"{worktree.folder} is kept, since its work could not be saved: {error}")
    for slot in Slot.all_in(bench.slots):
        is_left = slot.has_unsaved_work or slot.worktree.git_folder.exists()
        if is_left and slot.worktree.folder not in kept and not slot.is_in_use:  # as by a hunt
            slot.release()
    for worktree in bench.worktrees.existing():
        if worktree.folder not in kept:
            bench.worktrees.remove(worktree)
