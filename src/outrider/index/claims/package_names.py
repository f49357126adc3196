"""The names that the repository's npm packages, Go packages and Rust crates offer."""

import re
from collections.abc import Iterable
from functools import cached_property

from outrider.index.claims.paths import resolve
from outrider.index.claims.project import Project, is_under, nearest
from outrider.index.claims.python_names import Missing
from outrider.index.imports.paths import child, folder_of
from outrider.index.imports.project import as_table, as_text

_STAR_EXPORT = re.compile(
    r"""export (?:type )?\* from ['"]([^'"]+)|(?:module\.exports = |\.\.\.)require\(['"]([^'"]+)"""
)
_COMPUTED_EXPORT = re.compile(
    r"exports\[|Object\.assign\((?:module\.)?exports|export =|module\.exports = (?!\{|require)"
)
_GLOB_EXPORT = re.compile(r"pub use (?:::)?(\w+)[\w:]*::\*")
_ENDINGS = ("", ".ts", ".tsx", ".js", ".mjs", "/index.ts", "/index.tsx", "/index.js")


class PackageNames:
    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def npm(self) -> dict[str, str]:
        """Each package's folder, by name."""
        manifests = self._project.manifests("package.json").items()
        return {
            as_text(manifest.get("name")): folder
            for folder, manifest in manifests
            if not re.search(r"(example|test|fixture)s?/", folder)
        }

    @cached_property
    def crates(self) -> dict[str, str]:
        found = {}
        for folder, manifest in self._project.manifests("Cargo.toml").items():
            name = as_text(as_table(manifest, "lib").get("name") or as_table(manifest, "package").get("name"))
            if name and child(folder, "src/lib.rs") in self._project.paths:
                found[name.replace("-", "_")] = folder
        return found

    @cached_property
    def go(self) -> dict[str, list[str]]:
        """The files of each importable package, by its name."""
        found: dict[str, list[str]] = {}
        for path in self._project.sources:
            if path.endswith(".go") and (name := self._project.index.outline(path).package) != "main":
                found.setdefault(name, []).append(path)
        return found

    def is_own_go_path(self, imported: str) -> bool:
        return any(f"{imported}/".startswith(f"{module}/") for module in self._project.go_modules.values())

    def missing_in_go(self, package: str, word: str) -> Missing | None:
        return self._missing(self.go.get(package, []), word, f"{package}.")

    def missing_in_crate(self, crate: str, word: str) -> Missing | None:
        files = [
            path
            for path in self._project.sources
            if path.endswith(".rs") and is_under(path, child(self.crates[crate], "src"))
        ]
        if self._project.has_word(files, word):
            return None
        text = "\n".join(map(self._project.code, files))
        for origin in set(_GLOB_EXPORT.findall(text)) - {"crate", "self", "super"}:
            if origin in self.crates:
                files = [path for path in self._project.sources if path.endswith(".rs")]
            elif f"mod {origin}" not in text and f"enum {origin}" not in text:
                return None
        return None if re.search(r"\binclude(_proto)?!|\bpaste!", text) else self._missing(files, word, f"{crate}::")

    def missing_in_npm(self, specifier: str, word: str) -> Missing | None:
        name = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
        if not name or name not in self.npm:
            return None
        folder, project = self.npm[name], self._project
        files = self._exporting(folder) if name == specifier else None
        if files is None:
            files = [
                path for path in project.sources if project.family(path) == "javascript" and is_under(path, folder)
            ]
            origins = {"".join(groups) for path in files for groups in _STAR_EXPORT.findall(project.code(path))}
            if any(not origin.startswith(".") for origin in origins):
                return None
        missing = self._missing(files, word, "")
        return missing and missing._replace(name=f"{word}` from `{specifier}")

    def _exporting(self, folder: str) -> list[str] | None:
        """A package's entry file and those that it exports wholesale; None if they cannot all be known."""
        manifest = self._project.manifests("package.json")[folder]
        main = as_text(manifest.get("main") or manifest.get("exports")) or ("" if "exports" in manifest else "index")
        main = re.sub(r"^(\./)?(dist|build)/((cjs|esm)/)?", "src/", main)
        files = [self._module(folder, main) if main else ""]
        for path in files:
            if not path or _COMPUTED_EXPORT.search(code := self._project.code(path)):
                return None
            for origin in map("".join, _STAR_EXPORT.findall(code)):
                found = self._module(folder_of(path), origin) if origin.startswith(".") else ""
                files += [] if found in files else [found]
        # Hand-written declarations may offer types that the code lacks.
        return files + [path for path in self._project.sources if ".d." in path and is_under(path, folder)]

    def _module(self, folder: str, specifier: str) -> str:
        path = resolve(folder, specifier) or ""
        stems = (path, re.sub(r"\.[cm]?js$", "", path))
        return next((stem + end for stem in stems for end in _ENDINGS if stem + end in self._project.index.files), "")

    def _missing(self, files: list[str], word: str, prefix: str) -> Missing | None:
        if not files or self._project.has_word(files, word) or self._project.is_generated(word):
            return None
        close = nearest(word, self._defined(files), 0.7)
        return Missing(prefix + word, word, close)

    def _defined(self, files: list[str]) -> Iterable[str]:
        return (
            definition.name
            for path in files
            for definition in self._project.index.outline(path).definitions
            if not definition.owner
        )
