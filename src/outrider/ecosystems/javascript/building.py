"""Which of a project's own code must be built before its tests, and so again after a change."""

import re
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from posixpath import dirname, join, normpath, relpath

from outrider.base.command_lines import simple_commands
from outrider.ecosystems.javascript.managers import Manager
from outrider.ecosystems.javascript.packages import Package
from outrider.ecosystems.protocol import Project

_AFTER_AN_INSTALL = ("install", "postinstall", "prepare")
_BUILDS_NOTHING = {"husky", "simple-git-hooks", "lefthook", "is-ci", "patch-package", "git", "echo", "true", "exit"}
_BUILDS_FIRST = {"turbo", "nx", "wireit", "build"}
_RUNNER_CONFIG = re.compile(r"(?:^|/)(?:jest|vitest?)[^/]*\.(?:config|workspace)\.[^/]+$")
_MAPS_IMPORTS = re.compile(r"\balias\b|moduleNameMapper|(?i:tsconfig-?paths)")
_TEST_FILE = re.compile(r"(?:^|/)(?:(?:tests?|__tests__|spec)/.*|test|.*[._-](?:test|spec))\.[cm]?[jt]sx?$")
_IMPORT = re.compile(r"""\b(?:from|import|require) ?\(?['"]([^'"\n]+)['"]""")
_TESTS_READ = 40


def built_by_the_install(packages: list[Package], manager: Manager) -> list[str]:
    """The commands that do it again."""
    return [
        manager.run(name, package.folder)
        for package in _in_order(packages)
        for name in _AFTER_AN_INSTALL
        if any(_BUILDS_NOTHING.isdisjoint(words[:2]) for words in simple_commands(package.script(name)))
    ]


def builds(packages: list[Package], manager: Manager) -> list[str]:
    return [manager.run("build", package.folder) for package in _in_order(packages)]


def unbuilt(project: Project, packages: list[Package]) -> list[Package]:
    """Those that can be imported only after their `build` script, which the install does not run."""
    return [
        package
        for package in packages
        if package.script("build")
        and not any("build" in package.script(name) for name in _AFTER_AN_INSTALL)
        and package.entries
        and not any(_is_tracked(entry, project) for entry in package.entries)
    ]


def needed_by_the_tests(project: Project, packages: list[Package]) -> list[Package]:
    """Of the unbuilt ones. The first package is the root."""
    candidates, root = unbuilt(project, packages), packages[0]
    built_by_the_root = [
        member for member in packages[1:] if root.script("build") and _waits_for_the_root(member, project)
    ]
    if not (candidates or built_by_the_root) or any(
        _BUILDS_FIRST.intersection(words) for words in root.commands_behind("npm test")
    ):
        return []
    configs = (path for path in project.paths if _RUNNER_CONFIG.search(path) and not dirname(path))
    are_mapped = any(_MAPS_IMPORTS.search(project.read(path)) for path in configs)
    imported = set() if are_mapped else _names_behind_the_tests(project, packages)
    is_built_by_the_install = any("build" in root.script(name) for name in _AFTER_AN_INSTALL)
    if any(member.name in imported for member in built_by_the_root) and not is_built_by_the_install:
        return [root]
    return [
        package
        for package in candidates
        if package.name in imported or _tests_import_its_build(package, project, are_mapped)
    ]


def _waits_for_the_root(member: Package, project: Project) -> bool:
    """Whether it has no entry that git tracks, and no script of its own that could make one."""
    has_a_script = any(map(member.script, ("build", *_AFTER_AN_INSTALL)))
    return (
        bool(member.entries) and not has_a_script and not any(_is_tracked(entry, project) for entry in member.entries)
    )


def _names_behind_the_tests(project: Project, packages: list[Package]) -> set[str]:
    """What the packages that have tests depend on, also through each other."""
    found: set[str] = set()
    users = [package for package in packages if not package.folder or _tests_of(package, project)]
    while new := {name for package in users for name in package.dependencies} - found:
        found |= new
        users = [package for package in packages if package.name in new]
    return found


def _tests_of(package: Package, project: Project) -> list[str]:
    start = join(package.folder, "")
    return sorted(path for path in project.paths if path.startswith(start) and _TEST_FILE.search(path))


def _tests_import_its_build(package: Package, project: Project, are_names_mapped: bool) -> bool:
    home = package.folder or "."
    built = tuple(normpath(join(home, relpath(entry, home).split("/")[0])) + "/" for entry in package.entries)
    for test in _tests_of(package, project)[:_TESTS_READ]:
        for name in _IMPORT.findall(project.read(test)):
            target = normpath(join(dirname(test), name)) if name.startswith(".") else ""
            if target == home or f"{target}/".startswith(built) or (name == package.name and not are_names_mapped):
                return True
    return False


def _is_tracked(entry: str, project: Project) -> bool:
    return any(entry + ending in project.paths for ending in ("", ".js", "/index.js"))


def _in_order(packages: list[Package]) -> list[Package]:
    """Each comes after those that it depends on."""
    needs = {
        number: [at for at, other in enumerate(packages) if other.name in package.dependencies and at != number]
        for number, package in enumerate(packages)
    }
    with suppress(CycleError):
        return [packages[number] for number in TopologicalSorter(needs).static_order()]
    return packages
