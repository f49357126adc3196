"""The names that the repository's Python packages offer."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from importlib.util import resolve_name
from typing import NamedTuple

from outrider.index.claims.project import Project, nearest
from outrider.index.imports.paths import child, folder_of, folders_above, name_of

_DYNAMIC = re.compile(r"^def __getattr__|^__getattr__|globals\(\)|sys\.modules\[|__path__ *=|lazy\w*\.attach", re.M)
_READERS_OWN = frozenset({"app", "src", "lib", "main", "config", "utils", "settings", "models", "setup", "server"})


class Missing(NamedTuple):
    name: str  # in full, up to the part that is missing
    word: str  # that part
    instead: str = ""


class PythonNames:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._bound: Callable[[str], set[str] | None] = cache(self._read_bound)
        self.missing = cache(self._missing)
        self._reading: set[str] = set()

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Each importable module's file; a folder without `__init__.py` has none."""
        project = self._project
        modules: dict[str, str] = {}
        roots = {"", *project.manifests("pyproject.toml"), *map(folder_of, project.named("setup.py"))}
        roots |= {child(root, inner) for root in roots for inner in ("src", "lib", "python")}
        for path in sorted(project.paths):
            if not path.endswith((".py", ".pyi", ".pyx")):
                continue
            above = (folder for folder in folders_above(path) if folder in roots)
            root = next((folder for folder in above if child(folder, "__init__.py") not in project.paths), "")
            parts = path.removeprefix(root).lstrip("/").rpartition(".")[0].removesuffix("/__init__").split("/")
            if self._is_offered(root, parts):
                for length in range(1, len(parts)):
                    modules.setdefault(".".join(parts[:length]), "")
                modules[".".join(parts)] = modules.get(".".join(parts)) or path
        return modules

    def _is_offered(self, root: str, parts: list[str]) -> bool:
        top, *inner = parts
        if top in sys.stdlib_module_names or top in _READERS_OWN:
            return False
        if package := self._project.index.files.get(child(root, f"{top}/__init__.py")):
            return package.role == "source"
        return top.replace("_", "-") in self._project.names or name_of(root) == "src" or not (root or inner)

    def is_own(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self._modules

    def _missing(self, dotted: str, modules_only: bool = False) -> Missing | None:
        """The first part of a name in an own package that is surely not there."""
        module, *rest = dotted.split(".")
        while rest and f"{module}.{rest[0]}" in self._modules:
            module += f".{rest.pop(0)}"
        if module not in self._modules or not rest or rest[0].startswith("__") or not rest[0].isidentifier():
            return None
        path, word = self._modules[module], rest[0]
        bound = self._bound(module)
        if bound is None or word in bound or (not path and "." not in module and module not in self._project.names):
            return None  # others may add to a namespace package
        if word.startswith("_") or self._project.exists(child(folder_of(path), word)) or word.endswith("_pb2"):
            return None  # compiled or generated
        beside = [other.rpartition(".")[2] for other in self._modules if other.rpartition(".")[0] == module]
        definers = self._definers(word)
        top = f"{dotted.partition('.')[0]}."
        elsewhere = [other for other, file in self._modules.items() if file in definers and other.startswith(top)]
        close = nearest(word, beside if modules_only else [*bound, *beside])
        instead = f"{elsewhere[0]}.{word}" if elsewhere else f"{module}.{close}" if close else ""
        return Missing(f"{module}.{word}", word, instead)

    def has_below(self, missing: Missing) -> bool:
        """Whether the module, or one below it, has the name at any depth. Prose often skips the steps between."""
        module = missing.name.rpartition(".")[0]
        files = {file for other, file in self._modules.items() if f"{other}.".startswith(f"{module}.")}
        own = [self._modules[module]] if self._modules[module] else []
        return not files.isdisjoint(self._definers(missing.word)) or self._project.has_word(own, missing.word)

    def _definers(self, word: str) -> set[str]:
        index = self._project.index
        return {
            path
            for path in index.defining(word)
            if any(definition.name == word and not definition.owner for definition in index.outline(path).definitions)
        }

    def _read_bound(self, module: str) -> set[str] | None:
        """The names that a module binds; None if they cannot all be known."""
        path = self._modules.get(module)
        if path == "":
            return set()
        if not path or path not in self._project.index.files or module in self._reading or len(self._reading) > 30:
            return None
        source = self._project.index.source(path)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        if _DYNAMIC.search(source):
            return None
        names = set(re.findall(r"\bglobal (\w+)", source))
        package = module if path.endswith(("/__init__.py", "/__init__.pyi")) else module.rpartition(".")[0]
        for node in _outside_definitions(tree):
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                if (starred := self._starred(module, package, node)) is None:
                    return None
                names |= starred
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name.partition(".")[0])
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.add(node.name)
        return None if "__getattr__" in names else names

    def _starred(self, module: str, package: str, node: ast.ImportFrom) -> set[str] | None:
        self._reading.add(module)
        try:
            return self._bound(resolve_name("." * node.level + (node.module or ""), package))
        except ImportError:
            return None
        finally:
            self._reading.remove(module)


def _outside_definitions(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
