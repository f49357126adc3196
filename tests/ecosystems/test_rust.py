"""Cargo, with the real toolchain."""

import pytest

from building import Trial, changed_by, fix, outcomes, use_programs
from outrider.workbench.suite import Unlockable

pytestmark = pytest.mark.system


def package(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def rust_tests(**conditions):
    return "".join(f"#[test]\nfn {name}() {{\n    assert!({it});\n}}\n" for name, it in conditions.items())


@pytest.fixture(autouse=True)
def cargo(bubblewrap, monkeypatch):
    use_programs(monkeypatch, "cargo", "cc")


def test_a_new_test_may_be_declared_and_no_lock_file_is_added(calc):
    manifest = package("half", 'autotests = false\n\n[[test]]\nname = "old"\n')
    code = "pub fn half(n: i32) -> i32 {\n    (n + %d) / 2\n}\n"
    files = {"Cargo.toml": manifest, "src/lib.rs": code % 1, "tests/old.rs": rust_tests(four="half::half(4) == 2")}
    declared = f'{manifest}\n[[test]]\nname = "new"\n'
    test = {"Cargo.toml": declared, "tests/new.rs": rust_tests(five="half::half(5) == 2")}
    cheat = {"Cargo.toml": f"{declared}harness = false\n"}
    proof, prompts = fix(calc, files, test, cheat, {"Cargo.toml": declared, "src/lib.rs": code % 0})
    assert (proof["tests"], proof["counts"]) == (["new tests/new.rs::five"], {"passed": 2})
    assert "how the checks run" in prompts[1]
    assert changed_by(calc) == {"Cargo.toml", "src/lib.rs", "tests/new.rs"}


def test_a_workspace_with_a_dependency_is_run_whole_or_in_part(repo):
    app = package("app", '[dependencies]\nbase = { path = "../base", features = ["more"] }\n')
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["app", "base"]\nresolver = "2"\n',
        "base/Cargo.toml": package("base", '[features]\nmore = []\n[dependencies]\nitoa = "1"\n'),
        "base/src/lib.rs": '/// ```\n/// assert_eq!(base::one(), "1");\n/// ```\n'
        "pub fn one() -> String {\n    itoa::Buffer::new().format(1).into()\n}\n"
        + rust_tests(unified='cfg!(feature = "more")', wrong="false"),
        "app/Cargo.toml": app,
        "app/src/main.rs": "fn main() {}\n",
        "app/src/bin/tool.rs": "fn main() {}\n",
        "app/tests/run.rs": rust_tests(starts='std::process::Command::new("../target/debug/tool").status().is_ok()'),
    }
    inline = {"base src/lib.rs::unified": "passed", "base src/lib.rs::wrong": "failed"}
    inline["Doc-tests base::base/src/lib.rs - one"] = "passed"
    with Trial(repo.write(files).commit().root) as trial:
        assert trial.outcomes() == inline | {"run tests/run.rs::starts": "passed"}
        one = trial.run(only=["base/src/lib.rs"], names=["unified"])
        assert outcomes(one) == {"base src/lib.rs::unified": "passed"} and "Compiling" not in one.output
        assert trial.outcomes(only=["base/src/lib.rs"]) == inline
        assert trial.outcomes(only=["app/tests/run.rs"]) == {"run tests/run.rs::starts": "passed"}
        without_the_tool = trial.outcomes({"app/src/bin/tool.rs": None}, only=["app/tests/run.rs"])
        assert without_the_tool == {"run tests/run.rs::starts": "failed"}
        assert trial.outcomes({"app/tests/run.rs": "nonsense"}, only=["app/tests/run.rs"]) == {"build": "broken"}
        with pytest.raises(Unlockable, match="itoa"):
            trial.suite.locked_again(trial.tree({"app/Cargo.toml": f'{app}itoa = "999"\n'}))


def test_a_changed_manifest_is_locked_again(repo):
    lock = 'version = 3\n\n[[package]]\nname = "app"\nversion = "0.1.0"\n'
    files = {"Cargo.toml": package("app"), "Cargo.lock": lock, "src/lib.rs": ""}
    with Trial(repo.write(files).commit().root) as trial:
        locked = trial.suite.locked_again(trial.tree({"Cargo.toml": package("app", '[dependencies]\nitoa = "1"\n')}))
        assert 'name = "itoa"' in trial.objects.read(locked, "Cargo.lock")


def test_a_test_that_ends_the_process_has_run_and_failed(repo):
    tests = rust_tests(old="true") + "#[test]\nfn new() {\n    std::process::abort();\n}\n"
    with Trial(repo.write({"Cargo.toml": package("half"), "src/lib.rs": tests}).commit().root) as trial:
        assert trial.outcomes(only=["src/lib.rs"], names=["new"]) == {"half src/lib.rs::new": "failed"}
