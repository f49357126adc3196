"""Python: an import at the top level of shipped code that no declared distribution could provide."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sized
from functools import cached_property

from outrider.discover.inquiry import Code
from outrider.index.facts import Import
from outrider.index.imports.paths import child, folder_of, folders_above, name_of
from outrider.index.manifests.records import Manifest, python_name
from outrider.index.manifests.requirements import project_folder
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared.common import UndeclaredImport, is_aside, unresolved
from outrider.researchers.dependency_health.undeclared.python_names import (
    BROUGHT_BY,
    HOSTED,
    STANDARD,
    distribution_of,
    is_well_known,
    may_provide,
)

_TOOL_FILE = re.compile(
    r"(^|/)(noxfile|fabfile|dodo|locustfile|hatch_build|pdm_build|conanfile|versioneer)\.py$|\.pyi$"
)
_OWN_ENVIRONMENT = re.compile(r"^# /// script|\bsys\.path\.(insert|append)\(|\bimportorskip\(", re.MULTILINE)
_CONDA = re.compile(r"(environment|conda|meta)[\w.-]*\.ya?ml|pixi\.toml")
_OPTIONAL = re.compile(
    r"/_?(contrib|ext|extras?|extensions|integrations?|plugins?|providers?|backends?|adapters?|drivers?|experimental)/"
)
_CENTRAL = 4  # imports
_MODULE_FILE = re.compile(r"\.(pyi?|pyx|so|pyd)$")


def missing(code: Code, inventory: Inventory) -> Iterator[UndeclaredImport]:
    projects = defaultdict(list)
    for path in code.paths("source", family="python"):
        if declaring := [manifest for manifest in inventory.above("PyPI", path) if not manifest.is_lock]:
            nearest = (manifest for manifest in declaring if _home(manifest) == _home(declaring[0]))
            projects[min(nearest, key=_precedence).path].append(path)
    importable = _importable(inventory.paths) if projects else set()
    for manifest, paths in projects.items():
        yield from _Project(code, inventory, inventory.manifests[manifest], paths).missing(importable)


def _home(manifest: Manifest) -> str:
    return project_folder(manifest.folder)


def _precedence(manifest: Manifest) -> tuple[bool, bool, bool, int]:
    """Which of a folder's manifests a new dependency belongs in."""
    is_used = any(not dependency.dev for dependency in manifest.dependencies)
    return manifest.computed, not (manifest.name or is_used), not manifest.name, len(manifest.path)


def _importable(paths: list[str]) -> set[str]:
    """The repository's modules and folders that don't lie in a package, and so could be on `sys.path`."""
    packages = {folder_of(path) for path in paths if path.endswith("/__init__.py")}
    modules = (path for path in paths if _MODULE_FILE.search(path) or "." not in name_of(path))
    places = {place for path in modules for place in (path, *folders_above(path))}
    is_root = {"src", "lib", "apps", "vendor", "_vendor"}.__contains__
    outermost = (place for place in places if folder_of(place) not in packages or is_root(name_of(folder_of(place))))
    return {name_of(place).partition(".")[0] for place in outermost}


