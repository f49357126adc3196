"""Gradle must be able to write its home. Set-up has one, and tests another that only reads from the first."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_USERS_SETTINGS = ("gradle.properties", "init.gradle", "init.gradle.kts", "init.d")


def share_settings(home: Path) -> None:
    """The user's name their proxies and mirrors. Any that an earlier run left in their place would steer this one."""
    users = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle").absolute()
    for name in _USERS_SETTINGS:
        _link(home / name, users / name)


def share_distributions(source: Path, home: Path) -> None:
    """The wrapper writes a lock file beside the one that it uses, so their folders can't be linked as a whole."""
    for mark in source.glob("wrapper/dists/*/*/*.ok"):
        for path in (mark, *filter(Path.is_dir, mark.parent.iterdir())):
            _link(home / path.relative_to(source), path)


def _link(link: Path, target: Path) -> None:
    """Confined programs write here, so the way to it may lead elsewhere. Other runs do the same meanwhile."""
    if link.parent.resolve() != link.parent:
        return
    with suppress(OSError):
        if link.is_symlink() and link.readlink() == target and target.exists():
            return
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)
        link.unlink(missing_ok=True)
        if target.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
