"""Before a run, the tracker learns what the user has done with git since the last one."""

from outrider.loop.assembly import Parts
from outrider.loop.waiting import shipped_on
from outrider.workbench.fates import Fate


def catch_up(parts: Parts) -> None:
    parts.sandboxes.give_up_the_deleted()
    _close_what_was_brought_back(parts)


def _close_what_was_brought_back(parts: Parts) -> None:
    """After `reject` or `discard`. An issue that the user has reopened has no setback, and stays open."""
    taken_out = {
        issue.number
        for issue in parts.tracker.issues()
        if issue.state == "open" and issue.setback and issue.setback.ends_if_the_change_returns
    }
    if not taken_out:
        return
    for changes in shipped_on(parts.store, parts.refs, parts.store.sandboxes()).values():
        for change in changes:
            if change.work.issue in taken_out and change.fate in (Fate.WAITING, Fate.PROMOTED):
                parts.tracker.close(change.work.issue, commit=change.proven_commit)
                parts.say(f"Issue {change.work.issue} is closed, since you have brought its change back with git.")
