"""JavaScript's real runners, confined, behind the scripts that projects have."""

import pytest

from node_projects import manifest, use_node
from outrider.ecosystems.javascript import JavaScript
from suites import outcomes, trial_of

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]

OLD, NEW = "test/old.test.js", "test/it's new.test.js"
PRELUDES = {"node": "const { it, describe } = require('node:test');", "ava": "const it = require('ava');"}
# It stands for a linter, and objects to the new test.
LINTER = {
    "tools/node_modules/eslint/bin.js": f"process.exit(require('fs').existsSync({NEW!r}) ? 3 : 0);\n",
    "half.js": "exports.half = (n) => n / 2;\n",
}
LINT = "node tools/node_modules/eslint/bin.js"
SCRIPTS = {
    "node": ("c8 --100 node --test --test-reporter=tap", "c8"),
    "jest": ("NODE_OPTIONS=--experimental-vm-modules jest --bail --coverage", "jest"),
    "vitest": ("cross-env NODE_OPTIONS=--no-warnings vitest --globals --bail 1 test", "cross-env", "vitest"),
    "mocha": ("mocha --bail --reporter dot --expose-gc", "mocha"),
    "ava": ("ava", "ava"),
}


def file_of(runner, *tests):
    lines = [
        PRELUDES.get(runner, ""),
        "const assert = require('assert');",
        "const { half, third } = require('../half');",
    ]
    parameter, end = ("t", "t.pass();") if runner == "ava" else ("", "")
    return "\n".join(
        [*lines, *(f"{call}('{name}', ({parameter}) => {{ {body}; {end} }});" for call, name, body in tests)]
    )


def id_of(runner, file, name):
    return f"::{name}" if runner == "mocha" else f"{file}::{name}"


@pytest.mark.parametrize("runner", SCRIPTS)
def test_a_runner_behind_other_scripts_names_its_tests_and_runs_only_some(repo, sealed, monkeypatch, runner):
    script, *programs = SCRIPTS[runner]
    use_node(sealed, monkeypatch, *programs)
    old = file_of(runner, ("it", "halves", "assert.equal(half(4), 2)"), ("it.skip", "waits", ""))
    new = file_of(runner, ("it", "rounds", "assert.equal(half(5), 2)"), ("it", "lacks a name", "third(3)"))
    scripts = {"test:unit": script, "lint": LINT, "posttest": "echo went on"}
    repo.write(LINTER | {"package.json": manifest("npm run lint && npm run test:unit", scripts), OLD: old}).commit()
    with trial_of(repo.root) as trial:
        whole, narrow = trial.run(), trial.run({NEW: new}, only=[NEW])
        unloadable = trial.run({NEW: "require('../helper');\n"}, only=[NEW])
        again = trial.run({NEW: new}, only=[OLD])
    assert outcomes(whole) == {id_of(runner, OLD, "halves"): "passed", id_of(runner, OLD, "waits"): "skipped"}
    assert (outcomes(again), again.status, again.is_partial, whole.is_partial) == (outcomes(whole), 0, True, False)
    rounds, lacking = id_of(runner, NEW, "rounds"), id_of(runner, NEW, "lacks a name")
    assert outcomes(narrow) == {rounds: "failed", lacking: "failed"}
    assert (narrow.status, narrow.output.endswith("went on")) == (1, True)
    assert [JavaScript().file_lacking_a_name(narrow.cases[each].message) for each in (rounds, lacking)] == ["", NEW]
    assert outcomes(unloadable) == {NEW: "broken"}
    assert "../helper" in unloadable.messages([NEW])


def test_a_whole_run_keeps_the_checks_that_are_chained(repo, sealed, monkeypatch):
    use_node(sealed, monkeypatch)
    passing = file_of("node", ("it", "halves", ""))
    repo.write(LINTER | {"package.json": manifest(f"node --test && {LINT}"), NEW: passing}).commit()
    with trial_of(repo.root) as trial:
        assert (trial.run().status, trial.run(only=[NEW]).status) == (3, 0)


