"""Rust: a path leads as far as files go. The rest, such as an inline module or a re-export, is left as the member."""

from collections.abc import Sequence
from functools import cached_property

from outrider.base.limits import load_toml
from outrider.index.facts import Definition, Import
from outrider.index.imports.paths import child, folder_of, folders_above, join, nearest
from outrider.index.imports.project import Resolver, Target, as_table, as_text
from outrider.index.imports.rust_modules import KEYWORDS, crate_root, parent_module, submodule_files
from outrider.index.units import unit_name

_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def _parts(statement: Import) -> list[str]:
    return [part.removeprefix("r#") for part in (*statement.module.split("::"), statement.name) if part]


class RustResolver(Resolver):
    def unit(self, path: str) -> str:
        """Only a library's root is in a unit, which is named after the crate."""
        return next((unit_name("rust", name) for name, roots in self._crates.items() if path in roots), "")

    def resolve(self, path: str, statement: Import) -> Target | None:
        return self.resolve_all(path, [statement])[0]

    def resolve_all(self, path: str, statements: Sequence[Import]) -> list[Target | None]:
        # One `use` may go on from the name that another brought in.
        brought = {statement.alias: _parts(statement) for statement in statements if statement.name and statement.alias}
        inline = [definition for definition in self.project.outline(path).definitions if definition.kind == "module"]
        return [self._resolve(path, statement, brought, inline) for statement in statements]

    def _resolve(
        self, path: str, statement: Import, brought: dict[str, list[str]], inline: list[Definition]
    ) -> Target | None:
        parts = _parts(statement)
        around = [definition.name for definition in inline if definition.line < statement.line <= definition.end]
        if statement.kind == "submodule":
            found = self.project.first(submodule_files(path, "/".join([*around, *parts])))
            return Target(found, "") if found else None
        if parts and parts[0] != statement.alias:
            parts[:1] = brought.get(parts[0], parts[:1])
        if parts and any(definition.name == parts[0] and definition.line < definition.end for definition in inline):
            parts = ["self", *parts]
        elif around and parts[:1] in (["self"], ["super"]):
            levels = min(len(around), parts.count("super"))
            parts = ["self", *around[: len(around) - levels], *parts[levels or 1 :]]
        place, parts = self._start(path, parts)
        return self._descend(place, parts) if place else None

    def _descend(self, place: str, parts: list[str]) -> Target:
        for length in (1, 2):  # an inline module may declare a submodule
            if parts[length - 1 :] and (inner := self.project.first(submodule_files(place, "/".join(parts[:length])))):
                return self._descend(inner, parts[length:])
        return Target(place, ".".join(parts))

    def _start(self, path: str, parts: list[str]) -> tuple[str | None, list[str]]:
        """The module that the path begins in, and the parts after that."""
        if not parts:
            return None, []
        if parts[0] not in KEYWORDS:
            if self.project.first(submodule_files(path, parts[0])) not in (None, path):
                return path, parts
            if root := self._renamed(path, parts[0]) or nearest(path, self._crates.get(parts[0], ())):
                return root, parts[1:]
            # An enum's variants, or a type's items.
            return (path if parts[0][:1].isupper() else None), parts
        place: str | None = path
        while place and parts and parts[0] in KEYWORDS:
            if parts[0] != "self":
                place = (crate_root if parts[0] == "crate" else parent_module)(place, self.project.roles)
            parts = parts[1:]
        return place, parts

    def _renamed(self, path: str, name: str) -> str | None:
        """The root of a dependency that is known here under another name than its own."""
        for folder in folders_above(path):
            manifest = self._manifests.get(folder, {})
            for table in (manifest, as_table(manifest.get("workspace"))):
                for kind in _DEPENDENCY_TABLES:
                    dependencies = as_table(table.get(kind))
                    entry = as_table(dependencies.get(name) or dependencies.get(name.replace("_", "-")))
                    if package := as_text(entry.get("package")):
                        return nearest(path, self._crates.get(package.replace("-", "_"), ()))
        return None

    @cached_property
    def _manifests(self) -> dict[str, dict[str, object]]:
        paths = self.project.ending_with("Cargo.toml")
        return {folder_of(path): self.project.load(path, load_toml) for path in paths}

    @cached_property
    def _crates(self) -> dict[str, list[str]]:
        crates: dict[str, list[str]] = {}
        for folder, manifest in self._manifests.items():
            library = as_table(manifest.get("lib"))
            name = as_text(library.get("name")) or as_text(as_table(manifest.get("package")).get("name"))
            root = self.project.first([join(folder, as_text(library.get("path"))), child(folder, "src/lib.rs")])
            if name and root:
                crates.setdefault(name.replace("-", "_"), []).append(root)
        return crates
