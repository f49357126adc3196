"""Having a test command report each test, while it stays otherwise the user's own."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from outrider.ecosystems.files import paths_ending_in
from outrider.ecosystems.junit import is_whole_junit, junit_cases
from outrider.ecosystems.protocol import Ecosystem, Project, Reporting, TestCall
from outrider.ecosystems.records import Case, Selection
from outrider.ecosystems.table import ECOSYSTEMS


class ReportingCommand:
    def __init__(
        self,
        command: str,
        environment: Mapping[str, str],
        project: Project,
        folder: Path,
        scratch: Path,
        only: Selection,
    ) -> None:
        self._junit_file = scratch / "junit.xml"
        self._collected: list[Path] = []
        self._reportings: list[Reporting] = []
        self.command, self.environment = command, {**environment, "OUTRIDER_JUNIT": str(self._junit_file)}
        for ecosystem in ECOSYSTEMS:
            own = _for(ecosystem, only)
            call = TestCall(self.command, self.environment, project, folder, scratch, self._junit_file, own)
            reporting = ecosystem.ask_for_report(call)
            self.command = reporting.command
            self.environment |= reporting.variables
            self._reportings.append(reporting)

    @property
    def is_partial(self) -> bool:
        return any(reporting.is_partial for reporting in self._reportings)

    @property
    def has_report(self) -> bool:
        """Even one with no case."""
        return bool(self._collected) or is_whole_junit(self._junit_file)

    def collect(self) -> None:
        """Called again and again while it runs: a command may start several runners, which write the same file."""
        if is_whole_junit(self._junit_file):
            with suppress(OSError):
                self._collected.append(self._junit_file.rename(self._junit_file.with_stem(f"{len(self._collected)}")))

    def cases(self, printed_lines: list[str]) -> Iterator[Case]:
        for path in (*self._collected, self._junit_file):
            yield from junit_cases(path)
        for reporting in self._reportings:
            yield from reporting.cases(printed_lines)


def _for(ecosystem: Ecosystem, only: Selection) -> Selection:
    files = tuple(filter(paths_ending_in([ecosystem.code_files]).search, only.files)) if ecosystem.code_files else ()
    return Selection(files, only.names) if files else Selection()


def plain_output(line: str) -> str:
    """With its line feed."""
    versions = (ecosystem.as_plain_output(line) for ecosystem in ECOSYSTEMS)
    return next((version for version in versions if version is not None), f"{line}\n")
