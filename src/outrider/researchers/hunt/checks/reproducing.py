"""From a claim to a reproduction, check by check. The cheap ones come first."""

from pathlib import Path
from typing import NamedTuple

from outrider.base.text import decode, shorten
from outrider.base.wording import series
from outrider.discover.ground import Ground
from outrider.discover.records import Reproduction
from outrider.ecosystems.records import Selection, SuiteRun
from outrider.index.disk_files import Files
from outrider.index.languages import language_of
from outrider.index.locations import Location
from outrider.index.roles import role
from outrider.index.store import read_own_index
from outrider.proof import testcode
from outrider.proof.changed_files import files_between
from outrider.proof.choosing import Costs, tests_near
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.failing_test import DEFECT
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal
from outrider.researchers.hunt.checks import mend, quotation, stand_ins
from outrider.researchers.hunt.checks.executing import is_alike, is_in_the_traceback, springs_a_trap
from outrider.researchers.hunt.haul import Catch
from outrider.researchers.hunt.records import Claim, Unproven
from outrider.workbench.suite import Suite

_SECONDS_FOR_OLD_TESTS = 10


class Reproduced(NamedTuple):
    reproduction: Reproduction
    is_seen_to_execute: bool  # else only its mend ties it to the accused code
    stand_ins: list[str]  # what its test replaces, none of it the accused code
    mend: mend.Tried | None


class Reproducer(NamedTuple):
    """Each check raises Unproven."""

    ground: Ground
    files: Files  # of the head
    suite: Suite

    def accused(self, claim: Claim) -> Location:
        """The definition that holds the accused line, or else that line."""
        path, objects = claim.path, self.ground.bench.objects
        if path not in objects.paths(self.ground.head) or not self.files.is_file(path) or role(path) != "source":
            raise Unproven("place", f"{shorten(path, 100)} is no file of the project's own source")
        if Path(self.files.root, path).is_symlink() or not 1 <= claim.line <= len(self.files.lines(path)):
            raise Unproven("place", f"{path} has no line {claim.line}")
        around = self.files.around(path, claim.line)
        if not around:
            return Location(path, claim.line, claim.line)
        return Location(path, around.start, around.end, around.qualified_name)

    def reproduce(self, catch: Catch, accused: Location) -> Reproduced:
        claim, objects, head = catch.claim, self.ground.bench.objects, self.ground.head
        expectation = quotation.looked_up(claim.expectation, objects, head)
        if not (added := self._added_code(catch)).get(claim.test_file, "").strip():
            raise Unproven("test", f"it left no new test in {shorten(claim.test_file, 100)}")
        replaced = self._stand_ins(added, catch.tree, accused)
        progress, run = self._three_failures(catch)
        failure = run.messages(list(progress.tests))
        found = Reproduction(
            test=added[claim.test_file],
            command=self.ground.commands.test,
            output=failure,
            commit=head,
            test_file=claim.test_file,
            tests=progress.tests,
            expectation=expectation,
            selection=progress.selection or Selection(),
            patch=objects.patch(head, catch.tree),
        )
        is_steady = is_alike(failure, progress.failure)
        is_executed = is_in_the_traceback(found, accused) or springs_a_trap(
            found, claim.path, claim.line, self.suite, is_steady
        )
        name = accused.definition or claim.path
        if is_executed is False:
            raise Unproven("executes", f"its test fails without executing {name}")
        tried = mend.tried(claim, found, self._old_tests_near(accused), self.suite, head) if claim.mend else None
        # No trap can be put in a table, a pattern or a script. There, a change that makes the test pass will do.
        if not is_executed and not (tried and tried.passes and tried.touches(accused)):
            raise Unproven("executes", f"neither a trap nor a mend shows that its test executes {name}")
        return Reproduced(found, bool(is_executed), replaced, tried)

    def _added_code(self, catch: Catch) -> dict[str, str]:
        objects, head, added = self.ground.bench.objects, self.ground.head, {}
        for file in files_between(objects, head, catch.tree):
            lines = mend.hunks_of(objects.diff(head, catch.tree, f":(literal){file.path}")).split("\n")
            new_lines = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            added[file.path] = new_lines if file.old else decode(file.new)
        return added

    def _stand_ins(self, added: dict[str, str], tree: str, accused: Location) -> list[str]:
        read = self.ground.bench.objects.read
        replaced = [
            name for path, code in added.items() for name in stand_ins.replaced_by(code, read(tree, path), path)
        ]
        if replaced:
            own = read_own_index(
                self.files.root, lambda index: list(stand_ins.of_the_accused(replaced, accused, index))
            )
            if own:
                raise Unproven(
                    "mock", f"its test replaces {shorten(series(own), 200)}, which is the project's own code"
                )
        return replaced

    def _three_failures(self, catch: Catch) -> tuple[Progress, SuiteRun]:
        """The first two are those that `fix` asks of any test, so the finding can be half of its fix."""
        head, claim = self.ground.head, catch.claim
        gate = Gate(self.ground.bench, self.suite, Subject(claim.title, "", DEFECT.name), head)
        try:
            progress = DEFECT.check_test(gate, Progress(kind=DEFECT.name, base=head, draft=catch.tree)).progress
        except Refusal as refusal:
            raise Unproven("test", shorten(str(refusal), 400)) from None
        run = self.suite.run(catch.tree, progress.selection or Selection())
        if run.fault or not run.status or any(run.outcome(test) != "failed" for test in progress.tests):
            raise Unproven("test", "It failed twice, but not a third time.")
        if rewritten := sorted({*run.touched} - {*gate.baseline().touched}):
            raise Unproven("mock", f"its test rewrites {series(rewritten)}")
        return progress, run

    def _old_tests_near(self, accused: Location) -> list[str]:
        objects, head, baseline = self.ground.bench.objects, self.ground.head, self.suite.baseline(self.ground.head)
        if not baseline.cases:
            return []
        names = {accused.path: [accused.definition.rpartition(".")[2]]}
        near = read_own_index(self.files.root, lambda index: list(tests_near(index, names)))
        own = [accused.path] if testcode.split(accused.path, self.files.data(accused.path))[1] else []
        others = (path for path in self.files.paths if role(path) == "test" and language_of(path))
        return Costs(baseline, objects, head).within(_SECONDS_FOR_OLD_TESTS, [*own, *near, *others])
