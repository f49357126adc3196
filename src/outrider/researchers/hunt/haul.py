"""Taking from a hunter's worktree only the tests that it names, each onto a clean tree."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.text import decode
from outrider.discover.ground import Ground
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.roles import role
from outrider.proof import testcode
from outrider.researchers.hunt.records import Claim
from outrider.workbench.objects import Blob
from outrider.workbench.worktrees import Worktree

_LARGEST_FILE = 1024 * 1024


class Catch(NamedTuple):
    claim: Claim
    tree: str  # the clean one, with only this claim's test files added
    agent: str


class Haul:
    def __init__(self, ground: Ground, worktree: Worktree, claims: Sequence[Claim]) -> None:
        self._objects, self._head, self._worktree = ground.bench.objects, ground.head, worktree
        changed = [path for path in worktree.changed_since(ground.head) if worktree.is_file(path)]
        filtered = ground.bench.filters.of(changed, [ground.head])
        self._written = [path for path in changed if path not in filtered and _is_plain(worktree.folder / path)]
        plain = [_with_plain_paths(claim, worktree) for claim in claims]
        self._claims = [self._with_its_tests_name(claim, plain) for claim in plain]

    def catches(self, agent: str) -> list[Catch]:
        return [Catch(claim, self._tree_for(claim), agent) for claim in self._claims]

    def _with_its_tests_name(self, claim: Claim, claims: list[Claim]) -> Claim:
        """Claims that share a file with as many new tests are taken to be in their order. The trap will tell."""
        path, sharing = claim.test_file, [other for other in claims if other.test_file == claim.test_file]
        if claim.test or path not in self._written:
            return claim
        old, new = self._objects.read(self._head, path).encode(), (self._worktree.folder / path).read_bytes()
        names = testcode.changed_names(old, new)
        tests = [name for name in names if name.lower().startswith("test")] or names
        return replace(claim, test=tests[sharing.index(claim)]) if len(tests) == len(sharing) else claim

    def _tree_for(self, claim: Claim) -> str:
        """With its test file, and the new fixtures and helpers that this names."""
        objects, head, path = self._objects, self._head, claim.test_file
        if path not in self._written:
            return head
        text = decode((self._worktree.folder / path).read_bytes())
        claimed = {other.test_file for other in self._claims}
        helpers = (other for other in self._written if role(other) == "test" and other not in claimed)
        taken = {path, *(helper for helper in helpers if any(_uses(text, name) for name in self._offered_by(helper)))}
        staged = objects.changes(head, self._worktree.stage(taken))
        blobs: dict[str, Blob | None] = {change.path: change.new for change in staged if change.path in taken}
        sharing = {other.test for other in self._claims if other.test_file == path} - {claim.test, ""}
        if sharing and (blob := blobs.get(path)):
            alone = _without(sharing, claim.test, objects.data(blob), objects.read(head, path), language_of(path))
            blobs[path] = objects.store(alone, blob.mode)
        return objects.overlay(head, blobs)

    def _offered_by(self, path: str) -> set[str]:
        """The names by which a test could use what is new in this file. One with new tests is a draft, and has none."""
        file, is_new = PurePosixPath(path), path not in self._objects.paths(self._head)
        if not language_of(path):
            return {file.name} if is_new else set()
        old, new = self._objects.read(self._head, path).encode(), (self._worktree.folder / path).read_bytes()
        gained = testcode.names_in(new) - testcode.names_in(old)
        if any(name.lower().startswith("test") for name in gained):
            return set()
        return gained | {file.stem} if is_new else gained


def _is_plain(file: Path) -> bool:
    return not file.is_symlink() and file.stat().st_size <= _LARGEST_FILE


def _uses(test: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", test)) and name not in testcode.names_in(test.encode())


def _without(names: set[str], own: str, data: bytes, old: str, language: str) -> bytes:
    """Less the tests of other claims, each with the new class or module that only it is in."""
    if not language:
        return data
    before = {definition.name for definition in parse(old.encode(), language).outline.definitions}
    new = [definition for definition in parse(data, language).outline.definitions if definition.name not in before]
    dropped: set[int] = set()
    for outer in new:
        inside = {inner.name for inner in new if outer.start <= inner.start and inner.end <= outer.end}
        if inside & names and own not in inside:
            dropped.update(range(outer.start, outer.end + 1))
    return b"\n".join(line for number, line in enumerate(data.split(b"\n"), 1) if number not in dropped)


def _with_plain_paths(claim: Claim, worktree: Worktree) -> Claim:
    def inside(text: str) -> str:
        return text.replace(f"{worktree.folder}/", "").strip()

    def plain(path: str) -> str:
        return str(PurePosixPath(inside(path))) if inside(path) else ""

    test_file, _, name = claim.test_file.partition("::")
    return replace(
        claim,
        title=inside(claim.title),
        expected=inside(claim.expected),
        actual=inside(claim.actual),
        path=plain(claim.path),
        test_file=plain(test_file),
        test=(claim.test or name).rpartition("::")[2],
        expectation=replace(claim.expectation, path=plain(claim.expectation.path)),
    )
