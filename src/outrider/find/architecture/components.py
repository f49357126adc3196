"""A repository's parts, and which of them imports which."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from posixpath import commonpath, dirname
from typing import NamedTuple

from outrider.index.graph import Graph
from outrider.index.graph.dialects import DIALECTS, family_of
from outrider.index.snapshot import Snapshot
from outrider.index.units import is_unit

MANIFESTS = (
    "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts",
    "composer.json", "mix.exs", "Package.swift", ".csproj", ".gemspec",
)  # fmt: skip
# Folders of tools and of other things that are not the product.
ASIDE = re.compile(
    r"(?:^|/)(?:\.\w+|scripts?|tools?|extra|contrib|hack|dev|docs?|[\w-]+-docs|xtask|fuzz|examples?|static|public)/"
    r"|^bin/[^/.]+$|(?:^|/)(?:build\.rs|Package[^/]*\.swift)$|[ _-]Examples?/"
)
_NUMBERED = re.compile(r"(?:^|/)(?:\d{3}|v\d+\.)[^/]*$|(?:^|/)migrations?/")
_LARGE_SHARE = 0.45  # of its package's files; a folder with more is shown by what it holds
_PACKAGE_SHARE = 0.8  # of all files; the same for a package, which is meant as one thing
_ENOUGH_PARTS = 9
_WITHOUT_IMPORTS = ("ruby", "swift", "csharp")
_MOST_READ = 1500  # of such files; of more, an even sample
_MOST_MODULES = 80
_AGAINST_THE_GRAIN = 0.2  # of the imports in the other direction
_LINES_OF_A_FILE = 150


class Component(NamedTuple):
    name: str  # a folder with its slash; with `*` only the files right in it; or one file
    files: list[str]  # the most imported from other parts first
    language: str
    uses: list[str]  # the names of other parts, the most imported first
    is_imported: bool
    is_package: bool  # it has a manifest of its own


def components(index: Snapshot, paths: list[str]) -> list[Component]:
    """The largest and most connected first. Scripts, assets and migrations count only if there is nothing else."""
    files = index.files
    source = [path for path in paths if files[path].role == "source" and files[path].language]
    product = [path for path in source if not (ASIDE.search(path) or _NUMBERED.search(path))]
    product = [path for path in product if files[path].language != "bash"] or product
    source = product if len(product) > 0.1 * len(source) else source
    packages = {f"{dirname(path)}/" for path in paths if path.endswith(MANIFESTS) and "/" in path}
    parts = _divided(source, packages) if source else {}
    part_of = {path: name for name, own in parts.items() for path in own}
    uses: dict[str, Counter[str]] = {name: Counter() for name in parts}
    importers: Counter[str] = Counter()
    for path, target in (*_imports(index, part_of), *_types_named(index, source)):
        if path in part_of and target in part_of and part_of[path] != part_of[target]:
            uses[part_of[path]][part_of[target]] += 1
            importers[target] += 1

    def size(name: str) -> float:
        return len(index.lines(name)) / _LINES_OF_A_FILE if name in part_of else len(parts[name])

    def component(name: str) -> Component:
        # A few imports against the grain would hide which part builds on which.
        used = [other for other, count in uses[name].items() if count > _AGAINST_THE_GRAIN * uses[other][name]]
        return Component(
            name,
            sorted(parts[name], key=lambda path: -importers[path]),
            Counter(files[path].language for path in parts[name]).most_common(1)[0][0],
            sorted(used, key=lambda other: (-uses[name][other], -size(other), other)),
            any(importers[path] for path in parts[name]),
            name in packages,
        )

    def importance(part: Component) -> float:
        links = min(4, len(part.uses)) + min(4, sum(part.name in others for others in uses.values()))
        return size(part.name) * (1 + (links or 4 * part.is_package) / 2)

    return sorted(map(component, parts), key=importance, reverse=True)


def _divided(source: list[str], packages: set[str]) -> dict[str, list[str]]:
    parts = _children(source, packages)
    while ready := [name for name in parts if _should_open(name, parts, packages)]:
        name = max(ready, key=lambda name: len(parts[name]))
        files = parts.pop(name)
        parts |= {path: [path] for path in files} if name.endswith("*") else _children(files, packages)
    return parts


def _should_open(name: str, parts: dict[str, list[str]], packages: set[str]) -> bool:
    files = parts[name]
    share = len(files) / sum(map(len, parts.values()))
    if name.endswith("*"):  # a flat package is shown by its modules
        return len(files) == 1 or (share >= 0.5 and len(files) <= _MOST_MODULES)
    if not name.endswith("/"):
        return False
    if name in packages:
        return share > _PACKAGE_SHARE
    if sum(package.startswith(name) for package in packages) > 1:
        return True
    if len(set(map(dirname, files))) == 1:
        return share >= 0.5 and len(files) <= _MOST_MODULES
    share = len(files) / sum(len(own) for other, own in parts.items() if other not in packages)
    return share > (_LARGE_SHARE if len(parts) < _ENOUGH_PARTS else 1.4 * _LARGE_SHARE)


def _children(files: list[str], packages: Collection[str]) -> dict[str, list[str]]:
    """By the folders below the one that they share. A chain of folders, as in Java, counts as one."""
    shared = _shared_folder(files)
    groups = defaultdict(list)
    for path in files:
        child, slash, _ = path[len(shared) :].partition("/")
        groups[f"{shared}{child}/" if slash else f"{shared}*"].append(path)
    return {
        name if name.endswith("*") or name in packages else _shared_folder(own): own for name, own in groups.items()
    }


def _shared_folder(files: list[str]) -> str:
    folder = commonpath([dirname(path) for path in files])
    return f"{folder}/" if folder else ""


def _types_named(index: Snapshot, source: list[str]) -> Iterator[tuple[str, str]]:
    """Where code needs no import, it depends on the files whose types it names."""
    paths = [path for path in source if family_of(index.files[path].language) in _WITHOUT_IMPORTS]
    paths = paths[:: 1 + len(paths) // _MOST_READ]
    homes = defaultdict(set)
    for path in paths:
        for definition in index.outline(path).definitions:
            if definition.kind in ("class", "struct", "interface") and not definition.owner:
                homes[definition.name].add(path)
    for path in paths:
        code = re.sub(DIALECTS[index.files[path].language].prose, " ", index.source(path), flags=re.DOTALL)
        for name in set(re.findall(r"(?<![\w.:])[A-Z]\w+", code)):
            # A type that several files define may be any of them, or a library's that they extend.
            yield from ((path, home) for home in homes[name] if len(homes[name]) == 1)


def _imports(index: Snapshot, part_of: dict[str, str]) -> Iterator[tuple[str, str]]:
    units = defaultdict(list)
    for path, unit in index.db.execute("SELECT path, unit FROM units ORDER BY path"):
        if path in part_of:
            units[unit].append(path)
    # Files of one package use each other with no import. Finding that out is slow, so it is done only for modules.
    modules = {path for path, name in part_of.items() if name == path}
    links = index.db.execute("SELECT DISTINCT path, target FROM links WHERE kind != 'submodule'").fetchall()
    # And where an imported package lies in several parts, since only the names that are used tell which is meant.
    divided = {unit for unit, files in units.items() if len({part_of[file] for file in files}) > 1}
    by_names = modules | {path for path, target in links if target in divided and path in part_of}
    for path in sorted(by_names):
        yield from ((path, target) for target in index.view(Graph).imports(path))
    for path, target in links:
        if path not in by_names:
            yield from ((path, file) for file in (units[target][:1] if is_unit(target) else [target]))
