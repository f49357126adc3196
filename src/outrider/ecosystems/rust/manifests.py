"""What a Cargo.toml says: the targets that it has, and the tests that a change to it adds."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import Any, NamedTuple

from outrider.ecosystems.protocol import Project
from outrider.ecosystems.sections import table_of, value_at

_FOLDERS = {"bin": "src/bin", "test": "tests"}
_TEST_TABLE = re.compile(r"^(?:[ \t]*#.*\n)*[ \t]*\[\[ *test *\]\].*(?:\n[ \t]*[\w-]+ *=.*)*\n?", re.MULTILINE)
_KEYS_OF_A_NEW_TEST = {"name", "path", "required-features"}


class Target(NamedTuple):
    kind: str  # lib, bin or test
    name: str
    path: str  # of its first file, from the project's folder
    is_always_tested: bool


def packages_in(project: Project) -> list[str]:
    return sorted(dirname(path) for path in project.paths if basename(path) == "Cargo.toml")


def targets_of(project: Project, package: str) -> Iterator[Target]:
    """Those that are declared, and those that Cargo finds by itself."""
    manifest = table_of(project.read(join(package, "Cargo.toml")))
    name = str(value_at(manifest, "package.name"))
    library = manifest.get("lib")
    if isinstance(library, dict) or join(package, "src/lib.rs") in project.paths:
        yield _target("lib", name, join(package, "src/lib.rs"), library or {}, package)
    for kind, folder in _FOLDERS.items():
        pattern = re.compile(rf"{re.escape(join(package, folder))}/([^/]+?)(?:/main)?\.rs")
        usual = {found[1]: found[0] for found in map(pattern.fullmatch, project.paths) if found}
        if kind == "bin" and join(package, "src/main.rs") in project.paths:
            usual[name] = join(package, "src/main.rs")
        declared = [
            _target(kind, str(table.get("name")), usual.get(str(table.get("name")), ""), table, package)
            for table in _tables(manifest, kind)
        ]
        yield from declared
        if value_at(manifest, f"package.auto{kind}s") is not False:
            taken = {word for target in declared for word in (target.name, target.path)}
            yield from (Target(kind, *target, True) for target in sorted(usual.items()) if taken.isdisjoint(target))


def without_new_test_tables(old: str, new: str) -> str:
    known = {str(table.get("name")) for table in _tables(table_of(old), "test")}

    def unless_new(found: re.Match[str]) -> str:
        tables = _tables(table_of(found[0].rstrip("\r")), "test")
        is_new = any(str(table.get("name")) not in known and table.keys() <= _KEYS_OF_A_NEW_TEST for table in tables)
        old_comments = [line for line in found[0].splitlines(True) if "#" in line[:1] and line.strip() in old]
        return "".join(old_comments) if is_new else found[0]

    rest = _TEST_TABLE.sub(unless_new, new)
    # A table put in the middle of another takes over its remaining keys.
    return rest if {**table_of(rest), "test": None} == {**table_of(new), "test": None} else new


def _target(kind: str, name: str, usual_path: str, table: dict[str, Any], package: str) -> Target:
    path = normpath(join(package, str(table["path"]))) if "path" in table else usual_path
    return Target(kind, name, path, table.get("test") is not False and not table.get("required-features"))


def _tables(manifest: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    tables = manifest.get(kind)
    return [table for table in tables if isinstance(table, dict)] if isinstance(tables, list) else []
