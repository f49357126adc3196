"""Running a repository's tests on one tree after another, in a slot that is cleared before each run.

Set-up has the network only in an emptied slot, and on a tree that holds nothing unreviewed. A changed manifest waits
for the reviewer. Set-up may also build from other files, and on an agent's change to those it has only the rights of
the tests. If that fails, it waits too.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Self

from msgspec.structs import replace

from outrider.base.errors import OutriderError
from outrider.base.fingerprints import digest
from outrider.ecosystems.detecting import project_in
from outrider.ecosystems.files import is_kept_after_relock
from outrider.ecosystems.protocol import Project, reader_of
from outrider.ecosystems.records import Commands, Part, Selection, SuiteRun
from outrider.workbench.bench import Workbench
from outrider.workbench.combining import combine
from outrider.workbench.parts import joined, selections
from outrider.workbench.running import Runner
from outrider.workbench.setting_up import Failure, SetUp, steering_changes
from outrider.workbench.slots import Slot
from outrider.workbench.worktrees import Worktree

ALL_TESTS = Selection()

_MOST_LITTER = 2000


class NoBaseline(OutriderError):
    """The tests can't be run even without the change."""

    def __init__(self, commit: str, failure: Failure) -> None:
        super().__init__(f"The tests can't be run at {commit[:12]}, since {failure.why}\n{failure.withheld}".strip())
        self.failure = failure


class Unlockable(Exception):
    """A changed manifest asks for what can't be had."""


