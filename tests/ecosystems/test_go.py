"""Go, with the real toolchain, and modules from a folder that stands in for a proxy."""

import zipfile

import pytest

from building import Trial, changed_by, fix, use_programs
from outrider.workbench.suite import Unlockable

pytestmark = pytest.mark.system


def module(name, *requires):
    return f"module example.invalid/{name}\n\ngo 1.20\n" + "".join(f"require example.invalid/{r}\n" for r in requires)


def go_tests(package, **conditions):
    functions = (
        f'func {name}(t *testing.T) {{\n\tif !({it}) {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
        for name, it in conditions.items()
    )
    return f'package {package}\n\nimport "testing"\n\n' + "\n".join(functions)


def constant(package, value, imported=""):
    return f"package {package}\n" + f'import "example.invalid/{imported}"\n' * bool(imported) + f"const N = {value}\n"


@pytest.fixture(autouse=True)
def proxy(bubblewrap, monkeypatch, site, tmp_path):
    """It has `one` in two versions, and `two`, which needs the older."""
    use_programs(monkeypatch, "go")
    releases = {
        "one@v1.0.0": {"go.mod": module("one"), "n.go": constant("one", 1)},
        "one@v1.1.0": {"go.mod": module("one"), "n.go": constant("one", 100)},
        "two@v1.0.0": {"go.mod": module("two", "one v1.0.0"), "n.go": constant("two", "2 * one.N", "one")},
    }
    site.serve("/example.invalid/one/@v/list", "v1.0.0\nv1.1.0\n")
    for release, files in releases.items():
        with zipfile.ZipFile(tmp_path / "module.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(f"example.invalid/{release}/{name}", text)
        name, version = release.split("@")
        site.serve(f"/example.invalid/{name}/@v/{version}.zip", (tmp_path / "module.zip").read_bytes())
        site.serve(f"/example.invalid/{name}/@v/{version}.mod", files["go.mod"])
        site.serve(f"/example.invalid/{name}/@v/{version}.info", f'{{"Version": "{version}"}}')
    monkeypatch.setenv("GOPROXY", site.serve("/", "").rstrip("/"))
    monkeypatch.setenv("GOSUMDB", "off")
    monkeypatch.setenv("GOFLAGS", "-vet=off -gcflags=all=-l")  # each test compiles the standard library


def test_a_fix_may_add_the_first_dependency(calc):
    files = {"go.mod": module("half"), "n.go": constant("half", 3), "old_test.go": go_tests("half", TestOld="N > 0")}
    right = {"go.mod": module("half", "two v1.0.0"), "n.go": constant("half", "two.N", "two")}
    proof, _ = fix(calc, files, {"new_test.go": go_tests("half", TestNew="N == 2")}, right)
    assert (proof["tests"], proof["counts"]) == (["example.invalid/half::TestNew"], {"passed": 2})
    assert changed_by(calc) == {"new_test.go", "n.go", "go.mod", "go.sum"}
    assert "one v1.0.0 // indirect" in calc.show("go.mod")


def test_a_workspace_is_run_whole_or_in_part(repo):
    files = {
        "go.work": "go 1.20\n\nuse (\n\t./app // the product\n\t./lib\n)\n",
        "lib/go.mod": module("lib"),
        "lib/n.go": constant("lib", 1),
        "app/go.mod": module("app"),
        "app/n.go": constant("app", "lib.N", "lib"),
        "app/a_test.go": go_tests("app", TestA="N == 1", TestAB="N == 2"),
        "app/b_test.go": go_tests("app", TestB="N == 1"),
        "app/sub/c_test.go": go_tests("sub", TestA="true"),
        "apart/go.mod": module("apart", "one v1.0.0"),
        "apart/vendor/modules.txt": "# example.invalid/one v1.0.0\n## explicit; go 1.20\nexample.invalid/one\n",
        "apart/vendor/example.invalid/one/n.go": constant("one", 7),
        "apart/n.go": constant("apart", "one.N", "one"),
        "apart/d_test.go": go_tests("apart", TestD="N == 7"),
    }
    in_a = {"app/example.invalid/app::TestA": "passed", "app/example.invalid/app::TestAB": "failed"}
    others = (
        "app/example.invalid/app::TestB",
        "app/example.invalid/app/sub::TestA",
        "apart/example.invalid/apart::TestD",
    )
    with Trial(repo.write(files).commit().root) as trial:
        assert trial.outcomes() == in_a | dict.fromkeys(others, "passed")
        assert trial.outcomes(only=["app/a_test.go"]) == in_a
        assert list(trial.outcomes(only=["app/a_test.go"], names=["TestA"])) == ["app/example.invalid/app::TestA"]
        assert trial.outcomes(only=["app/a_test.go"], names=["TestA", "helper"]) == in_a
        assert trial.outcomes({"lib/n.go": None}, only=["app/a_test.go"]).popitem()[1] == "broken"
        with pytest.raises(Unlockable, match=r"v1\.9\.9"):
            trial.suite.locked_again(trial.tree({"app/go.mod": module("app", "one v1.9.9")}))
