"""Files under one of git's clean filters, such as git-crypt's or LFS's.

Worktrees hold such a file as git stores it, since filters are off there: no agent sees its content, and none can make
git run a script that it has changed. So Outrider commits one only if the user's filter would leave it as it is.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from outrider.base import git
from outrider.base.text import printable
from outrider.base.wording import series
from outrider.loop.site import Site
from outrider.loop.worktrees import Worktree

_FILTER_SECONDS = 30
_NO_FILTER = ("unspecified", "unset", "set")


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


def passes_unchanged(site: Site, path: str, filter_name: str, content: bytes) -> bool:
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


def withhold(site: Site, worktree: Worktree, start: str, changed: Sequence[str], issue: int) -> tuple[list[str], str]:
    """The changed paths that may be committed, and what is to be said of the others, which are copied to safety."""
    files = [path for path in changed if worktree.is_file(path) and not (worktree.folder / path).is_symlink()]
    attribute_files = [path for path in changed if os.path.basename(path) == ".gitattributes"]
    trees = [start, worktree.stage(attribute_files)] if attribute_files else [start]
    withheld = {
        path: name
        for path, name in filters_of(site, files, trees).items()
        if not passes_unchanged(site, path, name, (worktree.folder / path).read_bytes())
    }
    if not withheld:
        return list(changed), ""
    kept_in = site.folder / "withheld"
    kept_in.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept_in = Path(tempfile.mkdtemp(prefix=f"{issue}-", dir=kept_in))
    for path in withheld:
        (kept_in / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(worktree.folder / path, kept_in / path)
    notice = f"What git filters can't be committed, and is kept in {kept_in} instead: {described(withheld)}."
    site.say(f"Issue {issue}: {notice}")
    return [path for path in changed if path not in withheld], notice


def described(filtered: dict[str, str]) -> str:
    return series(printable(f"{path} (filter={name})") for path, name in filtered.items())


def _attribute(checkout: Path, paths: Sequence[str], *options: str, index: str = "") -> dict[str, str]:
    asked = git.Command(
        checkout,
        *("check-attr", "-z", "--stdin", *options, "filter"),
        stdin=os.fsencode("".join(f"{path}\0" for path in paths)),
        variables={"GIT_INDEX_FILE": index} if index else {},
        shielded=True,
    )
    fields = [os.fsdecode(field) for field in asked.records()]
    return {path: name for path, name in zip(fields[::3], fields[2::3], strict=True) if name not in _NO_FILTER}
