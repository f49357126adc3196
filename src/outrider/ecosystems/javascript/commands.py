"""A project's commands, told from its package.json."""

import shutil
from pathlib import Path
from posixpath import basename

from msgspec.structs import replace

from outrider.ecosystems.javascript import building
from outrider.ecosystems.javascript.managers import Manager, manager_of
from outrider.ecosystems.javascript.packages import Package, is_a_member, members_of, workspace_globs
from outrider.ecosystems.protocol import Detected, Project, reader_of
from outrider.ecosystems.records import Part

RUNNERS = ("vitest", "jest", "mocha", "ava", "tap", "tape", "react-scripts")
TOOLS = ("npm", "pnpm", "yarn", "npx", "corepack", "node", "turbo", "nx", *RUNNERS)

_TEST_SCRIPTS = ("test", "test:unit", "test-unit", "unit", "tests", "test:ci", "test:run")
_WITHOUT_A_SCRIPT = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}


def detect(project: Project) -> Detected | None:
    if "package.json" not in project.paths:
        return None
    root = Package.at("", project.read)
    manager, members = manager_of(project, root), members_of(project)
    tests = _test_commands(root, members, manager)
    test = tests[0] if tests else ""
    if is_a_member(project):
        return Detected(Part("", test), is_tested_from_above=True)
    first, *others = _ways_to_set_up(project, [root, *members], manager)
    otherwise = [replace(way, test=test) for way in others] + [replace(first, test=other) for other in tests[1:]]
    return Detected(
        replace(first, test=test),
        TOOLS if first.setup else (),
        installs=("node_modules", ".pnp.cjs") if root.dependencies else (),
        is_guess=not members and not any(map(root.script, _TEST_SCRIPTS)),
        otherwise=tuple(otherwise),
    )


def other_checks(project: Project) -> list[Part]:
    root = Package.at("", project.read)
    manager = manager_of(project, root)
    commands = [manager.run(name) for name in ("check", "validate") if root.script(name)]
    if workspace_globs(project.read):  # whose members `validate` does not show to their root
        commands.insert(0, manager.test_of_members)
    return [Part("", command) for command in commands]


def missing_runner(command: str, checkout: Path) -> str:
    """One that a script calls, though the project does not depend on it."""
    programs = (words[0] for words in Package.at("", reader_of(checkout)).commands_behind(command))
    return next((name for name in programs if name in RUNNERS and not _is_installed(name, checkout)), "")


def only_runs_tests(command: str, project: Project) -> bool:
    """Beside the calls of scripts there is only one command, which is a runner's."""
    package = Package.at("", project.read)
    calls = list(package.commands_behind(command))
    has_an_epilogue = any(package.script(f"post{word}") for words in calls for word in words)
    others = [
        words for words in calls if words[0] not in ("npm", "pnpm", "yarn") or not any(map(package.script, words))
    ]
    return len(others) == 1 and not has_an_epilogue and not {*RUNNERS, "--test"}.isdisjoint(map(basename, others[0]))


def _is_installed(program: str, checkout: Path) -> bool:
    places = (checkout / "node_modules/.bin" / program, checkout / ".pnp.cjs")
    return bool(shutil.which(program)) or any(place.exists() for place in places)


def _test_commands(root: Package, members: list[Package], manager: Manager) -> list[str]:
    """The likeliest first."""
    found = [manager.run(name) for name in _TEST_SCRIPTS if root.script(name)]
    if in_members := [manager.run("test", member.folder) for member in members if member.script("test")]:
        # One member's failure must not hide the others' tests.
        found.append(
            in_members[0] if len(in_members) == 1 else f"(s=0; {' || s=1; '.join(in_members)} || s=1; exit $s)"
        )
    launcher = "npx --no" if manager.name == "npm" else manager.name
    direct = [f"{launcher} {call}" for name, call in _WITHOUT_A_SCRIPT.items() if name in root.dependencies]
    return found + direct[:1]


def _ways_to_set_up(project: Project, packages: list[Package], manager: Manager) -> list[Part]:
    """The likeliest first."""
    by_the_install = building.built_by_the_install(packages, manager)
    needed = building.builds(building.needed_by_the_tests(project, packages), manager)
    possible = building.builds(building.unbuilt(project, packages), manager)
    if not (by_the_install or needed or packages[0].dependencies or packages[1:]):
        return [Part(manager.with_itself(manager.install)) if manager.to_fetch else Part()]

    def way(install: str, builds: list[str]) -> Part:
        setup, rebuild = " && ".join([install, *builds]), " && ".join(dict.fromkeys([*by_the_install, *builds]))
        return Part(manager.with_itself(setup), "", rebuild, manager.with_itself(manager.relock))

    ways = [
        way(manager.install, needed),
        way(manager.install, possible),
        way(manager.looser_install, needed),
        way(f"{manager.looser_install} {manager.without_scripts}", needed),
        way(manager.install, []),
    ]
    return list(dict.fromkeys(ways))
