"""One run of Maven: on no stale classes, of all modules or some tests, and with a result for each test."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename, dirname, join

from outrider.base.fingerprints import digest
from outrider.ecosystems.junit import junit_cases
from outrider.ecosystems.jvm.sources import QUICK_START, Chosen, case_of, chosen_classes
from outrider.ecosystems.last_build import noted, noting
from outrider.ecosystems.lone_calls import words_of_lone_call
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case

CALL = re.compile(r"(?<![\w.-])mvnw?(?= )")

# Else a failing test keeps all modules that depend on its own from being tested.
_GOING_ON = "-fae -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0"
_OWN_CHOICE = re.compile(r"-pl|--projects|-f$|--file|-rf|--resume-from|-N|--non-recursive|-D(it\.)?test=")
_RUN_BY_DEFAULT = re.compile(r"Test\w*|\w*(Tests?|TestCase)")
_NOTE = "target/outrider-sources"
_FAILED_MODULE = re.compile(
    r"^\[ERROR\] Failed to execute goal .*?on project ([^\s:]+): (.*(?:\n(?!\[ERROR\] Failed to execute goal ).*)*)",
    re.MULTILINE,
)


def ask_for_report(call: TestCall) -> Reporting:
    if not CALL.search(call.command):
        return Reporting(call.command)
    modules = sorted(dirname(path) for path in call.project.paths if basename(path) == "pom.xml")
    choosing = _choosing(call, modules)
    command = CALL.sub(lambda found: " ".join(filter(None, [found[0], _GOING_ON, choosing])), call.command)
    variables = {"MAVEN_OPTS": f"{QUICK_START} {call.environment.get('MAVEN_OPTS', '')}"} if choosing else {}
    earlier = set(_reports(call.folder, modules))

    def cases(lines: list[str]) -> Iterator[Case]:
        for module, report, _ in sorted(set(_reports(call.folder, modules)) - earlier):
            for case in junit_cases(report):
                place, _, name = case.id.partition("::")
                yield case_of(module, place, name, case.outcome, case.message, case.seconds)
        yield from _failed_modules("\n".join(lines))

    return Reporting(_removing_stale_classes(call, modules) + command, variables, cases, bool(choosing))


def _reports(folder: Path, modules: list[str]) -> Iterator[tuple[str, Path, int]]:
    """Each with its module, and the time that tells it from one of an earlier run."""
    for module in modules:
        for pattern in ("*/TEST-*.xml", "*-reports/*/TEST-*.xml"):
            for path in (folder / module / "target").glob(pattern):
                # TestNG writes its own copies, and the folders of classes hold resources.
                if path.parent.name not in ("junitreports", "classes", "test-classes") and path.resolve() == path:
                    yield module, path, path.lstat().st_ctime_ns


def _failed_modules(output: str) -> Iterator[Case]:
    for module, said in dict(_FAILED_MODULE.findall(output)).items():
        if not said.startswith("There are test failures"):
            yield Case(module, "broken", said.partition("-> [Help")[0].strip())


def _removing_stale_classes(call: TestCall, modules: list[str]) -> str:
    """Maven keeps what it made of deleted files, and misses that another module changed in an earlier run."""
    own_tests = tuple(join(module, "src/test/") for module in modules)
    tests = {path for path in call.project.paths if path.startswith(own_tests)}
    now = [_state(call.folder, set(call.project.paths) - tests), _state(call.folder, tests)]
    last = noted(call, _NOTE)
    if not modules or last == now:
        return ""
    kinds = ("target/test-classes", "target/generated-test-sources") if last[:1] == now[:1] else ("target",)
    tracked = {folder for path in call.project.paths if "target/" in path for folder in folders_above(path)}
    stale = [join(module, kind) for module in modules for kind in kinds if join(module, kind) not in tracked]
    return f"rm -rf -- {shlex.join(stale)} && {noting(call, _NOTE, now)} || exit\n"


def _state(folder: Path, paths: set[str]) -> str:
    stamps = []
    for path in sorted(paths):
        with suppress(OSError):
            stamps.append((path, (folder / path).lstat().st_ctime_ns))
    return digest(stamps)


def _choosing(call: TestCall, modules: list[str]) -> str:
    """Options; "" if all must run."""
    words, classes = words_of_lone_call(call.command), chosen_classes(call)
    classes = [test_class for test_class in classes if _RUN_BY_DEFAULT.fullmatch(test_class.name.rpartition(".")[2])]
    if not words or not classes or any(map(_OWN_CHOICE.match, words)):
        return ""
    poms = "\n".join(call.project.read(join(module, "pom.xml")) for module in modules)
    if {test_class.file for test_class in classes} != set(call.only.files) or any(
        _is_excluded(test_class, poms) for test_class in classes
    ):
        return ""
    options = [f"-Dtest={','.join(map(_pattern, classes))}"]
    options += ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    holders = {next((at for at in folders_above(file) if at in modules), "") for file in call.only.files}
    if "" not in holders:
        options += ["-pl", ",".join(f"./{module}" for module in sorted(holders)), "-am"]
    return shlex.join(options)


def _is_excluded(chosen: Chosen, poms: str) -> bool:
    """A class that is named runs even if the whole suite leaves it out."""
    plugins = re.findall(r"(?s)<artifactId>maven-surefire-plugin<.*?</plugin>", poms)
    patterns = re.findall(r"<exclude>\s*([^<]+?)(?:\.java|\.class)?\s*</exclude>", "".join(plugins))
    return any(fnmatchcase("/" + chosen.name.replace(".", "/"), f"*{pattern}") for pattern in patterns)


def _pattern(chosen: Chosen) -> str:
    if chosen.methods:  # each may have parameters after its name
        return f"{chosen.name}#{'+'.join(f'{method}*' for method in chosen.methods)}"
    return f"{chosen.name},{chosen.name}$*" if chosen.has_inner_tests else chosen.name
