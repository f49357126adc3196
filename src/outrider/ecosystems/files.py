"""What all ecosystems together say of a file."""

import re
from collections.abc import Iterable

from outrider.ecosystems.lock_facts import LockReader
from outrider.ecosystems.table import ECOSYSTEMS


def any_of(patterns: Iterable[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns if pattern)


def paths_ending_in(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{any_of(patterns)})$", re.IGNORECASE)


MANIFESTS = frozenset(name for ecosystem in ECOSYSTEMS for name in ecosystem.manifests)
INSTALLED = tuple(pattern for ecosystem in ECOSYSTEMS for pattern in ecosystem.installed)
LITTER = tuple(pattern for ecosystem in ECOSYSTEMS for pattern in ecosystem.litter)
BUILT = {name: kind.built for kind in ECOSYSTEMS for name in (*kind.manifests, *kind.other_marks) if kind.built}

_BUILD_FILE = paths_ending_in(ecosystem.build_files for ecosystem in ECOSYSTEMS)
_COMPLETED = paths_ending_in(ecosystem.completed_by_relock for ecosystem in ECOSYSTEMS)
_LOCK_READERS = {name: reader for ecosystem in ECOSYSTEMS for name, reader in ecosystem.lock_files.items()}
_LOCK_NAME = re.compile(
    r"[.-]lock(?:b|file|\.(?:json|ya?ml|toml|hcl))?$|(?:^|/)(?:package\.resolved|pylock\.[^/]*toml)$", re.IGNORECASE
)


def lock_reader_for(path: str) -> LockReader | None:
    return _LOCK_READERS.get(path.rpartition("/")[2])


def is_lock_file(path: str) -> bool:
    """Also of a format that has no reader."""
    return bool(lock_reader_for(path) or _LOCK_NAME.search(path))


def is_kept_after_relock(path: str, is_new: bool) -> bool:
    return bool(_COMPLETED.search(path)) or (is_lock_file(path) and not is_new)


def steers_set_up(path: str) -> bool:
    return is_lock_file(path) or bool(_BUILD_FILE.search(path))


def without_new_tests(path: str, old: str, new: str) -> str:
    for ecosystem in ECOSYSTEMS if _BUILD_FILE.search(path) else ():
        new = ecosystem.without_new_tests(path, old, new)
    return new


def only_registers_tests(path: str, old: str, new: str) -> bool:
    """Whether this change to a build file does no more than make new tests known."""
    return old.split() != new.split() and without_new_tests(path, old, new).split() == old.split()
