"""Gradle, through the project's wrapper or from PATH."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from outrider.base.files import replace_file
from outrider.ecosystems.jvm import gradle_home, gradle_runs, gradle_scripts, sources, standards
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Read, Reporting, TestCall
from outrider.ecosystems.records import Part
from outrider.ecosystems.standards import Tool

_SCRIPTS = ("build.gradle", "build.gradle.kts")
_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_FETCHING = Path(__file__).with_name("fetching.gradle")
_NO_DAEMON = "-Dorg.gradle.daemon=false -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process"


class Gradle(Ecosystem):
    other_marks = (*_SCRIPTS, *_SETTINGS)
    code_files, traps, failures = sources.CODE_FILES, sources.TRAPS, sources.FAILURES
    runner_call = gradle_runs.CALL.pattern
    coverage_floor = r"CoverageVerification|\bkoverVerify"
    build_files = r"[^/]+\.gradle(\.kts)?|[^/]+\.versions\.toml"

    test_configuration = (
        r"gradlew(\.bat)?|gradle/wrapper/.*|gradle(-daemon-jvm)?\.properties|(buildsrc|build-logic)/.*"
        rf"|{sources.TEST_CONFIGURATION}"
    )
    guarded_parts = dict.fromkeys(("*.gradle", "*.gradle.kts"), gradle_scripts.guarded_parts)
    asks_if_tested = r'"org\.gradle\.test\.'

    built = ("build", ".gradle", ".kotlin")
    withheld_variables = "GRADLE_USER_HOME"

    def detect(self, project: Project) -> Detected | None:
        if not any(name in project.paths for name in self.other_marks) or not sources.is_worth_testing(project):
            return None
        fetching = f'--no-daemon {gradle_runs.NO_CONFIGURATION_CACHE} --init-script "$OUTRIDER_GRADLE_FETCHING"'
        first, *others = (
            Part(f"{gradle} {fetching} test", f"{gradle} --no-daemon --offline test")
            for gradle in sources.launchers(project, "gradlew", "gradle")
        )
        is_included = any(_may_include(read, project) for read in project.above)
        return Detected(
            first,
            ("gradle", "gradlew"),
            is_last_resort="pom.xml" in project.paths,  # the same tests need not run twice
            is_tested_from_above=is_included,
            otherwise=tuple(others),
            needs_own_set_up=True,
        )

    def missing_runner(self, command: str, checkout: Path) -> str:
        return sources.missing_java() if gradle_runs.CALL.search(command) else ""

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools("\n".join(map(practice.project.read, _SCRIPTS)))

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        if not any(part.ecosystem in ("", self.name) for part in places.parts):
            return {}
        home, of_set_up = places.builds / "gradle", places.packages / "builds/gradle"
        gradle_home.share_settings(home)
        found = {"GRADLE_USER_HOME": str(home), "GRADLE_OPTS": f"{given.get('GRADLE_OPTS', '')} {_NO_DAEMON}".strip()}
        if home == of_set_up:
            replace_file(script := places.packages / _FETCHING.name, _FETCHING.read_text("utf-8"))
            return found | {"OUTRIDER_GRADLE_FETCHING": str(script)}
        gradle_home.share_distributions(of_set_up, home)
        return found | ({"GRADLE_RO_DEP_CACHE": str(of_set_up / "caches")} if (of_set_up / "caches").is_dir() else {})

    def ask_for_report(self, call: TestCall) -> Reporting:
        return gradle_runs.ask_for_report(call)


def _may_include(above: Read, project: Project) -> bool:
    """A folder with settings of its own is a build of its own, unless it only serves the one above."""
    is_own_build = any(name in project.paths for name in _SETTINGS)
    serves = project.checkout.name in ("buildSrc", "build-logic")
    return any(map(above, _SETTINGS)) and (serves or not is_own_build)
