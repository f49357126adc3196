"""What Maven and Gradle share: where tests are, how they are named, and which classes a selection means."""

import os
import re
import shutil
from typing import NamedTuple

from outrider.ecosystems.protocol import Project, TestCall
from outrider.ecosystems.records import Case, Outcome

CODE_FILES = r"[^/]*\.(java|kt|groovy|scala)"
TRAPS = {
    "java": 'if (ARMED > 0) throw new Error("FIRST" + "SECOND");',
    "kotlin": 'if (ARMED > 0) throw Error("FIRST" + "SECOND");',
}
FAILURES = {
    "java": 'if (ONE != OTHER) throw new AssertionError("expected: <OTHER> but was: <ONE>");',
    "kotlin": 'if (ONE != OTHER) throw AssertionError("expected: <OTHER> but was: <ONE>");',
}
TEST_CONFIGURATION = r"junit-platform\.properties|testng[^/]*\.xml|meta-inf/services/org\.(junit|testng)\.[^/]*"
# For the build tool's own JVM, where a run is short. Such code has larger frames, and the compiler recurses deeply.
QUICK_START = "-XX:TieredStopAtLevel=1 -Xss16m"
TEST_SOURCE = re.compile(r"(^|/)(src/(test|\w+Test)|tests?)/")

_PACKAGE = re.compile(r"^package\s+([\w.]+)", re.MULTILINE)
_TOP_CLASS = re.compile(r"^(?:@\w+(?:\(.*\))? +)*((?:[a-z]+ +)*)class +(\w+)", re.MULTILINE)
# Its tests have other names than its methods, or lie in other classes.
_INDIRECT = re.compile(r"@(?:[\w.]+\.)?(?:Nested|RunWith|Suite|Factory)\b|\bsuite\(\)")
_OF_THE_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")


class Chosen(NamedTuple):
    file: str
    name: str  # of a class, with its package
    methods: tuple[str, ...]  # without any, all of it
    has_inner_tests: bool


def chosen_classes(call: TestCall) -> list[Chosen]:
    """It is empty if all must run."""
    sources = {file: call.project.read(file) for file in call.only.files}
    methods = {file: _methods_among(call.only.names, source) for file, source in sources.items()}
    knows_all_names = set(call.only.names) == {name for own in methods.values() for name in own}
    found = []
    for file, source in sources.items():
        classes, package = _TOP_CLASS.findall(source), _PACKAGE.search(source)
        if not classes or any("abstract" in modifiers for modifiers, _ in classes):  # other classes inherit its tests
            return []
        own = methods[file] if knows_all_names and not _INDIRECT.search(source) else ()
        prefix = f"{package[1]}." if package else ""
        found += [Chosen(file, prefix + name, own, "Nested" in source) for _, name in classes]
    return found


def case_of(module: str, place: str, name: str, outcome: Outcome, message: str, seconds: float) -> Case:
    """Its name is as in its file: `adds(int, int)[1]` becomes `adds[1]`."""
    where = f"{module}/{place}" if module else place
    if outcome == "failed" and name in (*_OF_THE_WHOLE_CLASS, place):
        return Case(where, "broken", message)
    return Case(f"{where}::" + re.sub(r"^([^(\[]+)[({][^(){}]*[)}]", r"\1", name), outcome, message, seconds)


def is_worth_testing(project: Project) -> bool:
    """A folder such as an app's `android/` often has a build and no test."""
    return not project.above or any(map(TEST_SOURCE.search, project.paths))


def launchers(project: Project, wrapper: str, program: str) -> list[str]:
    return [f"./{wrapper}", program] if wrapper in project.paths else [program]


def missing_java() -> str:
    return "" if shutil.which("java") or shutil.which(f"{os.environ.get('JAVA_HOME')}/bin/java") else "java"


def _methods_among(names: tuple[str, ...], source: str) -> tuple[str, ...]:
    tests = re.findall(r"@[\w.]*Test\b[^;]*?\b(?:void|fun) +(\w+) *\(", source)
    return tuple(name for name in names if name in tests)
