"""Which branches are sandboxes, and which one is the base unless the user names another."""

from pathlib import Path

from outrider.base import git
from outrider.base.text import decode

SANDBOX_PREFIXES = ("outrider/explore", "autospec/explore")
REMOTE = "origin"

_USUAL_BASES = ("main", "master", "trunk")


def refs_of(branch: str) -> tuple[str, str]:
    """The user's own, and the remote's as it was last fetched."""
    return f"refs/heads/{branch}", f"refs/remotes/{REMOTE}/{branch}"


def default_branch(checkout: Path) -> str:
    """It is "" if no branch has a commit."""
    remotes_default = _target(checkout, f"refs/remotes/{REMOTE}/HEAD").removeprefix(f"refs/remotes/{REMOTE}/")
    checked_out = _target(checkout, "HEAD").removeprefix("refs/heads/")
    candidates = [name for name in (remotes_default, *_USUAL_BASES, checked_out) if name]
    existing = set(refs_under(checkout, [ref for name in candidates for ref in refs_of(name)]))
    return next((name for name in candidates if existing.intersection(refs_of(name))), "")


def refs_under(checkout: Path, names: list[str]) -> list[str]:
    """The refs that have one of these names, or lie in a folder of that name."""
    return decode(git.Command(checkout, "for-each-ref", "--format=%(refname)", *names).output()).split()


def _target(checkout: Path, symbolic_ref: str) -> str:
    return decode(git.Command(checkout, "symbolic-ref", "--quiet", symbolic_ref).output(allow_status=1)).strip()
