"""Python: relative imports, and absolute ones from every folder that could be on `sys.path`."""

import sys
from functools import cached_property

from outrider.index.facts import Import
from outrider.index.imports.paths import child, folder_of, folders_above, name_of, nearest
from outrider.index.imports.project import Project, Resolver, Target

_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_FOLDERS = ("src", "lib", "Lib", "python")


def _module_files(module: str) -> list[str]:
    """The files that could hold the module at this path, in Python's order."""
    return [(module + ending).removeprefix("/") for ending in _ENDINGS]


class PythonResolver(Resolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._roots_above: dict[str, list[str]] = {}

    def resolve(self, path: str, statement: Import) -> Target | None:
        dotted = statement.module.lstrip(".")
        module = dotted.replace(".", "/")
        if level := len(statement.module) - len(dotted):
            return self._under(list(folders_above(path))[level - 1 : level], module, statement.name, path)
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names:
            return self._under(["", *_SOURCE_FOLDERS], module, statement.name, path)
        own = self._under(self._own_roots(path), module, statement.name, path)
        return own or self._under(self._other_roots(path, top), module, statement.name, path)

    def _under(self, roots: list[str], module: str, name: str, importer: str) -> Target | None:
        for root in roots:
            base = child(root, module)
            if name and (found := self._modules.get(child(base, name))):
                return Target(found, "")
            # A script that is named after the library it imports does not mean itself.
            if (found := self._modules.get(base)) and found != importer:
                return Target(found, name)
        return None

    def _own_roots(self, path: str) -> list[str]:
        folder = folder_of(path)
        if folder not in self._roots_above:
            self._roots_above[folder] = [
                above for above in folders_above(path) if not self._is_package(above) or self._is_declared_root(above)
            ]
        return self._roots_above[folder]

    def _other_roots(self, path: str, top: str) -> list[str]:
        """The roots of installed projects that hold this top-level name, nearest first."""
        places = set(self._top_levels.get(top, ()))
        roots = []
        while place := nearest(path, places):
            places.remove(place)
            roots.append(folder_of(place))
        return roots

    def _is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self.project.roles

    def _is_top_package(self, folder: str) -> bool:
        is_source = self.project.roles.get(f"{folder}/__init__.py") == "source"
        return is_source and not any(map(self._is_package, folders_above(folder)))

    def _is_declared_root(self, folder: str) -> bool:
        if name_of(folder) in _SOURCE_FOLDERS:
            return not self._is_package(folder_of(folder))
        if not folder or f"{folder}/pyproject.toml" in self.project.roles:
            return True
        # Within a package, `setup.py` is just a module.
        return not self._is_package(folder) and bool(self.project.first([f"{folder}/setup.py", f"{folder}/setup.cfg"]))

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Each module's path without an ending, with its file."""
        modules = {}
        for path in self.project.roles:
            if path.endswith((".py", ".pyi")):
                module = f"/{path}".rpartition(".")[0].removesuffix("/__init__")[1:]
                modules[module] = self.project.first(_module_files(module)) or path if module in modules else path
        return modules

    @cached_property
    def _top_levels(self) -> dict[str, set[str]]:
        """Each name that other projects can import, with the paths of the modules and folders that bear it."""
        places: dict[str, set[str]] = {}
        seen = {""}
        for module in self._modules:
            while module not in seen:
                seen.add(module)
                folder = folder_of(module)
                if self._is_top_package(module) or self._is_declared_root(folder):
                    places.setdefault(name_of(module), set()).add(module)
                module = folder
        return places
