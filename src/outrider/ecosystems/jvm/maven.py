"""Maven, with Surefire."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from outrider.ecosystems.jvm import maven_runs, pom, sources, standards
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, TestCall
from outrider.ecosystems.records import Part
from outrider.ecosystems.standards import Tool

# Surefire fetches what runs the tests only when it has found a class, so this asks for no method of each.
# Code that does not compile is for the tests to report.
_FETCHING = (
    "'-Dtest=*Test*#none_,*Spec#none_' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false "
    "-Dmaven.test.failure.ignore -Dmaven.compiler.failOnError=false"
)
# One module may need the jar of another. At last, one that can't be built here must not keep all from being tested.
_WAYS_FOR_MODULES = (("--fail-at-end", "test"), ("--fail-at-end", "package"), ("--fail-never", "test"))


class Maven(Ecosystem):
    other_marks = ("pom.xml",)
    code_files, traps, failures = sources.CODE_FILES, sources.TRAPS, sources.FAILURES
    runner_call = maven_runs.CALL.pattern
    build_files = r"pom\.xml"

    test_configuration = rf"\.mvn/.*|mvnw(\.cmd)?|{sources.TEST_CONFIGURATION}"
    lint_configuration = r"(checkstyle|spotbugs|pmd)[^/]*\.xml"
    guarded_parts = {"pom.xml": pom.guarded_parts}
    asks_if_tested = r'"(?:surefire\.|org\.junit\.|org\.testng\.)'

    litter = (".flattened-pom.xml", "dependency-reduced-pom.xml", ".mvn/wrapper/maven-wrapper.jar")
    built = ("target",)
    stores = {"MAVEN_USER_HOME": "maven"}  # the wrapper keeps Maven there

    def detect(self, project: Project) -> Detected | None:
        if "pom.xml" not in project.paths or not sources.is_worth_testing(project):
            return None
        ways = _WAYS_FOR_MODULES if "<module>" in project.read("pom.xml") else _WAYS_FOR_MODULES[:1]
        first, *others = (
            Part(f"{mvn} -B {failing} {_FETCHING} {phase}", f"{mvn} -B -o {phase}")
            for mvn in sources.launchers(project, "mvnw", "mvn")
            for failing, phase in ways
        )
        # Only the user's own repository has what they installed by hand, or fetched with a login.
        borrowed = [Part(test="mvn -B -o test", is_borrowed=True)] if _users_repository().is_dir() else []
        return Detected(
            first,
            ("mvn", "mvnw"),
            is_tested_from_above=any(re.search(r"<(module|subproject)>", read("pom.xml")) for read in project.above),
            otherwise=(*others, *borrowed),
            needs_own_set_up=True,
        )

    def missing_runner(self, command: str, checkout: Path) -> str:
        return sources.missing_java() if maven_runs.CALL.search(command) else ""

    def borrowed(self, part: Part, checkout: Path) -> list[Path]:
        return [_users_repository()]

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools("\n".join(read("pom.xml") for read in (practice.project.read, *practice.project.above)))

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        if not any(maven_runs.CALL.search(part.setup) for part in places.parts):
            return {}  # nothing fills a repository of Outrider's
        options = [f"-Dmaven.repo.local={places.packages / 'maven/repository'}"]
        if any(maven_runs.CALL.search(part.test) for part in places.parts if not part.ecosystem):
            options.append(f"-Dmaven.repo.local.tail={_users_repository()}")  # it may need more than set-up fetches
        name = "MAVEN_OPTS"
        if any(" " in option for option in options):  # Maven's script would split it there, but the JVM reads quotes
            name, options = "JAVA_TOOL_OPTIONS", [f'"{option}"' for option in options]
        return {name: " ".join([given.get(name, ""), *options]).strip()}

    def ask_for_report(self, call: TestCall) -> Reporting:
        return maven_runs.ask_for_report(call)


def _users_repository() -> Path:
    return Path.home() / ".m2/repository"
