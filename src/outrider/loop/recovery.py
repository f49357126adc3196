"""Clearing away what a killed loop left behind."""

from outrider.base.errors import OutriderError
from outrider.loop.records import Sandbox, Work
from outrider.loop.site import Site
from outrider.loop.tasks.editing import save


def clean_up(site: Site, sandbox: Sandbox | None = None) -> None:
    """The worktrees of this sandbox's unfinished tasks stay, for those to go on from. Needs the loop's lock."""
    site.refs.unlock()
    pending = {work.task for work in site.store.all(Work, sandbox)} if sandbox else set()
    for worktree in site.worktrees.existing():
        try:
            if worktree.note.exists():
                (worktree.git_folder / "index.lock").unlink(missing_ok=True)
                if worktree.name in pending:
                    continue
                if worktree.folder.exists():
                    save(site, worktree)
            site.worktrees.remove(worktree)
        except OutriderError as error:
            site.say(f"{worktree.folder} is kept, since its work could not be saved: {error}")
