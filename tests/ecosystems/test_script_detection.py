"""What is told from the files of JavaScript, Ruby and PHP projects, with no runner."""

import json
import subprocess

import pytest

from outrider.base.config.settings import Settings
from outrider.ecosystems.javascript import JavaScript
from outrider.ecosystems.javascript.reports import jest_cases
from outrider.ecosystems.javascript.tap import tap_cases
from outrider.ecosystems.protocol import Project, reader_of
from outrider.ecosystems.records import Commands
from outrider.proof.protected import Protection
from suites import commands_for

TESTED = {"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}
UNBUILT = {"name": "core", "main": "dist/index.js", "scripts": {"build": "tsc"}}
WORKSPACE = {
    "package.json": TESTED | {"workspaces": ["packages/*", "!packages/own"]},
    "packages/app/package.json": TESTED | {"name": "app", "dependencies": {"core": "*"}},
    "packages/app/a.test.js": "",
    "packages/core/package.json": UNBUILT,
    "packages/demo/package.json": {"dependencies": {"extra": "*"}},
    "packages/extra/package.json": UNBUILT | {"name": "extra"},
}
THROUGH_TURBO = {"test": "npm run all", "all": "turbo run test"}
BUILD_CORE = "(cd ./packages/core && npm run build)"


@pytest.fixture(params=["", "\ufeff"], ids=["plain", "BOM and CRLF"])
def project(request, tmp_path):
    def of(files):
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(request.param + text, "utf-8", newline="\r\n" if request.param else "\n")
        return Project(files, reader_of(tmp_path), tmp_path)

    return of


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"package.json": {"scripts": {"test:unit": "jest"}}}, "npm run test:unit"),
        ({"package.json": {"devDependencies": {"vitest": "1"}}}, "npx --no vitest run"),
        ({"package.json": TESTED | {"packageManager": "yarn@4.1.0"}, "package-lock.json": ""}, "yarn test"),
        ({"package.json": {"scripts": [1], "workspaces": 2, "dependencies": 3, "exports": 4}}, ""),
        ({"package.json": "[", "pnpm-workspace.yaml": "{"}, ""),
        (WORKSPACE, "npm test"),
        (WORKSPACE | {"packages/own/package.json": TESTED}, "npm test && (cd packages/own && npm test)"),
        (
            {"package.json": {}, "pnpm-workspace.yaml": "packages:\n  - 'libs/**'\n", "libs/a/b/package.json": TESTED},
            "(cd ./libs/a/b && pnpm test)",
        ),
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "bundle exec rspec"),
        ({"Rakefile": "Rake::TestTask.new(:units)\n", "test/test_a.rb": ""}, "rake units"),
        (
            {"Gemfile": "", "bin/rails": "", "config/application.rb": "", "test/a_test.rb": ""},
            "bundle exec ruby bin/rails test",
        ),
        ({"Gemfile": "gem 'jekyll'\n"}, ""),
        (
            {"composer.json": {"require-dev": {"phpunit/phpunit": "1"}}, "tests/ATest.php": ""},
            "vendor/bin/phpunit tests",
        ),
        ({"composer.json": {"scripts": {"test": ["phpstan", "phpunit"]}}, "phpunit.xml": ""}, "phpunit"),
        ({"composer.json": {"scripts": {"test": "phpunit -c etc/unit.xml"}}}, "composer run-script test"),
        ({"composer.json": "["}, ""),
    ],
)
def test_the_test_command(project, files, test):
    assert commands_for(project(files)).test == test


@pytest.mark.parametrize(
    ("files", "rebuild"),
    [
        ({"package.json": TESTED | {"scripts": {"test": "jest", "prepare": "is-ci || npx husky"}}}, ""),
        ({"package.json": TESTED | {"scripts": {"test": "jest", "prepare": "husky && tsc"}}}, "npm run prepare"),
        (WORKSPACE, BUILD_CORE),
        (
            WORKSPACE
            | {"package.json": {"workspaces": ["packages/*"], "scripts": {"test": "jest", "build": "tsc -b"}}}
            | {"packages/core/package.json": UNBUILT | {"scripts": {}}},
            "npm run build",
        ),
        (WORKSPACE | {"packages/core/dist/index.js": ""}, ""),
        (WORKSPACE | {"jest.config.js": "exports.moduleNameMapper = {};"}, ""),
        (WORKSPACE | {"package.json": {"workspaces": ["packages/*"], "scripts": THROUGH_TURBO}}, ""),
        (
            {"package.json": UNBUILT | {"scripts": {"build": "tsc", "test": "jest"}}, "test/a.js": "require('../src')"},
            "",
        ),
        (
            {"package.json": UNBUILT | {"scripts": {"build": "tsc", "test": "jest"}}, "test/a.js": "require('..')"},
            "npm run build",
        ),
    ],
)
def test_what_is_built_again(project, files, rebuild):
    assert commands_for(project(files)).parts[0].rebuild == rebuild


