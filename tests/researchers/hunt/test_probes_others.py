"""The probes with the real npm, Go, Cargo and RSpec, and packages from loopback."""

import subprocess

import pytest

from building import use_programs
from ecosystems.probing import by_hand, faults_of
from node_projects import Registry, manifest, use_node

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]


@pytest.fixture
def registry(sealed, monkeypatch, site, programs):
    use_node(sealed, monkeypatch)
    programs("cat")
    return Registry(site, monkeypatch)


def test_a_packed_package_lacks_a_file_and_a_dependency(repo, registry):
    fields = {
        "files": ["index.js", "browser.js"],
        "exports": {".": "./index.js", "./browser": "./browser.js"},
        "bin": {"half": "cli.js"},
        "devDependencies": {"colours": "1"},
    }
    files = {
        "package.json": manifest(**fields),
        "index.js": "'use strict';\nrequire('./lib/rules');\n",
        "lib/rules.js": "",
        "browser.js": "window.half = 1;\n",
        "cli.js": "#!/usr/bin/env node\nrequire('colours');\n",
    }
    assert [(fault.key, fault.place.path, fault.place.start) for fault in faults_of("clean-install", repo, files)] == [
        ("package.json: lib/rules.js is not in the package", "index.js", 2),
        ("package.json: colours is only among its devDependencies", "cli.js", 2),
    ]


def test_the_newest_allowed_package_breaks_a_test(repo, registry):
    test = "require('node:test')('is the first', () => require('assert').equal(require('rate'), '1.0.0'));\n"
    repo.write({"package.json": manifest("node --test", dependencies={"rate": "^1.0.0"}), "rate.test.js": test})
    registry.publish("rate", "1.0.0")
    subprocess.run(["npm", "install", "--package-lock-only", "--no-audit"], cwd=repo.root, check=True)
    for version in ("1.1.0", "2.0.0"):
        registry.publish("rate", version)
    [fault] = faults_of("newest-dependencies", repo, {})
    assert fault.title.endswith("1 test: rate 1.0.0 → 1.1.0")


def test_an_example_after_an_arrow(repo, registry):
    readme = """
        ```js
        const { half } = require('half');

        half(1 / 3); //=> 0.167
        console.log(half(5));
        //=> 2
        half(4); //=> half of that
        ```

        ```js
        half(Date.now()); //=> 1
        ```
    """
    files = {"package.json": manifest(), "index.js": "exports.half = (n) => n / 2;\n", "readme.md": readme}
    [fault] = faults_of("doc-examples", repo, files)
    assert (fault.title, fault.place.start) == ("The example `half(5)` gives 2.5, not 2", 5)
    assert by_hand(fault, repo) == "2.5\n"


def test_a_go_command_that_panics_before_main(repo, monkeypatch):
    use_programs(monkeypatch, "go")
    files = {
        "go.mod": "module example.invalid/half\n\ngo 1.20\n",
        "cmd/early/main.go": "package main\n\nvar s []int\nvar n = s[1]\n\nfunc main() {}\n",
        "cmd/rough/main.go": "package main\n\nvar s []int\n\nfunc main() { println(s[2]) }\n",
    }
    [fault] = faults_of("clean-install", repo, files)
    assert fault.title.startswith("After a clean install, `early --help` fails: runtime error: index out of range")


def test_a_crate_that_is_packed_without_a_module(repo, monkeypatch):
    use_programs(monkeypatch, "cargo", "cc")
    package = '[package]\nname = "half"\nversion = "0.1.0"\nedition = "2021"\ninclude = ["src/lib.rs"]\n'
    [fault] = faults_of(
        "clean-install", repo, {"Cargo.toml": package, "src/lib.rs": "mod rules;\n", "src/rules.rs": ""}
    )
    assert fault.key == "Cargo.toml: build" and "rules" in fault.output


def test_a_spec_that_needs_others_before_it(repo, programs):
    programs("ruby", "rspec", "sh")
    examples = "".join(f"  it('is number {n}') {{ expect((seen << 1).size).to eq({n}) }}\n" for n in range(1, 5))
    [fault] = faults_of("test-order", repo, {"spec/n_spec.rb": f"seen = []\nRSpec.describe 'n' do\n{examples}end\n"})
    assert fault.key == "spec/n_spec.rb" and fault.command.startswith("rspec --order rand:")