class _Project:
    def __init__(self, code: Code, inventory: Inventory, manifest: Manifest, paths: list[str]) -> None:
        self._index, self._inventory, self._manifest = code.index, inventory, manifest
        self._above = inventory.above("PyPI", child(_home(manifest), "_"))
        home = _home(manifest)
        packages = [child(home, "src/"), child(home, f"{manifest.name.replace('-', '_')}/")]
        # Where the project's own package can be told, the rest is not shipped.
        shipped = [path for path in paths if manifest.name and path.startswith(tuple(packages))] or paths
        self._paths = [path for path in shipped if not is_aside(path, home) and not _TOOL_FILE.search(path)]

    def missing(self, importable: set[str]) -> Iterator[UndeclaredImport]:
        if self._is_unknowable():
            return
        by_module = defaultdict(list)
        for path in self._paths:
            for imported in unresolved(self._index, path):
                module = imported.module.partition(".")[0]
                if module[:1].isalpha() and module not in STANDARD and module not in HOSTED:
                    by_module[module].append((path, imported))
        for module, imports in by_module.items():
            if (
                module in importable
                or "_pb2" in module
                or any(may_provide(distribution, module) for distribution in self._available)
            ):
                continue
            if not is_well_known(module) and self._may_be_renamed(module, by_module):
                continue
            plain = [(path, imported) for path, imported in imports if self._is_plain(path, imported, module)]
            is_adapter = all(
                module.lower().removeprefix("py") in importer.lower() or _OPTIONAL.search(importer)
                for importer, _ in plain
            )
            if plain and (len(plain) < len(imports) or is_adapter or self._is_installed_apart(module)):
                # It is optional by design, which harms only if the package can't be imported without it.
                plain = [(path, imported) for path, imported in plain if path in self._always_loaded]
            for path, imported in plain:
                yield UndeclaredImport(self._manifest.path, distribution_of(module), module, path, imported.line)

    def _may_be_renamed(self, module: str, by_module: Mapping[str, Sized]) -> bool:
        """Whether a declared distribution that seems to be imported nowhere may be imported by this name."""
        declared = {
            dependency.name
            for one in self._above
            if not one.is_lock
            for dependency in one.dependencies
            if not dependency.dev
        }
        idle = [name for name in declared if not any(may_provide(name, imported) for imported in by_module)]
        bare = python_name(module).replace("-", "")
        is_akin = any(bare[:4] in name.replace("-", "") or name[:4] in bare for name in idle)
        # With a dependency so central missing, the project could never have been installed.
        return is_akin or (bool(idle) and len(by_module[module]) >= _CENTRAL)

    def _is_unknowable(self) -> bool:
        """Whether the real list is computed, or is kept in a format that is not read here."""
        beside = [
            manifest for manifest in self._above if _home(manifest) == _home(self._manifest) and not manifest.is_lock
        ]
        has_list = any(not one.dev for manifest in beside if not manifest.computed for one in manifest.dependencies)
        only_tools = (
            not has_list
            and not any(manifest.name for manifest in beside)
            and any(manifest.dependencies for manifest in beside)
        )
        return only_tools or (any(manifest.computed for manifest in beside) and not has_list)

    @cached_property
    def _available(self) -> set[str]:
        names = {dependency.name for one in self._above if not one.is_lock for dependency in one.dependencies}
        names |= self._inventory.reached(self._above)
        for one in self._above:
            if one.path.endswith("Pipfile.lock"):  # it does not say who requires what
                names |= {dependency.name for dependency in one.dependencies if not dependency.dev}
        pending = list(names)
        while pending:
            brought = set(BROUGHT_BY.get(pending.pop(), ())) - names
            names |= brought
            pending += brought
        folders = set(folders_above(self._manifest.path))
        others = [path for path in self._index.files if folder_of(path) in folders and _CONDA.fullmatch(name_of(path))]
        for path in [*others, *(manifest.path for manifest in self._above if manifest.computed)]:
            names.update(
                map(python_name, re.findall(r"""(?m)(?:^|- |["'])([A-Za-z][\w.-]*)""", self._inventory.read(path)))
            )
        return names | {manifest.name for manifest in self._inventory.manifests.values() if manifest.name}

    def _is_plain(self, path: str, statement: Import, module: str) -> bool:
        # A program may be started from any folder above the file.
        near = {child(folder, module) + ending for folder in folders_above(path) for ending in (".py", "/__init__.py")}
        is_sibling = any(neighbour in self._index.files for neighbour in near - {path})
        return (
            self._is_top(path, statement) and not is_sibling and not _OWN_ENVIRONMENT.search(self._index.source(path))
        )

    def _is_top(self, path: str, statement: Import) -> bool:
        """Any `try`, `if` or `def` would stand before the statement or indent it."""
        lines = self._index.lines(path)[statement.line - 1 : statement.line]
        return any(line.startswith(("import ", "from ")) for line in lines)

    def _is_installed_apart(self, module: str) -> bool:
        """Whether a document, a message, a Dockerfile or other code says to install it."""
        name = distribution_of(module)
        spelled = re.escape(name).replace(r"\-", "[-_]")
        command = re.compile(rf"\b(?:pip3?|conda|uv|poetry) (?:install|add)\b[^\n]{{0,200}}[\s'\"]{spelled}\b", re.I)
        required = re.compile(rf"""["']{spelled}(?:\[\w+\])? ?[<>=~]=""", re.I)  # as in a plugin's own list
        return any(
            command.search(text := self._index.source(path)) or required.search(text)
            for path in self._index.containing(name)
        )

    @cached_property
    def _always_loaded(self) -> set[str]:
        """The files that importing one of the project's top packages runs."""
        starts = (path for path in self._paths if name_of(path) in ("__init__.py", "__main__.py"))
        pending = [path for path in starts if child(folder_of(folder_of(path)), "__init__.py") not in self._index.files]
        loaded = set()
        while pending:
            if (path := pending.pop()) not in loaded and path in self._index.files:
                loaded.add(path)
                imports = self._index.outline(path).imports
                links = self._index.db.execute("SELECT position, target FROM links WHERE path = ?", (path,)).fetchall()
                pending += [target for position, target in links if self._is_top(path, imports[position])]
        return loaded