@pytest.mark.parametrize(
    ("files", "fetched"),
    [
        ({"package.json": TESTED | {"packageManager": "pnpm@9.1.0+sha512.00; touch x"}}, "pnpm@9.1.0 "),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm@8 "),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn@1 "),
        ({"yarn.lock": "__metadata:\n  version: 6\n"}, "@yarnpkg/cli-dist@3 "),
        ({"yarn.lock": "__metadata:\n  version: 8\n", ".yarnrc.yml": "yarnPath: .yarn/releases/y.cjs\n"}, "yarn@1 "),
    ],
)
def test_a_package_manager_that_the_user_lacks_is_fetched(project, files, fetched):
    setup = commands_for(project({"package.json": TESTED} | files)).setup
    assert (fetched in setup, "touch" in setup) == (True, False)


def test_a_package_manager_that_the_user_has_is_used(project, sealed):
    (sealed / "bin/pnpm").touch(0o755)
    found = commands_for(project({"package.json": TESTED, "pnpm-lock.yaml": ""}))
    assert (found.setup, found.test) == ("pnpm install --frozen-lockfile", "pnpm test")


def test_a_members_name_stays_text_and_its_failure_hides_no_other(project, sealed, tmp_path):
    (sealed / "bin/npm").write_text("#!/bin/sh\n: >ran\nexit 1\n")
    (sealed / "bin/npm").chmod(0o755)
    members = ("-a", "b $(: >injected)'")
    files = {"package.json": {"workspaces": ["*"]}} | {f"{name}/package.json": TESTED for name in members}
    done = subprocess.run(["/bin/sh", "-c", commands_for(project(files)).test], cwd=tmp_path)
    assert (done.returncode, {path.parent.name for path in tmp_path.glob("*/ran")}) == (1, set(members))
    assert not list(tmp_path.rglob("injected"))


def test_a_runner_that_a_script_calls_may_be_missing(project, tmp_path):
    project({"package.json": {"scripts": {"test": "npm test && npm run unit", "unit": "jest"}}})
    assert JavaScript().missing_runner("npm test", tmp_path) == "jest"
    project({"node_modules/.bin/jest": ""})
    assert JavaScript().missing_runner("npm test", tmp_path) == ""


@pytest.mark.parametrize(
    ("path", "old", "new", "is_refused"),
    [
        *((path, "", "x", True) for path in ("turbo.json", "a/nx.json", ".pnp.cjs", "vitest.unit.config.ts", ".taprc")),
        *((path, "", "x", True) for path in (".rspec", "Rakefile", "lib/minitest/quiet_plugin.rb", "phpunit.xml.dist")),
        ("composer.json", "{}", '{"scripts": {"test": "true"}}', True),
        ("composer.json", "{}", '{"require": {"a/a": "1"}}', False),
        ("spec/spec_helper.rb", "", "RSpec.configure { |c| c.dry_run = true }\n", True),
        ("spec/spec_helper.rb", "", "require 'tmpdir'\n", False),
    ],
)
def test_protected_files(path, old, new, is_refused):
    assert bool(Protection(Settings(), Commands()).objection(path, old.encode(), new.encode())) == is_refused


def test_an_old_jests_title_that_is_no_text_spoils_no_report(tmp_path):
    test = {"ancestorTitles": ["dates"], "title": [2010, 6], "status": "passed"}
    report = {"testResults": [{"name": "a.js", "status": "passed", "assertionResults": [test]}]}
    (tmp_path / "report").write_text(json.dumps(report))
    assert [case.id for case in jest_cases(tmp_path / "report")] == ["a.js::dates > [2010, 6]"]


def test_node_taps_subtests_are_its_tests():
    printed = """TAP version 14
# Subtest: test/a.js
    # Subtest: halves
        ok 1 - should be equal
        1..1
    ok 1 - halves # time=3ms
    # Subtest: rounds
        not ok 1 - should be equal
        1..1
    not ok 2 - rounds # time=3ms
not ok 1 - test/a.js # time=900ms
# Subtest: test/b.js
    1..0 # no tests found
not ok 2 - test/b.js # SKIP no tests found
"""
    found = {case.id: case.outcome for case in tap_cases(printed.split("\n"))}
    assert found == {"test/a.js::halves": "passed", "test/a.js::rounds": "failed", "test/b.js": "broken"}
