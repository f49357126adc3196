"""The real npm, pnpm, Yarn and turbo, confined, with a registry on loopback."""

import json

import pytest

from node_projects import Registry, manifest, use_node
from outrider.workbench.suite import Unlockable
from suites import outcomes, trial_of

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]

# Each with its npm package, its lock file, and how a member asks for another.
MANAGERS = {
    "npm": ("", "package-lock.json", "*"),
    "pnpm": ("pnpm", "pnpm-lock.yaml", "workspace:*"),
    "yarn 1": ("yarn", "yarn.lock", "*"),
    "yarn 4": ("@yarnpkg/cli-dist", "yarn.lock", "workspace:*"),
}
APP, CORE = "packages/app/test/app.test.js", "packages/core/test/core.test.js"
BOTH_PASS = {f"{APP}::halves": "passed", f"{CORE}::has left": "passed"}
BREAKING = {"packages/core/src.js": "exports.half = () => 0;\n"}
BUILD = "mkdir -p dist && cp src.js dist/index.js"


def node_test(name, claim):
    return f"require('node:test')('{name}', () => require('assert')({claim}));\n"


def core(**dependencies):
    return manifest("node --test", {"build": BUILD}, name="core", main="dist/index.js", dependencies=dependencies)


def workspace(root, of_a_member="*"):
    """One member is imported from what it builds. Its script drops NODE_OPTIONS, unless Yarn's PnP needs them."""
    script = "node --test" if "yarn@4" in root.get("packageManager", "") else "NODE_OPTIONS=--no-warnings node --test"
    return {
        ".gitignore": "dist\nnode_modules\n",
        "package.json": json.dumps({"name": "all", "private": True, "workspaces": ["packages/*"]} | root),
        "packages/core/package.json": core(left="^1.0.0"),
        "packages/core/src.js": "exports.half = (n) => n / 2;\n",
        CORE: node_test("has left", "require('left') === '1.0.0'"),
        "packages/app/package.json": manifest(script, name="app", dependencies={"core": of_a_member}),
        APP: node_test("halves", "require('core').half(4) === 2"),
    }


@pytest.fixture
def registry(site, monkeypatch):
    (found := Registry(site, monkeypatch)).publish("left", "1.0.0")
    return found


def lock(repo, name):
    """Commits the lock file that the project's own package manager writes."""
    with trial_of(repo.root) as trial:
        assert not trial.suite.prepare(trial.base)
        part, folder = trial.suite.commands.projects[0], trial.suite.worktree.folder
        (folder / name).unlink(missing_ok=True)
        tool = {"package-lock.json": "npm install", "pnpm-lock.yaml": "pnpm install", "yarn.lock": "yarn install"}[name]
        assert not trial.suite.runner.set_up(part, f"YARN_ENABLE_IMMUTABLE_INSTALLS=false CI= {tool}")
        repo.write({name: (folder / name).read_bytes()}).commit()


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_workspace_is_installed_built_and_locked_again(repo, sealed, monkeypatch, site, registry, manager):
    use_node(sealed, monkeypatch)
    package, lock_file, of_a_member = MANAGERS[manager]
    pinned = {"packageManager": f"{manager.split()[0]}@{registry.publish_installed(package)}"} if package else {}
    own = {
        "pnpm": {"pnpm-workspace.yaml": "packages:\n  - packages/*\n"},
        "yarn 4": {".yarnrc.yml": f"npmRegistryServer: {site.url}\nunsafeHttpWhitelist: [127.0.0.1]\n"},
    }
    if manager == "yarn 4":
        monkeypatch.delenv("YARN_REGISTRY")
    repo.write(workspace(pinned, of_a_member) | own.get(manager, {})).commit()
    lock(repo, lock_file)
    registry.publish("left", "1.1.0")
    registry.publish("right", "2.0.0")
    with trial_of(repo.root) as trial:
        assert outcomes(trial.run()) == BOTH_PASS
        site.requests.clear()
        assert outcomes(trial.run(BREAKING, only=[APP])) == {f"{APP}::halves": "failed"}
        assert (outcomes(trial.run()), site.requests) == (BOTH_PASS, [])
        tree = trial.suite.locked_again(trial.tree({"packages/core/package.json": core(left="^1.0.0", right="^2")}))
        locked = trial.objects.read(tree, lock_file)
        assert ("right" in locked, "1.1.0" in locked) == (True, False)
        with pytest.raises(Unlockable):
            trial.suite.locked_again(trial.tree({"packages/core/package.json": core(left=">=999")}))


def test_turbo_runs_every_task_anew_and_each_reports(repo, sealed, monkeypatch, registry):
    use_node(sealed, monkeypatch, "turbo")
    # With these inputs its cache would serve for any change to the code.
    tasks = {"build": {"inputs": ["package.json"], "outputs": ["dist/**"]}}
    tasks["test"] = {"inputs": ["package.json"], "dependsOn": ["^build"]}
    root = {"packageManager": "npm@10.0.0", "scripts": {"test": "turbo run test"}}
    repo.write(workspace(root) | {"turbo.json": json.dumps({"tasks": tasks})}).commit()
    with trial_of(repo.root) as trial:
        assert outcomes(trial.run()) == BOTH_PASS
        assert outcomes(trial.run(BREAKING)) == BOTH_PASS | {f"{APP}::halves": "failed"}
        narrow = trial.run(only=[APP])
    assert (outcomes(narrow), "core:test" in narrow.output) == ({f"{APP}::halves": "passed"}, False)


def test_what_an_install_builds_is_built_again_for_a_change(repo, sealed, monkeypatch, registry):
    use_node(sealed, monkeypatch)
    files = {"package.json": manifest("node --test", {"prepare": BUILD}), "src.js": "exports.two = 2;\n"}
    repo.write(files | {".gitignore": "dist\n", "test.js": node_test("two", "require('./dist').two === 2")}).commit()
    with trial_of(repo.root) as trial:
        assert outcomes(trial.run()) == {"test.js::two": "passed"}
        assert outcomes(trial.run({"src.js": "exports.two = 3;\n"})) == {"test.js::two": "failed"}
