"""All of a repository's manifests, and what they say together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from outrider.base.globs import matcher
from outrider.base.text import decode
from outrider.index.imports.paths import folders_above
from outrider.index.manifests import Reader, reader_for, requirements
from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.records import Dependency, Ecosystem, Manifest
from outrider.index.roles import role_of
from outrider.index.snapshot import Snapshot
from outrider.researchers.dependency_health.privacy import Privacy

_LARGEST = 32 * 1024 * 1024
_UNKNOWN_LOCKS = ("bun.lock", "bun.lockb")
_FIXTURES = re.compile(r"(^|/)(_*fixtures?_*|templates?|[^/]*\{\{[^/]*)/")
_VALID_NAME = re.compile(r"@?[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*", re.ASCII)


class Inventory:
    def __init__(self, index: Snapshot, exclude: Iterable[str] = ()) -> None:
        self._root = index.root.resolve()
        self._excluded = [matcher(glob) for glob in exclude]
        # The index leaves out most lock files, as generated or too large.
        self.paths = sorted({*index.files, *index.left_out()})
        self.notes: list[str] = []
        self.manifests: dict[str, Manifest] = {}
        self._by_folder: dict[tuple[Ecosystem, str], list[Manifest]] = defaultdict(list)
        self._unread: set[str] = set()
        self._known = set(self.paths)
        for path in self.paths:
            if (reader := reader_for(path)) and not self._is_foreign(path):
                self._add(path, reader)
            elif path.rpartition("/")[2] in _UNKNOWN_LOCKS and not self._is_foreign(path):
                self.notes.append(f"{path} is not read, so the versions that it locks were not checked.")
        self._privacy = Privacy(index, self.manifests.values())

    def read(self, path: str) -> str:
        file = self._root / path
        try:
            if file.resolve() != file or not file.is_file() or file.stat().st_size > _LARGEST:
                return ""
            data = file.read_bytes()
        except (OSError, RuntimeError):  # the latter is a loop of links
            return ""
        # PowerShell's `pip freeze >` writes UTF-16.
        text = data.decode("utf-16", errors="replace") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else decode(data)
        return text.replace("\r\n", "\n")

    def above(self, ecosystem: Ecosystem, path: str) -> list[Manifest]:
        """The manifests and lock files over this path, nearest first."""
        return [manifest for folder in folders_above(path) for manifest in self._by_folder.get((ecosystem, folder), ())]

    def is_in_doubt(self, path: str) -> bool:
        """Whether a manifest over it could not be read, or was passed over."""
        return not self._unread.isdisjoint(folders_above(path)) or bool(_FIXTURES.search(path))

    def reached(self, manifests: list[Manifest]) -> set[str]:
        """What installing these projects brings in, as far as lock files and the repository's own projects tell."""
        requires: dict[str, list[str]] = defaultdict(list)
        for dependency in (locked for manifest in manifests if manifest.is_lock for locked in manifest.dependencies):
            requires[dependency.name] += dependency.requires
        for own in self.manifests.values():
            if own.name and own.ecosystem == "PyPI" and manifests[0].ecosystem == "PyPI":
                requires[own.name] = [dependency.name for dependency in own.dependencies if not dependency.dev]
        pending = [
            dependency.name
            for own in manifests
            if not own.is_lock
            for dependency in own.dependencies
            if not dependency.dev
        ]
        found = set()
        while pending:
            found.add(name := pending.pop())
            pending += requires.pop(name, ())
        return found

    @cached_property
    def public(self) -> list[Dependency]:
        """The dependencies whose names may be sent to a server."""
        withheld = {(manifest.ecosystem, manifest.name) for manifest in self.manifests.values()}
        withheld |= {
            (dependency.ecosystem, dependency.name) for _, dependency in self._all() if self._is_private(dependency)
        }
        mixed = {path for path in self.manifests if any(manifest.other_index for manifest in self.above("PyPI", path))}
        withheld |= {("PyPI", dependency.name) for manifest, dependency in self._all() if manifest.path in mixed}
        return [
            dependency
            for manifest, dependency in self._all()
            if not self._is_private(dependency)
            and _VALID_NAME.fullmatch(dependency.name)
            and ((dependency.ecosystem, dependency.name) not in withheld or self._records_sources(manifest))
            and not self._is_excluded(manifest)
        ]

    def count_withheld(self) -> int:
        own = {manifest.name for manifest in self.manifests.values()}
        listed = {dependency.name for manifest, dependency in self._all() if not self._is_excluded(manifest)}
        return len(listed - own - {dependency.name for dependency in self.public})

    def private_settings(self) -> list[str]:
        """The files and variables for which names were withheld."""
        rules = (self._privacy.rule_for(dependency) for _, dependency in self._all() if not dependency.private)
        return sorted({rule.source for rule in rules if rule})

    def _is_private(self, dependency: Dependency) -> bool:
        return dependency.private or self._privacy.rule_for(dependency) is not None

    def _is_excluded(self, manifest: Manifest) -> bool:
        return any(matches(manifest.path) for matches in self._excluded)

    @staticmethod
    def _records_sources(manifest: Manifest) -> bool:
        return manifest.is_lock and not manifest.path.endswith(("pdm.lock", "pnpm-lock.yaml"))

    def _all(self) -> Iterator[tuple[Manifest, Dependency]]:
        return ((manifest, dependency) for manifest in self.manifests.values() for dependency in manifest.dependencies)

    @staticmethod
    def _is_foreign(path: str) -> bool:
        """Vendored, or a test's data. The requirements of the tests themselves are the project's."""
        if re.fullmatch(r"tests?/requirements[^/]*(/[^/]+)?", path):
            return False
        return role_of(f"{path.rpartition('/')[0]}/_", "") in ("test", "vendored") or bool(_FIXTURES.search(path))

    def _add(self, path: str, reader: Reader) -> None:
        folder = path.rpartition("/")[0]
        try:
            manifest = self.manifests.get(path) or reader(ManifestText(path, self.read(path)))
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            self.notes.append(f"{path} could not be parsed, so its dependencies were not checked.")
            self._unread |= set() if "lock" in path.rpartition("/")[2] else {folder}
            return
        if not manifest:
            return
        if reader is requirements.requirements:
            folder = requirements.project_folder(folder)
        self._by_folder[manifest.ecosystem, folder] += self._with_included(manifest, folder)

    def _with_included(self, manifest: Manifest, folder: str) -> list[Manifest]:
        """Files that include one another are installed together, so one's private index serves them all."""
        group, pending = {manifest.path: manifest}, list(manifest.includes)
        while pending:
            if (path := pending.pop()) not in self._known:
                self._unread.add(folder)
            elif path not in group:
                group[path] = self.manifests.get(path) or requirements.requirements(ManifestText(path, self.read(path)))
                pending += group[path].includes
        if any(manifest.other_index for manifest in group.values()):
            for path, member in group.items():
                group[path] = member._replace(dependencies=[one._replace(private=True) for one in member.dependencies])
        self.manifests |= group
        return list(group.values())