class Suite:
    def __init__(self, bench: Workbench, commands: Commands, base: str, approve: Callable[[], None] | None = None):
        """With `approve`, all trees but the base's are unreviewed until that has returned without an error."""
        self.commands, self.objects = commands, bench.objects
        self._bench, self._base, self._approve = bench, base, approve
        self.seconds = 0  # for each run from now on, if that is less than the config allows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "slot" in vars(self):
            self.slot.close()

    @cached_property
    def slot(self) -> Slot:
        projects = [(part.folder, part.ecosystem, part.is_borrowed, part.setup) for part in self.commands.projects]
        return Slot.free(self._bench.slots, digest(projects)[:8], self._base)

    @property
    def worktree(self) -> Worktree:
        return self.slot.worktree

    @property
    def runner(self) -> Runner:
        return self._bench.runner(self.worktree, self.commands, seconds=self.seconds)

    def run(self, tree: str, only: Selection = ALL_TESTS) -> SuiteRun:
        """Where a selection can't be run, all tests are."""
        if failure := self.prepare(tree):
            return SuiteRun(1, "", fault=failure.why)
        runs = dict(self._runs(tree, only))
        if any(run.is_partial and not run.cases and not run.fault for run in runs.values()):
            return self.run(tree)
        return self._joined(runs)

    def run_variant(self, original: str, tree: str, only: Selection, seconds: int = 0) -> SuiteRun:
        """No selection is widened, and the run may take these `seconds` at most."""
        if fault := self.prepare_variant(original, tree):
            return SuiteRun(1, "", fault=fault)
        usual, self.seconds = self.seconds, seconds or self.seconds
        try:
            return self._joined(dict(self._runs(tree, only)))
        finally:
            self.seconds = usual

    def prepare_variant(self, original: str, tree: str) -> str:
        """For a tree that is made from another, and that no reviewer sees: it never has the network. Gives a fault."""
        set_up = SetUp(self._bench, self.slot, self.commands)
        if not set_up.reuse_for(tree):
            if failure := self.prepare(original):
                return failure.why
            self.slot.hold(tree)
        if set_up.needs_rebuilding(tree) and not set_up.rebuild(tree):
            return "it could not be built without the network"
        return ""

    def project(self, tree: str, part: Part) -> Project:
        read = partial(self.objects.read, tree)
        return project_in(part.folder, Project(self.objects.paths(tree), read, self._bench.checkout))

    def baseline(self, commit: str, anew: bool = False) -> SuiteRun:
        """Raises NoBaseline unless each project has loaded its tests."""
        return self._bench.baselines.of(self._key(commit), lambda: self._sound_run(commit), anew)

    def remember(self, tree: str, run: SuiteRun) -> None:
        if not run.is_partial:
            self._bench.baselines.remember(self._key(tree), run)

    def prepare(self, tree: str) -> Failure | None:
        """The slot gets that tree's files, and is set up for them. What is unreviewed never has the network."""
        set_up = SetUp(self._bench, self.slot, self.commands)
        has_new_manifest = self._approve and steering_changes(self.objects, self._base, tree, self.commands)
        if has_new_manifest and self._runs_a_set_up(tree):
            self._get_approval()
        if not set_up.reuse_for(tree):
            if not self._is_unreviewed(tree) or not self._runs_a_set_up(tree):
                return set_up.afresh(tree)
            if failure := set_up.afresh(self._base):
                raise NoBaseline(self._base, failure)
            self.slot.hold(tree)
        if not set_up.needs_rebuilding(tree) or set_up.rebuild(tree):
            return None
        if self._is_unreviewed(tree):
            self._get_approval()
        return set_up.afresh(tree)

    def locked_again(self, tree: str) -> str:
        """The tree with its lock files in line with its manifests."""
        changed = steering_changes(self.objects, self._base, tree, self.commands)
        parts = [
            part
            for part in (self._bench.detector.set_up_at(tree, self.commands).projects if changed else ())
            if part.relock and any(part.is_about(path) for path in changed)
        ]
        if not parts:
            return self.objects.tree_of(tree)
        self._get_approval()
        self.slot.empty()
        self.worktree.fill(tree)
        for part in parts:
            if why := self.runner.set_up(part, part.relock):
                raise Unlockable(why)
        modified = set(self.worktree.modified())
        return self.worktree.stage(
            path for path in self.worktree.strays() if is_kept_after_relock(path, is_new=path not in modified)
        )

    def lend(self, tree: str) -> Worktree:
        """To an agent or a hook: it has the files of `tree`, but is set up at the base, which alone is trusted."""
        if failure := self.prepare(self._base):
            raise NoBaseline(self._base, failure)
        if tree != self._base:
            self.slot.hold(tree)
        self.slot.lend(tree)
        return self.worktree

    def is_built_for(self, tree: str) -> bool:
        return not SetUp(self._bench, self.slot, self.commands).needs_rebuilding(tree)

    def combined(self, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The change from `base` to `theirs` on `ours`, and the files in that tree that are in conflict."""
        self.slot.hold(ours)
        return combine(self.worktree, base, ours, theirs)

    def _runs_a_set_up(self, tree: str) -> bool:
        return bool(self._bench.detector.set_up_at(tree, self.commands).setup)

    def _is_unreviewed(self, tree: str) -> bool:
        return bool(self._approve and self.objects.changes(self._base, tree))

    def _get_approval(self) -> None:
        if self._approve:
            self._approve()
            self._approve = None

    def _sound_run(self, commit: str) -> SuiteRun:
        if failure := self.prepare(commit) or self._wrong_origin():
            raise NoBaseline(commit, failure)
        runs = {}
        for part, run in self._runs(commit, ALL_TESTS):
            runs[part] = run
            if run.fault or run.has_loaded_nothing:
                self.slot.record(None)  # whatever the user mends, the next try starts afresh
                said = run.messages(run.having("broken"))
                why = f"`{part.test}` ends with status {run.status} and names no test that ran:\n{said}"
                raise NoBaseline(commit, Failure(part, run.fault) if run.fault else Failure(part, why, run.withheld))
        return self._joined(runs)

    def _wrong_origin(self) -> Failure | None:
        found = (Failure(part, self.runner.wrong_origin(part)) for part in self.commands.projects)
        return next((failure for failure in found if failure.why), None)

    def _runs(self, tree: str, only: Selection) -> Iterator[tuple[Part, SuiteRun]]:
        paths, runner = self.objects.paths(tree), self.runner
        repository = Project(paths, reader_of(self.worktree.folder), self._bench.checkout)
        chosen = selections(self.commands, replace(only, files=tuple(filter(paths.__contains__, only.files))))
        return ((part, runner.test(part, project_in(part.folder, repository), own)) for part, own in chosen.items())

    def _joined(self, runs: dict[Part, SuiteRun]) -> SuiteRun:
        run = replace(joined(self.commands, runs), touched=tuple(self.worktree.modified()))
        strays = [] if run.is_partial else self.worktree.strays()
        return replace(run, litter=tuple(path for path in strays[:_MOST_LITTER] if path not in run.touched))

    def _key(self, tree: str) -> str:
        tests = [(part.folder, part.test) for part in self.commands.projects]
        return digest([self.objects.tree_of(tree), tests, self._bench.surroundings(self.commands)])
