"""What a change does to each package, by the manifests and lock files that it concerns."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from outrider.ecosystems.files import is_lock_file, lock_reader_for, steers_set_up
from outrider.ecosystems.lock_facts import UNREADABLE
from outrider.index.imports.paths import folder_of, folders_above, name_of
from outrider.index.manifests import reader_for
from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.records import Dependency, Manifest
from outrider.index.roles import role_of
from outrider.proof.refusal import Refusal
from outrider.proof.versions import lowest_allowed, numbers
from outrider.workbench.objects import Objects

_ONLY_CHECKSUMS = ("go.sum", "go.work.sum")  # go.mod says which versions are used


class Entry(NamedTuple):
    path: str
    version: str  # of a range, the lowest that it allows
    written: str
    is_locked: bool = False
    is_direct: bool = False
    is_from_elsewhere: bool = False  # as from git or a path


@dataclass
class Move:
    name: str
    before: set[Entry] = field(default_factory=set)
    after: set[Entry] = field(default_factory=set)

    @property
    def is_direct(self) -> bool:
        return any(entry.is_direct for entry in self.before | self.after)

    @property
    def has_changed(self) -> bool:
        return self.before != self.after

    @property
    def is_declared_anew(self) -> bool:
        """As against a change that locking may have brought about."""
        return any(not entry.is_locked and entry.is_direct for entry in self.before ^ self.after)

    @property
    def old(self) -> list[Entry]:
        return _deciding(self.before)

    @property
    def new(self) -> list[Entry]:
        """A file that is new, or newly lists it, does not speak for those that had it."""
        known = {entry.path for entry in self.before}
        return _deciding({entry for entry in self.after if entry.path in known} or self.after)

    @property
    def is_a_downgrade(self) -> bool:
        old, new = ([numbers(entry.version) for entry in side if entry.version] for side in (self.old, self.new))
        return bool(old and new) and max(new) < max(old)

    def __str__(self) -> str:
        old, new = (
            ", ".join(sorted({entry.written or "any version" for entry in side})) for side in (self.old, self.new)
        )
        if not (old and new):
            return f"{self.name} {f'({new}) is added' if new else 'is removed'}"
        return f"{self.name} goes from {old} to {new}" if old != new else f"{self.name} is asked for in another way"


def _deciding(entries: set[Entry]) -> list[Entry]:
    return sorted([entry for entry in entries if entry.is_locked] or entries)


def is_readable(path: str) -> bool:
    return bool(reader_for(path) or lock_reader_for(path))


def not_wholly_read(objects: Objects, old: str, new: str) -> list[str]:
    """The changed build files of an unknown format, and those that compute their dependencies."""

    def is_read(path: str) -> bool:
        if is_lock_file(path) or not (reader := reader_for(path)):
            return is_readable(path)
        with suppress(*UNREADABLE, SyntaxError):
            manifest = reader(ManifestText(path, objects.read(new, path).replace("\r\n", "\n")))
            return not (manifest and manifest.computed)
        return False

    return [
        change.path for change in objects.changes(old, new) if steers_set_up(change.path) and not is_read(change.path)
    ]


def moves_between(objects: Objects, old: str, new: str) -> list[Move]:
    """One for each package of the projects that the change touches, whether or not it has changed."""
    changed = [change.path for change in objects.changes(old, new) if is_readable(change.path)]
    paths = {path for path in objects.paths(old) | objects.paths(new) if _is_the_projects(path)}
    moves = _moves_in(objects, old, new, _concerned(changed, paths))
    # A package may be new to these files, while another still asks for its old version.
    if added := {move.name for move in moves if move.is_direct and not move.before}:
        everywhere = {move.name: move for move in _moves_in(objects, old, new, paths) if move.name in added}
        return [everywhere.get(move.name, move) for move in moves]
    return moves


def _is_the_projects(path: str) -> bool:
    return (
        is_readable(path) and name_of(path) not in _ONLY_CHECKSUMS and role_of(f"{folder_of(path)}/_", "") != "vendored"
    )


def _moves_in(objects: Objects, old: str, new: str, paths: set[str]) -> list[Move]:
    moves: dict[str, Move] = {}
    own_names = set()
    for path, tree in product(sorted(paths), (old, new)):
        text = objects.read(tree, path)
        try:
            own_name, entries = _read(path, text.replace("\r\n", "\n"))
        except (*UNREADABLE, SyntaxError):
            if text != objects.read(old, path):
                raise Refusal(f"{path} can't be parsed.") from None
            continue
        own_names.add(own_name)
        for name, entry in entries:
            move = moves.setdefault(name, Move(name))
            (move.before if tree == old else move.after).add(entry)
    return [moves[name] for name in sorted(moves.keys() - own_names - {""})]


def _concerned(changed: list[str], paths: set[str]) -> set[str]:
    """With a manifest goes the lock file above it, and with a lock file go the manifests beside it."""
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[folder_of(path)].append(path)
    found = set(changed)
    for path in changed:
        found.update(by_folder[folder_of(path)] if is_lock_file(path) else ())
        if not path.endswith((".txt", ".in")):  # a list of requirements has no lock file
            locks = (list(filter(is_lock_file, by_folder[folder])) for folder in folders_above(path))
            found.update(next(filter(None, locks), ()))
    return found & paths


def _read(path: str, text: str) -> tuple[str, list[tuple[str, Entry]]]:
    """The project's own name, and its packages."""
    if text and (reader := reader_for(path)):
        manifest = reader(ManifestText(path, text))
        return (manifest.name, list(_entries(manifest))) if manifest else ("", [])
    facts = lock_reader(text) if text and (lock_reader := lock_reader_for(path)) else ()
    return "", [(fact.package, Entry(path, fact.version, fact.version, True)) for fact in facts if fact.version]


def _entries(manifest: Manifest) -> Iterator[tuple[str, Entry]]:
    for dependency in manifest.dependencies:
        is_locked = manifest.is_lock or manifest.ecosystem == "Go"
        yield dependency.name, _entry(manifest, dependency)._replace(is_locked=is_locked)


def _entry(manifest: Manifest, dependency: Dependency) -> Entry:
    version = dependency.version or lowest_allowed(dependency.wanted)
    is_from_elsewhere = dependency.private and not manifest.is_lock
    written = dependency.version or dependency.wanted
    return Entry(manifest.path, version, written, is_direct=dependency.direct, is_from_elsewhere=is_from_elsewhere)
