"""Finds tests that pass in the usual order and fail in another."""

import re
from collections.abc import Iterator

from outrider.base.wording import counted, series
from outrider.discover.ground import Ground
from outrider.ecosystems.hunting import Unsupported
from outrider.ecosystems.records import SuiteRun
from outrider.index.locations import Location
from outrider.researchers.hunt.probes.protocol import Fault
from outrider.researchers.hunt.probes.subjects import Subject, faults_in
from outrider.researchers.hunt.probes.suites import baseline_for, run_afresh, tested_subjects
from outrider.workbench.suite import Suite

_CONFIRMATIONS = 2  # so a test that fails at random is taken for one of these once in 64 times at most
_SECONDS_FOR_ORDERS = 180  # a slow suite gets only the first
_NUMBER = re.compile(r" \[\d+\]$")


def run(ground: Ground) -> list[Fault]:
    return faults_in(ground, tested_subjects(ground), lambda subject: _look(ground, subject))


def _look(ground: Ground, subject: Subject) -> Iterator[Fault]:
    with Suite(*ground) as suite:
        if not (reordering := subject.ecosystem.reordering(subject.site(suite.runner))):
            return
        baseline, reported = baseline_for(subject, suite, ground.head), set[str]()
        for command in reordering.others[: max(1, int(_SECONDS_FOR_ORDERS / (baseline.seconds + 1)))]:
            other = run_afresh(subject, suite, ground.head, command)
            if not other.having("passed", "failed"):
                raise Unsupported("its tests did not run in another order")
            suspects = _passing(baseline).intersection(other.having("failed"))
            suspects = {test for test in suspects if _file_of(subject, test) not in reported}
            for _ in range(_CONFIRMATIONS):
                if suspects:
                    suspects &= _passing(run_afresh(subject, suite, ground.head, reordering.usual))
                if suspects:
                    suspects &= set(run_afresh(subject, suite, ground.head, command).having("failed"))
            by_file: dict[str, list[str]] = {}
            for test in sorted(suspects):
                by_file.setdefault(_file_of(subject, test), []).append(test)
            reported.update(by_file)
            yield from (_fault(subject, file, tests, command, other) for file, tests in by_file.items() if file)
        if "" in reported:
            raise Unsupported("some tests fail in another order, but their files can't be told")


def _passing(run: SuiteRun) -> set[str]:
    """Namesakes are numbered in the order in which they ran, so all of them must pass."""
    failing = {_NUMBER.sub("", test) for test in run.having("failed")}
    return {test for test in run.having("passed") if _NUMBER.sub("", test) not in failing}


def _file_of(subject: Subject, test: str) -> str:
    return subject.ecosystem.file_of_test(test.removeprefix(f"{subject.part.folder}/"), subject.project)


def _fault(subject: Subject, file: str, tests: list[str], command: str, other: SuiteRun) -> Fault:
    place = _place(subject, file, tests[0])
    return Fault(
        key=place.path,
        title=f"Another order of the tests breaks {counted(len(tests), 'test')} in {place.path}",
        severity="operability",
        place=place,
        expected="A test passes whichever tests ran before it, as these do in the usual order.",
        command=subject.typed(subject.part.setup, command),
        output=f"Failing: {series(tests, 10)}\n\n{other.messages(tests[:2])}",
    )


def _place(subject: Subject, file: str, test: str) -> Location:
    """The first line with the test's own name, less its groups, parameters and subtests."""
    name = re.split(r" ?\[|/", test.partition("::")[2].rpartition(" > ")[2])[0]
    text = subject.project.read(file)
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) if name else None
    return subject.place(file, text.count("\n", 0, found.start()) + 1 if found else 1)
