"""A true claim and an idle one, with each language's real runner."""

import pytest

from building import use_programs
from hunting import claim, fates, hunt, hunter
from node_projects import manifest, use_node

pytestmark = pytest.mark.system


def judged(calc, project, files, claims):
    calc.repo.git("rm", "-rq", ".")
    calc.repo.write(project).commit()
    return hunt(calc.agent(hunt=hunter(files, claims)).set(test=None), "--path", claims[0]["path"])


def test_go(calc, bubblewrap, monkeypatch):
    use_programs(monkeypatch, "go")

    def go_test(name, condition):
        body = f"\tif {condition} {{\n\t\tt.Fail()\n\t}}\n"
        return f'package half\n\nimport "testing"\n\nfunc Test{name}(t *testing.T) {{\n{body}}}\n'

    project = {"go.mod": "module half\n\ngo 1.20\n", "half_test.go": go_test("Zero", "Half(0) != 0")}
    project["half.go"] = "package half\n\nfunc Half(x int) int {\n\treturn x / 3\n}\n"
    files = {"idle_test.go": go_test("Idle", "true"), "true_test.go": go_test("True", "Half(6) != 3")}
    claims = [claim(name, "half.go", 4, test_file=f"{name}_test.go") for name in ("idle", "true")]
    assert fates(judged(calc, project, files, claims)) == {"idle": "executes", "true": "shown"}


def test_rust_with_its_tests_in_the_source_file(calc, bubblewrap, monkeypatch):
    use_programs(monkeypatch, "cargo", "cc")

    def module(name, condition):
        test = f"    #[test]\n    fn {name}() {{\n        assert!({condition});\n    }}\n"
        return f"\n#[cfg(test)]\nmod {name}_tests {{\n{test}}}\n"

    source = "pub fn half(x: u8) -> u8 {\n    x / 3\n}\n" + module("zero", "super::half(0) == 0")
    project = {
        "Cargo.toml": '[package]\nname = "half"\nversion = "0.1.0"\n',
        "src/lib.rs": source,
        ".gitignore": "target",
    }
    files = {"src/lib.rs": source + module("idle", "false") + module("six", "super::half(6) == 3")}
    claims = [claim(name, "src/lib.rs", 2, test_file="src/lib.rs", test=name) for name in ("idle", "six")]
    found = judged(calc, project, files, claims)
    assert fates(found) == {"idle": "executes", "six": "shown"}
    assert found["findings"][0]["reproduction"]["test"].strip() == module("six", "super::half(6) == 3").strip()


def test_javascript(calc, bubblewrap, sealed, monkeypatch):
    use_node(sealed, monkeypatch)

    def node_test(name, condition):
        head = 'const half = require("../half.js");\nconst assert = require("assert");\n'
        return f'{head}require("node:test")("{name}", () => assert({condition}));\n'

    project = {"package.json": manifest("node --test"), "half.js": "module.exports = (x) => x / 3;\n"}
    project["test/zero.test.js"] = node_test("zero", "half(0) === 0")
    files = {"test/idle.test.js": node_test("idle", "false"), "test/true.test.js": node_test("six", "half(6) === 3")}
    claims = [claim(name, "half.js", 1, test_file=f"test/{name}.test.js") for name in ("idle", "true")]
    assert fates(judged(calc, project, files, claims)) == {"idle": "executes", "true": "shown"}
