"""A hunter's turn on the workbench, and taking from it only the tests that it names."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.base.text import decode
from outrider.discover.ground import Ground
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.roles import role
from outrider.index.store import read_index
from outrider.proof import testcode
from outrider.proof.choosing import tests_near
from outrider.researchers.hunt.aids import Aids
from outrider.researchers.hunt.areas import Area
from outrider.researchers.hunt.leads.records import Lead
from outrider.researchers.hunt.records import Claim, Claims
from outrider.researchers.hunt.scope import Scope
from outrider.workbench.agents_tool import AgentsTool
from outrider.workbench.objects import Blob
from outrider.workbench.suite import Suite
from outrider.workbench.worktrees import Worktree

_LEADS_EXPLAINED, _TESTS_NAMED, _MOST_KNOWN, _MOST_CLAIMS = 8, 4, 40, 30
_LARGEST_FILE = 1024 * 1024


class Catch(NamedTuple):
    claim: Claim
    tree: str  # the clean one, with only this claim's test files added
    agent: str


class Hunter(NamedTuple):
    ground: Ground
    panel: Panel
    scope: Scope
    aids: Aids
    goal: str

    def hunt(self, area: Area, known: Sequence[Proposal], suite: Suite) -> list[Catch]:
        """Raises AgentError."""
        head, files = self.ground.head, self.scope.files
        values, material = self._values(area, known), "\n".join(_code_of(area, files))
        worktree, tool = suite.lend(head), AgentsTool(suite, head)

        def run_command(command: str, should_stop: Callable[[], bool]) -> tuple[int, str]:
            return tool(f"{self.aids.preamble}\n{command}", should_stop)

        seconds = self.ground.bench.settings.loop.agent_timeout_sec
        question = Question(
            "hunt", "A", "write", values | {"minutes": max(1, seconds // 60)}, material, seconds=seconds
        )
        answer, agent = self.panel.ask(question._replace(run_command=run_command, folder=worktree.folder), Claims)
        if len(answer.findings) > _MOST_CLAIMS:
            self.panel.warn(
                f"{agent} made {len(answer.findings)} claims, and only the first {_MOST_CLAIMS} are checked."
            )
        claims = [_with_plain_paths(claim, worktree) for claim in answer.findings[:_MOST_CLAIMS]]
        written = self._written(worktree)
        claims = [self._with_its_tests_name(claim, claims, written, worktree) for claim in claims]
        return [Catch(claim, self._tree_for(claim, claims, written, worktree), agent) for claim in claims]

    def _values(self, area: Area, known: Sequence[Proposal]) -> dict[str, Any]:
        paths = {lead.path for lead in area.leads}
        names = {path: [lead.name.rpartition(".")[2] for lead in area.leads if lead.path == path] for path in paths}
        near = read_index(self.scope.files.root, lambda index: list(dict.fromkeys(tests_near(index, names))))
        here = [finding for finding in known if finding.locations[0].path in paths]
        return {
            "goal": self.goal,
            "lens": area.lens,
            "leads": [_explained(lead) for lead in area.leads[:_LEADS_EXPLAINED]],
            "known": [f"{found.locations[0].definition}: {found.title}" for found in here[:_MOST_KNOWN]],
            "since": self.scope.change.commit if self.scope.change else "",
            "command": self.ground.commands.test,
            "tests": near[:_TESTS_NAMED],
            "advice": self.aids.advice,
        }

    def _written(self, worktree: Worktree) -> list[str]:
        head = self.ground.head
        changed = [path for path in worktree.changed_since(head) if worktree.is_file(path)]
        filtered = self.ground.bench.filters.of(changed, [head])
        files = {path: worktree.folder / path for path in changed if path not in filtered}
        return [path for path, file in files.items() if not file.is_symlink() and file.stat().st_size <= _LARGEST_FILE]

    def _with_its_tests_name(self, claim: Claim, claims: list[Claim], written: list[str], worktree: Worktree) -> Claim:
        """Claims that share a file with as many new tests are taken to be in their order. The trap will tell."""
        path, sharing = claim.test_file, [other for other in claims if other.test_file == claim.test_file]
        if claim.test or path not in written:
            return claim
        old = self.ground.bench.objects.read(self.ground.head, path).encode()
        names = testcode.changed_names(old, (worktree.folder / path).read_bytes())
        tests = [name for name in names if name.lower().startswith("test")] or names
        return replace(claim, test=tests[sharing.index(claim)]) if len(tests) == len(sharing) else claim

    def _tree_for(self, claim: Claim, claims: Sequence[Claim], written: list[str], worktree: Worktree) -> str:
        """With its test file, and the new fixtures and helpers that this names."""
        objects, head, path = self.ground.bench.objects, self.ground.head, claim.test_file
        if path not in written:
            return head
        text, tracked = decode((worktree.folder / path).read_bytes()), objects.paths(head)
        tests_of_others = {other.test_file for other in claims} - {path}
        new = (other for other in written if role(other) == "test" and other not in {*tracked, *tests_of_others})
        taken = {path, *(other for other in new if _is_named_in(text, other))}
        staged = objects.changes(head, worktree.stage(taken))
        blobs: dict[str, Blob | None] = {change.path: change.new for change in staged if change.path in taken}
        sharing = {other.test for other in claims if other.test_file == path} - {claim.test, ""}
        if sharing and (blob := blobs.get(path)):
            alone = _without(sharing, claim.test, objects.data(blob), objects.read(head, path), language_of(path))
            blobs[path] = objects.store(alone, blob.mode)
        return objects.overlay(head, blobs)


def _is_named_in(test: str, path: str) -> bool:
    """A draft that was left lying around may have the name of the test itself."""
    name = PurePosixPath(path).stem if language_of(path) else PurePosixPath(path).name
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


def _explained(lead: Lead) -> str:
    related = ", ".join(f"{place.path}:{place.start}" for place in lead.related)
    return f"{lead.path}:{lead.start} {lead.name}: {lead.reason}" + (f" See {related}." if related else "")


def _code_of(area: Area, files: Files) -> Iterator[str]:
    for lead in sorted(area.leads, key=lambda lead: (lead.path != area.leads[0].path, lead.path, lead.start)):
        yield f"==> {lead.path} {lead.name}"
        lines = files.excerpt(lead.path, lead.start, lead.end)
        yield from (f"{number}: {line}" for number, line in enumerate(lines, lead.start))
