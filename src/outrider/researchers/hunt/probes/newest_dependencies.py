"""Runs the tests with the newest dependencies that the manifest allows, as someone who installs it today gets them."""

import re
from collections.abc import Iterator
from posixpath import normpath

from outrider.base.wording import counted, series
from outrider.discover.ground import Ground
from outrider.ecosystems.hunting import Unsupported, Upgrade
from outrider.ecosystems.records import SuiteRun
from outrider.researchers.hunt.probes.protocol import Fault
from outrider.researchers.hunt.probes.subjects import Subject, faults_in
from outrider.researchers.hunt.probes.suites import (
    SpareSuite,
    baseline_for,
    prepare,
    run_afresh,
    run_tests,
    tested_subjects,
)
from outrider.workbench.suite import Suite


def run(ground: Ground) -> list[Fault]:
    return faults_in(ground, tested_subjects(ground), lambda subject: _look(ground, subject))


def _look(ground: Ground, subject: Subject) -> Iterator[Fault]:
    with Suite(*ground) as usual, SpareSuite(*ground) as spare:
        if not (upgrade := subject.ecosystem.upgrade(subject.site(spare.runner))):
            return
        baseline = baseline_for(subject, usual, ground.head)
        prepare(spare, ground.head)
        if not (moved := _upgraded(subject, upgrade, spare)):
            return
        test = upgrade.test or subject.part.test
        if not (lost := _lost(subject, baseline, run_tests(subject, spare, test))):
            return
        control = run_afresh(subject, usual, ground.head, subject.part.test)
        again = run_tests(subject, spare, test)
    if not (lost := lost & _lost(subject, control, again)):
        return
    place, tests = subject.place(upgrade.manifest), sorted(lost)
    shown = [test for test in tests if again.outcome(test)] or again.having("broken")
    yield Fault(
        key=place.path,
        title=f"The newest allowed dependencies break {counted(len(tests), 'test')}: {series(moved)}",
        severity="correctness",
        place=place,
        expected=f"The tests pass with all versions that {upgrade.manifest} allows, as they do with the usual ones.",
        command=subject.typed(subject.part.setup, upgrade.command, test),
        output=f"Upgraded: {', '.join(moved)}\nNo longer passing: {series(tests, 10)}\n\n{again.messages(shown[:2])}",
    )


def _upgraded(subject: Subject, upgrade: Upgrade, spare: Suite) -> list[str]:
    """Gives the packages that moved."""
    if not (before := upgrade.versions()):
        raise Unsupported("its dependencies are not installed where they can be upgraded")
    if (ran := spare.runner.install(upgrade.command, subject.part)).status or ran.fault:
        raise Unsupported(f"the newest versions could not be installed: {ran.last_words}")
    after = sorted(upgrade.versions().items())
    return [f"{name} {before[name]} → {version}" for name, version in after if before.get(name, version) != version]


def _lost(subject: Subject, before: SuiteRun, after: SuiteRun) -> set[str]:
    """The tests that passed, and now fail or can't be loaded."""
    passed = set(filter(subject.part.is_about, before.having("passed")))
    lost = passed.intersection(after.having("failed"))
    broken = [test for test in after.having("broken") if before.outcome(test) != "broken"]
    if broken or (after.status and not after.cases):
        # A dependency that does not build by itself may only lack something on this machine.
        if _names_a_file(subject, after.messages(broken)):
            return lost | passed.difference(after.cases or ())
        if not lost:
            raise Unsupported("with the newest versions its tests could not be built here")
    return lost


def _names_a_file(subject: Subject, output: str) -> bool:
    words = map(normpath, re.findall(r"[\w./@+-]+", output))
    folder = f"{subject.part.folder}/"
    return any(word.removeprefix(folder) in subject.project.paths for word in words if not word.startswith("/"))