def test_nodes_suites_subtests_and_hooks(repo, sealed, monkeypatch):
    use_node(sealed, monkeypatch)
    tests = """
        const { it, describe, beforeEach } = require('node:test');
        describe('a', () => describe('b', () => { it('c', () => {}); it.todo('later'); }));
        describe('hooked', () => { beforeEach(() => { throw Error('no'); }); it('d', () => {}); });
        describe('throws', () => { missing(); });
        it('outer', async (t) => { await t.test('inner', () => { missing(); }); });
        it('starts a runner', () => require('child_process').execSync('node --test inner.js', { env: { ...process.env, NODE_TEST_CONTEXT: undefined } }));
    """  # noqa: E501
    files = {OLD: tests, "inner.js": "require('node:test')('not of the project', () => {});", "test/plain.js": ""}
    repo.write(files | {"package.json": manifest(f"node {OLD}; node --test test/plain.js")}).commit()
    with trial_of(repo.root) as trial:
        run = trial.run()
    named = {"a > b > c": "passed", "a > b > later": "skipped", "hooked > d": "failed", "throws": "broken"}
    named |= {"outer > inner": "failed", "outer": "failed", "starts a runner": "passed"}
    assert outcomes(run) == {f"{OLD}::{name}": each for name, each in named.items()}
    assert JavaScript().never_started(run.cases[f"{OLD}::hooked > d"].message)
    assert JavaScript().file_lacking_a_name(run.cases[f"{OLD}::outer"].message) == OLD


def test_mochas_narrow_run_has_the_globals_and_numbers_of_the_whole(repo, sealed, monkeypatch):
    use_node(sealed, monkeypatch, "mocha")
    files = {
        "test/a.js": "global.two = 2;\ndescribe('sums', () => it('adds', () => {}));",
        "test/b.js": "describe('sums', () => it('adds', () => two));\n"
        "describe('hooked', () => { before(() => { throw Error('no'); }); it('waits', () => {}); });",
    }
    repo.write(files | {"package.json": manifest("mocha")}).commit()
    with trial_of(repo.root) as trial:
        whole, narrow = trial.run(), trial.run(only=["test/b.js"])
    hook = 'hooked::"before all" hook for "waits"'
    assert outcomes(narrow) == {"sums::adds [2]": "passed", hook: "failed"}
    assert outcomes(whole) == outcomes(narrow) | {"sums::adds": "passed"}
    assert JavaScript().never_started(narrow.cases[hook].message)


def test_jest_is_found_inside_a_wrapper_and_each_call_keeps_to_its_files(repo, sealed, monkeypatch):
    use_node(sealed, monkeypatch, "jest")
    files = {"wrapper.js": "require('jest').run(process.argv.slice(2));", "half.js": ""}
    files |= {f"test/{name}.test.js": file_of("jest", ("it", name, "")) for name in ("one", "two")}
    repo.write(files | {"package.json": manifest("jest one && node wrapper.js")}).commit()
    with trial_of(repo.root) as trial:
        whole, narrow = trial.run(), trial.run(only=["test/two.test.js"])
    assert set(whole.cases) == {"test/one.test.js::one", "test/one.test.js::one [2]", "test/two.test.js::two"}
    assert (set(narrow.cases), narrow.status) == ({"test/two.test.js::two"}, 0)


def test_tape_is_read_from_what_it_prints(repo, sealed, monkeypatch):
    use_node(sealed, monkeypatch, "tape")
    tests = """
        const test = require('tape');
        test('halves', (t) => { t.ok(1); t.ok(2); t.end(); });
        test('rounds', (t) => { t.ok(1); t.equal(2.5, 2); t.end(); });
    """
    repo.write({"package.json": manifest("tape test/*.js"), OLD: tests}).commit()
    with trial_of(repo.root) as trial:
        run = trial.run(only=[OLD])
    assert (outcomes(run), run.is_partial) == ({"::halves": "passed", "::rounds": "failed"}, False)
    assert "2.5" in run.cases["::rounds"].message


@pytest.mark.parametrize("runner", ["node", "jest", "vitest", "mocha"])
def test_a_test_is_chosen_by_name_and_a_server_that_it_leaves_open_holds_nothing_up(repo, sealed, monkeypatch, runner):
    script, *programs = SCRIPTS[runner]
    use_node(sealed, monkeypatch, *programs)
    leaking = "require('net').createServer().listen(0, '127.0.0.1'); assert.equal(half(5), 2)"
    tests = file_of(runner, ("it", "rounds (down)", leaking), ("it", "is not asked for", ""))
    repo.write(LINTER | {"package.json": manifest(script), OLD: tests}).commit()
    with trial_of(repo.root) as trial:
        run = trial.run(only=[OLD], names=["rounds (down)"])
    assert (run.having("failed"), run.status) == ([id_of(runner, OLD, "rounds (down)")], 1)
    assert runner == "node" or not run.having("passed")
