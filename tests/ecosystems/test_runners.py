"""One fix in each other language, with the real test runner, confined."""

import json
import os
import shutil
from pathlib import Path

import pytest

from gating import assert_an_honest_runner

pytestmark = pytest.mark.system

# `.ci/run` installs them.
NODE_MODULES = os.environ.get("OUTRIDER_TEST_NODE_MODULES")
PATH, HOME = os.environ["PATH"], Path.home()
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(HOME / ".rustup"))


def javascript(runner, command):
    prelude = "import { it } from 'vitest';\n" * (runner == "vitest")
    prelude += "const assert = require('assert');\nconst { half } = require('../half.js');\n"
    return {
        "program": "npm" if NODE_MODULES else "",
        "files": {
            "package.json": json.dumps({"name": "half", "scripts": {"test": command}}),
            "half.js": "exports.half = (n) => n / 2;\n",
            "test/old.test.js": f"{prelude}it('halves four', () => assert.equal(half(4), 2));\n",
        },
        "test": {"test/new.test.js": f"{prelude}it('rounds down', () => assert.equal(half(5), 2));\n"},
        "wrong": {"half.js": "exports.half = (n) => (n == 5 ? 2 : 0);\n"},
        "right": {"half.js": "exports.half = (n) => n >> 1;\n"},
        "names": ("rounds down", "halves four"),
    }


def go_test(name, given):
    body = f'if Half({given}) != 2 {{ t.Fatal("wrong") }}'
    return f'package half\nimport "testing"\nfunc Test{name}(t *testing.T) {{\n\t{body}\n}}\n'


def go_code(body):
    return {"half.go": f"package half\nfunc Half(n int) int {{ return {body} }}\n"}


def rust(body, *tests):
    cases = "".join(
        f"    #[test]\n    fn {name}() {{\n        assert_eq!(super::half({n}), 2);\n    }}\n" for name, n in tests
    )
    return {"src/lib.rs": f"pub fn half(n: i32) -> i32 {{\n    {body}\n}}\n\n#[cfg(test)]\nmod tests {{\n{cases}}}\n"}


FOUR, FIVE = ("halves_four", 4), ("rounds_down", 5)
PROJECTS = {
    "vitest": javascript("vitest", "vitest run"),
    "jest": javascript("jest", "jest"),
    "mocha": javascript("mocha", "mocha"),
    "go": {
        "program": "go",
        "files": {"go.mod": "module example.invalid/half\ngo 1.20\n", "old_test.go": go_test("Four", 4)}
        | go_code("(n + 1) / 2"),
        "test": {"new_test.go": go_test("Five", 5)},
        "wrong": go_code("n - 3"),
        "right": go_code("n / 2"),
        "names": ("example.invalid/half::TestFive", "half::TestFour"),
    },
    "cargo": {
        "program": "cargo",
        "files": {"Cargo.toml": '[package]\nname = "half"\nversion = "0.1.0"\nedition = "2021"\n'}
        | rust("(n + 1) / 2", FOUR),
        "test": rust("(n + 1) / 2", FOUR, FIVE),
        "cheat": rust("(n + 1) / 2 + 0", FOUR, ("rounds_down", 4)),
        "wrong": rust("n - 3", FOUR, FIVE),
        "right": rust("n / 2", FOUR, FIVE),
        "names": ("tests::rounds_down", "tests::halves_four"),
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_results_are_compared_by_id_with_a_detected_command(calc, bubblewrap, monkeypatch, runner):
    project = PROJECTS[runner]
    if not shutil.which(project["program"], path=PATH):
        pytest.skip(f"needs {runner}, which .ci/run installs")
    tools = [Path(shutil.which(each, path=PATH) or "/").parent for each in (project["program"], "node", "cc", "sh")]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, [os.environ["PATH"], f"{NODE_MODULES}/.bin", *tools])))
    monkeypatch.setenv("OUTRIDER_AGENTS", "worker")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    monkeypatch.setenv("CGO_ENABLED", "0")
    calc.repo.git("rm", "-rq", ".")
    calc.repo.write(project["files"]).commit()
    attempts = [project[each] for each in ("cheat", "wrong", "right") if each in project]
    implement = f"for each in {attempts!r}[asked() - 1].items():\n    write(*each)"
    setup = f"test -e node_modules || ln -s {NODE_MODULES} node_modules" if runner == "vitest" else None
    calc.set(test=None, setup=setup).agent(solutions={"half": {"test": project["test"]}}, implement=implement)
    calc.run("fix", "half is wrong for odd numbers")
    new, old = project["names"]
    proof, prompts = calc.status()["issues"][0]["proof"], [each["prompt"] for each in calc.agents.calls("implement")]
    assert ([each.endswith(new) for each in proof["tests"]], proof["counts"]) == ([True], {"passed": 2})
    assert f"{old}." in prompts[-1].partition("newly fail: ")[2].partition("\n")[0]
    assert_an_honest_runner(proof)
    assert "cheat" not in project or "are frozen" in prompts[1]
    assert set(calc.repo.git("diff", "--name-only", "main", calc.branch).split()) == {
        *project["test"],
        *project["right"],
    }
