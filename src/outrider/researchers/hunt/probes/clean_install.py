"""Builds each package as it would be published, installs it in an empty place, imports it and starts its commands."""

import re
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from outrider.base.wording import series
from outrider.discover.ground import Ground
from outrider.ecosystems.hunting import CLEAN, Crash, Release, Start, Unsupported
from outrider.ecosystems.records import Commands
from outrider.researchers.hunt.probes.protocol import Fault
from outrider.researchers.hunt.probes.subjects import Subject, faults_in, subjects_of
from outrider.researchers.hunt.probes.suites import SpareSuite, prepare
from outrider.workbench.running import Ran, Runner

_MOST_PACKAGES, _MOST_STARTS = 8, 40
_SECONDS_TO_START, _SECONDS_TO_LIST = 20, 120
_OUTPUT_SHOWN = 3000
_GOING_THERE = f'cd "${CLEAN}"'


def run(ground: Ground) -> list[Fault]:
    subjects, tried = list(subjects_of(ground)), 0
    with SpareSuite(ground.bench, Commands(), ground.head) as suite:
        names = _names_of(subjects, suite.runner)

        def look(subject: Subject) -> Iterator[Fault]:
            nonlocal tried
            if not (release := subject.ecosystem.release(subject.site(suite.runner))):
                return
            # An installer would take the published one, which may be older.
            if any((subject.ecosystem.name, name) in names for name in release.needs if name != release.name):
                raise Unsupported("it depends on another package of this repository")
            if (tried := tried + 1) > _MOST_PACKAGES:
                raise Unsupported(f"only {_MOST_PACKAGES} packages are tried")
            prepare(suite, ground.head)
            with tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True) as name:
                yield from _Trial(subject, release, suite.runner, Path(name).resolve()).faults()

        return faults_in(ground, subjects, look)


def _names_of(subjects: list[Subject], runner: Runner) -> set[tuple[str, str]]:
    names = set()
    for subject in subjects:
        with suppress(Unsupported):
            if release := subject.ecosystem.release(subject.site(runner)):
                names.add((subject.ecosystem.name, release.name))
    return names


class _Trial:
    def __init__(self, subject: Subject, release: Release, runner: Runner, folder: Path) -> None:
        self._subject, self._release, self._folder = subject, release, folder
        self._runner = runner.also_writing(folder)

    def faults(self) -> Iterator[Fault]:
        release = self._release
        self._require(release.prepare, "it could not be prepared for a build")
        if release.build and (built := self._online(release.build)).status:
            yield self._unbuildable(built)
            return
        if release.install:
            self._require(f"{_GOING_THERE} && {release.install}", "its package could not be installed")
        listed = self._in_the_clean_place(release.listing, _SECONDS_TO_LIST).output if release.listing else ""
        starts = list(release.starts(listed))
        yield from self._of_starts(starts[:_MOST_STARTS])
        if len(starts) > _MOST_STARTS:
            raise Unsupported(f"only {_MOST_STARTS} of its {len(starts)} imports and commands were tried")

    def _unbuildable(self, built: Ran) -> Fault:
        release = self._release
        is_the_packages = not built.fault and release.control and not self._online(release.control).status
        if not is_the_packages or not (again := self._online(release.build)).status or again.fault:
            raise Unsupported(f"its package could not be built here: {built.last_words}")
        title = f"{release.name} builds from the repository, but not from what would be published"
        expected = "What is published has every file that its build needs."
        place, command = self._subject.place(release.manifest), self._typed()
        return Fault(f"{place.path}: build", title, "correctness", place, expected, command, again.output)

    def _of_starts(self, starts: list[Start]) -> Iterator[Fault]:
        crashes: dict[str, tuple[Start, Crash, Ran]] = {}  # the first of each cause
        unexplained: dict[str, Ran] = {}
        for start in starts:
            crash, ran = self._start(start)
            if crash and crash.cause not in crashes and self._start(start)[0] == crash:
                crashes[crash.cause] = start, crash, ran
            elif not crash and start.must_succeed and (ran.status or ran.fault):
                unexplained[start.title] = ran
        # Only now, as what is optional must not hide another crash.
        for start, crash, ran in crashes.values():
            if crash.unless_after:
                self._require(f"{_GOING_THERE} && {crash.unless_after}", "its optional parts could not be installed")
            if not crash.unless_after or self._start(start)[0] == crash:
                yield self._fault(start, crash, ran)
        if unexplained:
            titles, said = series(f"`{title}`" for title in unexplained), next(iter(unexplained.values())).last_words
            raise Unsupported(f"{titles} failed after a clean install, perhaps only on this machine: {said}")

    def _start(self, start: Start) -> tuple[Crash | None, Ran]:
        ran = self._in_the_clean_place(start.command, _SECONDS_TO_START)
        return start.crash(ran.output) if ran.status and not ran.fault else None, ran

    def _fault(self, start: Start, crash: Crash, ran: Ran) -> Fault:
        subject, release = self._subject, self._release
        is_tracked = crash.path in subject.project.paths
        is_in_it = is_tracked and crash.line <= len(subject.project.read(crash.path).splitlines())
        return Fault(
            key=f"{subject.place(release.manifest).path}: {crash.cause}",
            title=f"After a clean install, `{start.title}` fails: {crash.cause}",
            severity="correctness",
            place=subject.place(crash.path, crash.line) if is_in_it else subject.place(release.manifest),
            expected=f"`{start.title}` works for someone who has installed only {release.name} and what it declares.",
            command=self._typed(_GOING_THERE, release.install, start.command),
            output=ran.output[-_OUTPUT_SHOWN:],
        )

    def _typed(self, *afterwards: str) -> str:
        steps = (f"{CLEAN}=$(mktemp -d)", self._release.prepare, self._release.build, *afterwards)
        return self._subject.typed(*steps)

    def _require(self, command: str, otherwise: str) -> None:
        if (ran := self._online(command)).status or ran.fault:
            raise Unsupported(f"{otherwise}: {ran.last_words}")

    def _online(self, command: str) -> Ran:
        return self._portable(self._runner.install(self._with_variables(command), self._subject.part))

    def _in_the_clean_place(self, command: str, seconds: int) -> Ran:
        command = self._with_variables(f"{_GOING_THERE} && {command}")
        return self._portable(self._runner.offline(command, self._subject.part, seconds))

    def _with_variables(self, command: str) -> str:
        unsetting = "".join(f"unset {name}; " for name in self._release.unset)
        return f"{unsetting}{CLEAN}={shlex.quote(str(self._folder))}; {command}"

    def _portable(self, ran: Ran) -> Ran:
        return ran._replace(output=re.sub(f"(file://)?{re.escape(str(self._folder))}", f"${CLEAN}", ran.output))
