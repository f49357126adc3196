"""Files under one of git's clean filters, such as git-crypt's or LFS's.

Worktrees hold such a file as git stores it, since filters are off there: no agent sees its content, and none can make
git run a script that it has changed. So Outrider commits one only if the user's filter would leave it as it is.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.text import printable
from outrider.base.wording import series
from outrider.loop.objects import LINK_MODE, Changed
from outrider.loop.site import Site
from outrider.loop.worktrees import Worktree

_FILTER_SECONDS = 30
_NO_FILTER = ("unspecified", "unset", "set")


class Withheld(NamedTuple):
    paths: Collection[str] = ()
    notice: str = ""


def filters_of(site: Site, paths: Sequence[str], trees: Iterable[str]) -> dict[str, str]:
    """The filter's name for each path that has one, by the attributes in any of these trees or in the checkout."""
    if not paths:
        return {}
    found: dict[str, str] = {}
    with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
        index = f"{scratch}/index"
        for tree in dict.fromkeys(trees):
            site.objects.git("read-tree", tree, index=index)
            found |= _attribute(site.checkout, paths, "--cached", index=index)
    return found | _attribute(site.checkout, paths)


def in_clear(site: Site, changes: Sequence[Changed], trees: Iterable[str]) -> dict[str, str]:
    """The files that these changes store without their filter, each with that filter's name."""
    files = [change for change in changes if change.new and change.new.mode != LINK_MODE]
    filters = filters_of(site, [change.path for change in files], trees)
    return {
        path: filters[path]
        for path, _, blob in files
        if path in filters and not _passes_unchanged(site, path, filters[path], site.objects.data(blob))
    }


def withhold(site: Site, worktree: Worktree, changed: Sequence[str], trees: Sequence[str], issue: int) -> Withheld:
    """Those of an agent's changes that may not be committed. The files are copied to safety. It began at `trees[0]`."""
    files = [path for path in changed if worktree.is_file(path) and not (worktree.folder / path).is_symlink()]
    attributes = {
        path: site.objects.store((worktree.folder / path).read_bytes()) if path in files else None
        for path in changed
        if os.path.basename(path).lower() == ".gitattributes"
    }
    filters = filters_of(site, changed, [*trees, site.objects.overlay(trees[0], attributes)] if attributes else trees)
    refused = {
        path: name
        for path, name in filters.items()
        if path in files and not _passes_unchanged(site, path, name, (worktree.folder / path).read_bytes())
    }
    if not refused:
        return Withheld()
    (site.folder / "withheld").mkdir(mode=0o700, parents=True, exist_ok=True)
    kept_in = Path(tempfile.mkdtemp(prefix=f"{issue}-", dir=site.folder / "withheld"))
    for path in refused:
        (kept_in / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(worktree.folder / path, kept_in / path)
    site.say(f"Issue {issue}: what was written to {described(refused)} is not committed, but kept in {kept_in}.")
    removed = [path for path in filters if not worktree.is_file(path)]  # perhaps to be one of those under a new name
    return Withheld({*refused, *removed}, f"{objection(refused)} What you wrote there was left out.")


def objection(filtered: dict[str, str]) -> str:
    return f"Git stores these files through a filter, so they may not be written: {described(filtered)}."


def described(filtered: dict[str, str]) -> str:
    return series(printable(f"{path} (filter={name})") for path, name in filtered.items())


def _passes_unchanged(site: Site, path: str, filter_name: str, content: bytes) -> bool:
    """The filter runs in the user's checkout, as for `git add`. One that is missing or fails passes nothing."""
    if _attribute(site.checkout, [path]).get(path) != filter_name:
        return False

    def hashed(settings: dict[str, str]) -> bytes:
        words = ("hash-object", f"--path={path}", "--stdin")
        hashing = git.Command(site.checkout, *words, stdin=content, settings=settings, shielded=True)
        return hashing.output(seconds=_FILTER_SECONDS)

    try:
        return hashed({f"filter.{filter_name}.required": "true"}) == hashed(git.filters_off(site.checkout))
    except git.GitError:
        return False


def _attribute(checkout: Path, paths: Sequence[str], *options: str, index: str = "") -> dict[str, str]:
    asked = git.Command(
        checkout,
        *("check-attr", "-z", "--stdin", *options, "filter"),
        stdin=os.fsencode("".join(f"{path}\0" for path in paths)),
        settings={"core.splitIndex": "false", "core.sparseCheckout": "false"} if index else {},
        variables={"GIT_INDEX_FILE": index} if index else {},
        shielded=True,
    )
    fields = [os.fsdecode(field) for field in asked.records()]
    return {path: name for path, name in zip(fields[::3], fields[2::3], strict=True) if name not in _NO_FILTER}
