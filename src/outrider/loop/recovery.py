"""Clearing away what a killed loop left behind."""

from collections.abc import Collection

from outrider.base.errors import OutriderError
from outrider.base.progress import Say
from outrider.loop.refs import Refs
from outrider.loop.tasks.drafts import Drafts
from outrider.workbench.bench import Workbench


def clean_up(bench: Workbench, refs: Refs, say: Say, unfinished_tasks: Collection[str] = ()) -> None:
    """The worktrees of those tasks stay, for them to go on from. Needs the loop's lock."""
    refs.unlock()
    for worktree in bench.worktrees.existing():
        try:
            if worktree.note.exists():
                (worktree.git_folder / "index.lock").unlink(missing_ok=True)
                if worktree.name in unfinished_tasks:
                    continue
                if worktree.folder.exists():
                    Drafts(bench, refs, say).save(worktree)
            bench.worktrees.remove(worktree)
        except OutriderError as error:
            say(f"{worktree.folder} is kept, since its work could not be saved: {error}")
