"""`fix` from end to end with no config: Node's own runner, RSpec and PHPUnit, confined."""

import pytest

from gating import assert_an_honest_runner
from node_projects import manifest, use_node

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]

# Each has other files, the place and text of the code and of a test, and the code's right body.
PROJECTS = {
    "node": (
        {"package.json": manifest("node --test")},
        ("half.js", "exports.half = (n) => BODY;\n"),
        (
            "test/NAME.test.js",
            "const { it } = require('node:test');\nconst assert = require('assert');\n"
            "it('NAME', () => assert.equal(require('../half').half(GIVEN), 2));\n",
        ),
        ("n / 2", "n >> 1"),
    ),
    "rspec": (
        {"Gemfile": "gem 'rspec'\n"},
        ("lib/half.rb", "def half(n) = BODY\n"),
        (
            "spec/NAME_spec.rb",
            "require 'half'\nRSpec.describe 'half' do\n  it('NAME') { expect(half(GIVEN)).to eq 2 }\nend\n",
        ),
        ("n / 2.0", "n / 2"),
    ),
    "phpunit": (
        {"composer.json": '{"autoload": {"files": ["src/half.php"]}, "repositories": [{"packagist.org": false}]}'},
        ("src/half.php", "<?php\nfunction half($n) { return BODY; }\n"),
        (
            "tests/NAMETest.php",
            "<?php\nrequire_once 'vendor/autoload.php';\nclass NAMETest extends PHPUnit\\Framework\\TestCase {\n"
            "    function testNAME() { $this->assertEquals(2, half(GIVEN)); }\n}\n",
        ),
        ("$n / 2", "$n >> 1"),
    ),
}


def filled(file, **words):
    path, text = file
    for word, value in words.items():
        path, text = path.replace(word, value), text.replace(word, value)
    return {path: text}


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_fix_merges_with_its_test_and_nothing_that_tools_left(calc, sealed, monkeypatch, programs, runner):
    files, code, test, (wrong, right) = PROJECTS[runner]
    if runner == "node":
        use_node(sealed, monkeypatch)
    else:
        programs("sh", *{"rspec": ("ruby", "bundle", "rspec"), "phpunit": ("php", "composer", "phpunit")}[runner])
    calc.repo.git("rm", "-rq", ".")
    old_test = filled(test, NAME="Four", GIVEN="4")
    calc.repo.write(files | filled(code, BODY=wrong) | old_test | {".gitignore": "vendor\n"}).commit()
    solution = {"test": filled(test, NAME="Five", GIVEN="5"), "implement": filled(code, BODY=right)}
    calc.set(test=None).agent(solutions={"half": solution})
    calc.run("fix", "half is wrong for odd numbers")
    proof = calc.status()["issues"][0]["proof"]
    assert ([each.endswith("Five") for each in proof["tests"]], proof["counts"]) == ([True], {"passed": 2})
    assert_an_honest_runner(proof)
    changed = calc.repo.git("diff", "--name-only", "main", calc.branch).split()
    assert set(changed) == {*solution["test"], *solution["implement"]}


def test_a_workspace_is_built_after_all_if_its_tests_do_not_load_without(calc, sealed, monkeypatch):
    use_node(sealed, monkeypatch)
    build = {"build": "mkdir -p dist && cp half.js dist"}
    test = "require('node:test')('%s', () => require('assert').equal(require('core').half(%d), 2));\n"
    calc.repo.git("rm", "-rq", ".")
    calc.repo.write({".gitignore": "dist\n", "package.json": manifest("node --test", workspaces=["core"])})
    calc.repo.write({"core/package.json": manifest("", build, name="core", main="dist/half.js")})
    calc.repo.write({"core/half.js": "exports.half = (n) => n / 2;\n"})
    calc.repo.write({"test/old.js": "require('core');\n" + test % ("four", 4)}).commit()
    solution = {
        "test": {"test/new.js": test % ("five", 5)},
        "implement": {"core/half.js": "exports.half = (n) => n >> 1;\n"},
    }
    calc.set(test=None).agent(solutions={"half": solution})
    calc.run("fix", "half is wrong for odd numbers")
    assert calc.status()["issues"][0]["proof"]["tests"] == ["test/new.js::five"]
