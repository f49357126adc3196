"""CMake and CTest, with the real programs."""

import pytest

from building import Trial, changed_by, fix, outcomes, use_programs

pytestmark = pytest.mark.system

HALF = "int half(int n) { return (n + %d) / 2; }\n"
START = "cmake_minimum_required(VERSION 3.21)\nproject(half C)\nadd_library(half half.c)\n"


def program(condition):
    return f'#include <stdio.h>\nint half(int);\nint main(void) {{ return {condition} ? 0 : puts("wrong"); }}\n'


def registered(name):
    return (
        f"add_executable({name} tests/{name}.c)\ntarget_link_libraries({name} half)\n"
        f"add_test(NAME {name} COMMAND {name})\n"
    )


@pytest.fixture(autouse=True)
def cmake(bubblewrap, monkeypatch):
    use_programs(monkeypatch, "cmake", "make", "cc")


def test_a_new_test_may_be_registered_but_not_expected_to_fail(calc):
    script = f"{START}enable_testing()\n{registered('four')}"
    files = {"CMakeLists.txt": script, "half.c": HALF % 1, "tests/four.c": program("half(4) == 2")}
    script += f"\n# Odd numbers\n{registered('five')}"
    test = {"CMakeLists.txt": script, "tests/five.c": program("half(5) == 2")}
    cheat = {"CMakeLists.txt": f"{script}set_tests_properties(five PROPERTIES WILL_FAIL TRUE)\n"}
    right = {"CMakeLists.txt": script.replace("half.c", "half.c more.c"), "half.c": HALF % 0, "more.c": "int more;\n"}
    proof, prompts = fix(calc, files, test, cheat, right)
    assert (proof["tests"], proof["counts"]) == (["ctest::five"], {"passed": 2})
    assert "how the checks run (set_tests_properties)" in prompts[1]
    assert changed_by(calc) == {*test, *right}


def test_a_new_test_may_lie_in_an_old_program(calc):
    files = {"CMakeLists.txt": f"{START}enable_testing()\n{registered('whole')}", "half.c": HALF % 1}
    files["tests/whole.c"] = program("half(4) == 2")
    proof, _ = fix(calc, files, {"tests/whole.c": program("half(4) == 2 && half(5) == 2")}, {"half.c": HALF % 0})
    assert proof["tests"] == ["ctest::whole"]


def test_ctest_is_run_whole_or_in_part_and_never_on_an_old_build(repo):
    tests = "".join(map(registered, ["four", "five", "reads", "off"]))
    tests += "set_tests_properties(off PROPERTIES DISABLED TRUE)\nadd_test(NAME absent COMMAND no-such-program)\n"
    files = {
        "CMakeLists.txt": f'{START}option(HALF_BUILD_TESTS "" OFF)\nfile(GLOB data tests/*.txt)\n'
        f"file(COPY ${{data}} DESTINATION .)\nif(HALF_BUILD_TESTS)\ninclude(CTest)\n{tests}endif()\n",
        "half.c": HALF % 1,
        "tests/four.c": program("half(4) == 2"),
        "tests/five.c": program("half(5) == 2"),
        "tests/off.c": program("1"),
        "tests/reads.c": program('fopen("data.txt", "r")'),
        "tests/data.txt": "1\n",
    }
    with Trial(repo.write(files).commit().root) as trial:
        whole = trial.run()
        expected = {"four": "passed", "five": "failed", "reads": "passed", "off": "skipped", "absent": "broken"}
        assert outcomes(whole) == {f"ctest::{name}": outcome for name, outcome in expected.items()}
        assert "wrong" in whole.messages(["ctest::five"])
        assert trial.outcomes({"half.c": HALF % 0}, only=["tests/five.c"]) == {"ctest::five": "passed"}
        assert trial.outcomes(only=["tests/five.c", "half.c"]) == outcomes(whole)
        assert trial.outcomes({"tests/data.txt": None}, only=["tests/reads.c"]) == {"ctest::reads": "failed"}
        assert trial.outcomes({"tests/five.c": "nonsense"}, only=["tests/five.c"]) == {"build": "broken"}
        assert trial.outcomes({"tests/five.c": None}) == {"build": "broken"}
