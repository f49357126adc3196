"""What the user has in front of them: the branch that is checked out, and edits that are not committed."""

import os
from pathlib import Path

from outrider.base import git
from outrider.base.branches import REMOTE, SANDBOX_PREFIXES, default_branch
from outrider.base.progress import Say
from outrider.base.text import shorten

_OUTRIDERS_FOLDERS = (":!.outrider", ":!.autospec")  # they are read from the checkout, committed or not
_MOST_NAMED = 3


def checked_out_branch(root: Path) -> str:
    """A detached HEAD stands for the one branch whose tip it is. It is "" if there is none, or it has no commit."""
    if not git.locate(root).head:
        return ""
    if branch := os.fsdecode(git.Command(root, "branch", "--show-current").output()).strip():
        return branch
    here = _branches_at_head(root, "refs/heads/") or _branches_at_head(root, f"refs/remotes/{REMOTE}/")
    if (default := default_branch(root)) in here:
        return default
    here = [name for name in here if not name.startswith(SANDBOX_PREFIXES)] or here
    return here[0] if len(here) == 1 else ""


def warn_of_edits(root: Path, say: Say) -> None:
    # A submodule's own status would run its filters.
    asked = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
    entries = git.Command(root, *asked, "--", *_OUTRIDERS_FOLDERS, settings=git.filters_off(root)).records()
    if paths := sorted({os.fsdecode(entry[3:]) for entry in entries}):
        named = ", ".join(shorten(path, 80) for path in paths[:_MOST_NAMED])
        more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
        say(f"Your uncommitted edits are left out: {named}{more}.")


def _branches_at_head(root: Path, folder: str) -> list[str]:
    refs = os.fsdecode(git.Command(root, "for-each-ref", "--points-at=HEAD", "--format=%(refname)", folder).output())
    names = (ref.removeprefix(folder) for ref in refs.split())
    return [name for name in names if name != "HEAD"]
