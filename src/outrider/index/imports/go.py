"""Go: an import names a package's folder, through the `go.mod` and `go.work` files."""

import re
from functools import cache, cached_property

from outrider.base.patterns import lazy
from outrider.index.facts import Import
from outrider.index.imports.paths import child, folder_of, folders_above, join, nearest
from outrider.index.imports.project import Project, Resolver, Target
from outrider.index.units import unit_name

_MODULE = lazy(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)
_REPLACEMENT = lazy(r'^[ \t]*(?:replace[ \t]+)?"?([^\s"/][^\s"]*)"?(?: \S+)? +=> +"?(\.[^\s"]*)', re.MULTILINE)


class GoResolver(Resolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._replacements = cache(lambda path: dict(_REPLACEMENT.findall(project.read(path))))
        self._folder = cache(self._find_folder)

    def unit(self, path: str) -> str:
        # A folder's `x_test` package is a unit of its own.
        return unit_name("go", f"{folder_of(path)}:{self._declared[path]}")

    def resolve(self, path: str, statement: Import) -> Target | None:
        folder = self._folder(folder_of(path), statement.module)
        if folder is None:
            return None
        package = self._packages[folder]
        return Target(unit_name("go", f"{folder}:{package}"), statement.name, package)

    def _find_folder(self, own_folder: str, imported: str) -> str | None:
        importer = child(own_folder, "_")
        candidates = [join(own_folder, imported)] if imported.startswith(".") else []
        manifests = [child(folder, name) for name in ("go.work", "go.mod") for folder in folders_above(importer)]
        for module in (imported, *folders_above(imported)):
            rest = imported.removeprefix(module).lstrip("/")
            for manifest in manifests:
                if replacement := self._replacements(manifest).get(module):
                    candidates.append(child(join(folder_of(manifest), replacement), rest))
            if manifest_of_module := nearest(importer, self._modules.get(module, ())):
                candidates.append(child(folder_of(manifest_of_module), rest))
        candidates += [child(folder, f"vendor/{imported}") for folder in folders_above(importer)]
        if not self._modules and "." in imported.partition("/")[0]:  # before modules: host/owner/repository/folder
            candidates += imported.split("/", 3)[3:]
        return next((candidate for candidate in candidates if candidate in self._packages), None)

    @cached_property
    def _declared(self) -> dict[str, str]:
        return self.project.packages("go")

    @cached_property
    def _packages(self) -> dict[str, str]:
        """The package that can be imported from each folder."""
        packages: dict[str, str] = {}
        for path, package in sorted(self._declared.items()):
            if not path.endswith("_test.go") and packages.get(folder_of(path), "main") == "main":
                packages[folder_of(path)] = package
        return packages

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for path in self.project.ending_with("go.mod"):
            if match := _MODULE.search(self.project.read(path)):
                modules.setdefault(match[1], []).append(path)
        return modules
