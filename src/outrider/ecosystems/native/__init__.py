"""C and C++, with CMake and CTest. Meson's test command must be configured."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from posixpath import basename

from outrider.ecosystems.native import ctest, registering, scripts, standards
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, TestCall
from outrider.ecosystems.records import Part
from outrider.ecosystems.standards import Tool

_TURNS_TESTS_ON = re.compile(
    r"(?i)(?:\w+_(?=BUILD|ENABLE|WITH)|[a-z\d]+_)?(?:BUILD|ENABLE|WITH)?_?(?:UNIT_?)?TEST(?:S|ING)?"
)


class CMake(Ecosystem):
    other_marks = ("CMakeLists.txt",)
    code_files = r"[^/]*\.(c|cc|cpp|cxx)"
    traps = dict.fromkeys(("c", "cpp"), "if (ARMED) __builtin_trap();")  # with no header, it can't speak
    build_files = r"cmakelists\.txt|[^/]+\.cmake|meson\.build"

    test_configuration = r"ctest(config|custom|testfile)\.cmake(\.in)?|cmake(user)?presets\.json"
    lint_configuration = r"[._]clang-(tidy|format(-ignore)?)"
    guarded_parts = dict.fromkeys(("cmakelists.txt", "*.cmake"), registering.guarded_parts)
    asks_if_tested = r'"(?:CTEST_\w+|DART_TEST_FROM_DART|DASHBOARD_TEST_FROM_CTEST)"'

    built = (ctest.BUILD,)

    def detect(self, project: Project) -> Detected | None:
        if "CMakeLists.txt" not in project.paths or any(read("CMakeLists.txt") for read in project.above):
            return None
        listed = (path for path in project.paths if basename(path) == "CMakeLists.txt" or path.endswith(".cmake"))
        own = scripts.commands_in(project.read("CMakeLists.txt"))
        is_a_project = any(command.name == "project" for command in own)
        if not is_a_project or not any(map(_enables_testing, map(project.read, listed))):
            return None
        options = [command.first for command in own if command.name in ("option", "cmake_dependent_option")]
        turned_on = "".join(f" -D{name}=ON" for name in dict.fromkeys(options) if _TURNS_TESTS_ON.fullmatch(name))
        # The tests configure again, since a script may list the files of a folder.
        configure = f"cmake -S . -B {ctest.BUILD} -DFETCHCONTENT_UPDATES_DISCONNECTED=ON{turned_on}"
        test = f"{configure} && {ctest.BUILD_AND_TEST}"
        downloading = Part(f"{configure} && cmake --build {ctest.BUILD}", test)  # as ExternalProject does
        return Detected(Part(configure, test), otherwise=(downloading,), needs_own_set_up=True)

    def missing_runner(self, command: str, checkout: Path) -> str:
        compilers = (os.environ.get("CC", "").partition(" ")[0], "cc", "gcc", "clang")
        return "a C compiler" if ctest.BUILD in command and not any(map(shutil.which, compilers)) else ""

    def without_new_tests(self, path: str, old: str, new: str) -> str:
        is_a_script = basename(path) == "CMakeLists.txt" or path.endswith(".cmake")
        return registering.without_new_tests(path, old, new) if is_a_script else new

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        if not any(part.ecosystem == self.name for part in places.parts):
            return {}
        return {"CMAKE_BUILD_PARALLEL_LEVEL": given.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)}

    def ask_for_report(self, call: TestCall) -> Reporting:
        return ctest.ask_for_report(call)

    def is_a_whole_program(self, test: str) -> bool:
        return test.partition("::")[0].rpartition("/")[2] == ctest.PLACE


def _enables_testing(script: str) -> bool:
    commands = scripts.commands_in(script)
    return any(
        command.name == "enable_testing" or (command.name, command.first) == ("include", "CTest")
        for command in commands
    )
