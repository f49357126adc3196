"""Slots and whole runs of the tests, as the probes need them."""

from functools import cached_property

from msgspec.structs import replace

from outrider.base.text import shorten
from outrider.base.wording import duration
from outrider.discover.ground import Ground
from outrider.discover.inquiry import Skipped
from outrider.ecosystems.hunting import Unsupported
from outrider.ecosystems.records import SuiteRun
from outrider.researchers.hunt.probes.subjects import Subject, subjects_of
from outrider.workbench.slots import Slot
from outrider.workbench.suite import ALL_TESTS, NoBaseline, Suite

_LONGEST_SUITE = 300  # seconds


class SpareSuite(Suite):
    """In a slot that no proof uses, and that is emptied afterwards. So anything may be installed there."""

    @cached_property
    def slot(self) -> Slot:
        slot = Slot.free(self._bench.slots, "spare", self._base)
        slot.empty()
        return slot

    def __exit__(self, *_: object) -> None:
        try:
            if "slot" in vars(self):
                self.slot.empty()
        finally:
            super().__exit__()


def prepare(suite: Suite, head: str) -> None:
    if failure := suite.prepare(head):
        raise Unsupported(_one_line(failure.why))


def tested_subjects(ground: Ground) -> list[Subject]:
    """With those whose tests can't be run, of which `baseline_for` says so."""
    if not ground.commands.test:
        raise Skipped("there are no tests that can be run")
    untested = {part.title for part in ground.commands.untested}
    return [subject for subject in subjects_of(ground) if subject.part.test or subject.part.title in untested]


def baseline_for(subject: Subject, suite: Suite, head: str) -> SuiteRun:
    if not subject.part.test:
        raise Unsupported("its tests can't be run")
    try:
        baseline = suite.baseline(head)
    except NoBaseline as error:
        raise Unsupported(_one_line(error.failure.why)) from error
    if baseline.seconds > _LONGEST_SUITE:
        raise Unsupported(f"the tests take {duration(baseline.seconds)}, and would have to run several times")
    if not baseline.having("passed"):
        raise Unsupported("its test command names no test that passes")
    return baseline


def run_tests(subject: Subject, suite: Suite, command: str) -> SuiteRun:
    """In the slot as it is."""
    run = suite.runner.test(replace(subject.part, test=command), subject.project, ALL_TESTS)
    if run.fault:
        raise Unsupported(_one_line(run.fault))
    return run


def run_afresh(subject: Subject, suite: Suite, head: str, command: str) -> SuiteRun:
    prepare(suite, head)
    return run_tests(subject, suite, command)


def _one_line(text: str) -> str:
    first, *others = text.strip().split("\n")
    return shorten(" ".join([first, *map(str.strip, others[-2:])]), 400)
