"""The real PHPUnit and Composer, confined, with packages from folders of the project."""

import json

import pytest

from outrider.ecosystems.php import Php
from outrider.workbench.suite import Unlockable
from suites import outcomes, trial_of

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]

OLD, NEW = "tests/OldTest.php", "tests/NewTest.php"
CONFIGURATION = '<phpunit bootstrap="{}"><testsuite name="all"><directory>tests</directory></testsuite></phpunit>'
HALF = {"src/Half.php": "<?php\nclass Half { static function of($n) { return $n / 2; } }\n", ".gitignore": "vendor\n"}


@pytest.fixture(autouse=True)
def php(programs):
    programs("php", "phpunit", "composer", "sh", "sed")


def file_of(name, *members):
    return "\n".join(
        ["<?php", "namespace Tests;", f"class {name} extends \\PHPUnit\\Framework\\TestCase {{", *members, "}"]
    )


def composer(versions=("1.0.0",), **fields):
    releases = [{"name": name, "version": each, "type": "metapackage"} for name in ("a/a", "b/b") for each in versions]
    sources = [{"packagist.org": False}, {"type": "package", "package": releases}]
    return json.dumps({"name": "x/half", "repositories": sources, "autoload": {"classmap": ["src"]}} | fields)


OLD_TESTS = file_of(
    "OldTest",
    "static function evens() { return ['four' => [4]]; }",
    "/** @dataProvider evens */ function testHalves($n) { $this->assertEquals(2, \\Half::of($n)); }",
    "function testWaits() { $this->markTestSkipped(); }",
    "function testAssertsNothing() {}",
)
PROJECTS = {
    "alone": {"phpunit.xml.dist": CONFIGURATION.format("src/Half.php")},
    "behind a script": {
        "phpunit.xml.dist": CONFIGURATION.format("vendor/autoload.php"),
        "composer.json": composer(scripts={"test": "phpunit --stop-on-failure --log-junit own.xml"}),
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_phpunit_names_its_tests_and_runs_only_some(repo, name):
    repo.write(HALF | PROJECTS[name] | {OLD: OLD_TESTS}).commit()
    rounding = "function testRounds() { $this->assertEquals(2, \\Half::of(5)); }"
    added = {NEW: file_of("NewTest", rounding, "function testLacks() { \\Half::third(3); }")}
    faulty = [file_of("NewTest", "function ("), file_of("NewTest", "use Missing;")]
    with trial_of(repo.root) as trial:
        whole, narrow = trial.run(), trial.run(added, only=[NEW])
        unloadable = [trial.run({NEW: text}, only=[NEW]) for text in faulty]
        unprovided = trial.run({NEW: file_of("NewTest", f"/** @dataProvider none */ {rounding}")}, only=[NEW])
    named = {'testHalves ["four"]': "passed", "testWaits": "skipped", "testAssertsNothing": "passed"}
    assert outcomes(whole) == {f"{OLD}::OldTest > {test}": outcome for test, outcome in named.items()}
    rounds, lacking = f"{NEW}::NewTest > testRounds", f"{NEW}::NewTest > testLacks"
    assert (outcomes(narrow), narrow.is_partial) == ({rounds: "failed", lacking: "failed"}, True)
    assert [Php().file_lacking_a_name(narrow.cases[each].message) for each in (rounds, lacking)] == ["", NEW]
    assert list(map(outcomes, unloadable)) == [{NEW: "broken"}] * 2
    assert list(outcomes(unprovided).values()) == ["broken"]


def test_a_new_class_is_found_through_a_class_map(repo):
    repo.write(HALF | PROJECTS["behind a script"] | {OLD: OLD_TESTS}).commit()
    test = file_of("NewTest", "function testThird() { $this->assertNotNull(new \\Third); }")
    with trial_of(repo.root) as trial:
        run = trial.run({"src/Third.php": "<?php\nclass Third {}\n", NEW: test}, only=[NEW])
    assert outcomes(run) == {f"{NEW}::NewTest > testThird": "passed"}


def test_a_changed_manifest_is_locked_again_and_nothing_else_is_upgraded(repo):
    def locked(trial, **required):
        manifest = composer(
            ("1.0.0", "1.1.0", "2.0.0"), require={f"{name}/{name}": each for name, each in required.items()}
        )
        lock = trial.objects.read(trial.suite.locked_again(trial.tree({"composer.json": manifest})), "composer.lock")
        return [each["version"] for each in json.loads(lock)["packages"]]

    lock = {"packages": [{"name": "a/a", "version": "1.0.0", "type": "metapackage"}], "packages-dev": []}
    files = {"composer.json": composer(require={"a/a": "^1"}), "composer.lock": json.dumps(lock), OLD: OLD_TESTS}
    repo.write(HALF | files).commit()
    with trial_of(repo.root) as trial:
        assert locked(trial, a="^1") == ["1.0.0"]
        assert locked(trial, a="^1", b="^1") == ["1.0.0", "1.1.0"]
        assert locked(trial, a="^2") == ["2.0.0"]
        assert locked(trial) == []
        with pytest.raises(Unlockable):
            locked(trial, a=">=999")
