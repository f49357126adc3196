"""JavaScript and TypeScript: relative paths, aliases, `#imports` and workspace packages."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from outrider.base.jsonc import parse_jsonc
from outrider.base.patterns import lazy
from outrider.index.facts import Import
from outrider.index.imports.bundlers import folder_aliases
from outrider.index.imports.paths import child, folder_of, folders_above, join, nearest
from outrider.index.imports.project import Project, Resolver, Target, as_table, as_text

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts", ".vue", ".svelte", ".json")
_COMPILED_ENDING = lazy(r"(\.d\.[cm]?ts|\.[cm]?jsx?)$")
_BUILD_FOLDER = lazy(r"^(\./)?((dist|build|lib|out|esm|cjs|es|types|typings|umd)/)+")
_MOST_CONFIGS = 20  # in one chain of `extends`


class _Aliases(NamedTuple):
    """What a `tsconfig.json` says about bare specifiers."""

    base: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""


def _strings(value: object) -> Iterator[str]:
    """The strings in a list of fallbacks or a tree of conditions."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            pending += reversed(value.values() if isinstance(value, dict) else value)


def _mapped(patterns: dict[str, Any], specifier: str) -> list[str]:
    """Apply the exact pattern, or else the one with the longest text before its `*`."""
    if specifier in patterns:
        return list(_strings(patterns[specifier]))
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            return [string.replace("*", middle) for string in _strings(patterns[pattern])]
    return []


class JavaScriptResolver(Resolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._json = cache(lambda path: project.load(path, parse_jsonc))
        self._aliases = cache(self._read_aliases)
        self._folder_aliases = cache(self._read_folder_aliases)
        self._file = cache(self._find_file)

    def resolve(self, path: str, statement: Import) -> Target | None:
        found = self._file(folder_of(path), statement.module.partition("?")[0])
        return Target(found, statement.name) if found else None

    def _find_file(self, folder: str, specifier: str) -> str | None:
        importer = child(folder, "_")
        if specifier.partition("/")[0] in (".", ".."):
            base = join(folder, specifier)
            is_folder = specifier.endswith(("/", "."))
            return (None if is_folder else self._as_file(base)) or self._as_folder(base)
        if found := self._aliased(importer, specifier) or self._bundled(importer, specifier):
            return found
        if specifier.startswith("#"):
            manifest = self._above(importer, "package.json") or ""
            return self._built(folder_of(manifest), _mapped(as_table(self._json(manifest).get("imports")), specifier))
        package, subpath = self._package(importer, specifier)
        return None if package is None else self._in_package(package, subpath)

    def _as_file(self, base: str) -> str | None:
        stem = _COMPILED_ENDING.sub("", base)
        return self.project.first([base, *(stem + ending for ending in _ENDINGS)]) if base else None

    def _as_index(self, folder: str) -> str | None:
        return self._as_file(child(folder, "index"))

    def _as_folder(self, folder: str) -> str | None:
        manifest = self._json(child(folder, "package.json"))
        entries = [as_text(manifest.get(key)) for key in ("source", "module", "main", "types")]
        return self._built(folder, [entry for entry in entries if entry]) or self._as_index(folder)

    def _built(self, folder: str, entries: list[str]) -> str | None:
        """The first of a package's entries that exists, or the source that it is built from."""
        for entry in entries:
            source = _BUILD_FOLDER.sub("", entry)
            sources = [join(child(folder, "src"), source), join(folder, source)] if source != entry else []
            for base in (*sources[:1], join(folder, entry), *sources[1:]):
                if found := self._as_file(base) or self._as_index(base):
                    return found
        return None

    def _in_package(self, folder: str, subpath: str) -> str | None:
        exports = self._json(child(folder, "package.json")).get("exports")
        patterns = exports if any(key.startswith(".") for key in as_table(exports)) else {".": exports}
        return (
            self._built(folder, _mapped(as_table(patterns), child(".", subpath)))
            or (None if subpath else self._as_folder(folder))
            or self._built(folder, [subpath or "index", f"src/{subpath or 'index'}"])
        )

    def _package(self, importer: str, specifier: str) -> tuple[str | None, str]:
        """The folder of the workspace package that a specifier names, and the rest of the specifier."""
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        manifest = nearest(importer, self._packages.get("/".join(parts[:length]), ()))
        return manifest and folder_of(manifest), "/".join(parts[length:])

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        for path in self.project.ending_with("package.json"):
            if self.project.roles[path] != "vendored" and (name := as_text(self._json(path).get("name"))):
                packages.setdefault(name, []).append(path)
        return packages

    def _above(self, path: str, *names: str) -> str | None:
        return self.project.first(child(folder, name) for folder in folders_above(path) for name in names)

    def _aliased(self, importer: str, specifier: str) -> str | None:
        if not (config := self._above(importer, "tsconfig.json", "jsconfig.json")):
            return None
        for aliases in map(self._aliases, (config, *self._configs_named(config, "references"))):
            folder = aliases.paths_folder if aliases.base is None else aliases.base
            bases = [join(folder, target) for target in _mapped(aliases.paths or {}, specifier)]
            for base in bases if aliases.base is None else [*bases, join(aliases.base, specifier)]:
                if found := self._as_file(base) or self._as_folder(base):
                    return found
        return None

    def _bundled(self, importer: str, specifier: str) -> str | None:
        """By the nearest alias that leads to a file; of one package's, the longest is tried first."""
        for folder in folders_above(importer):
            for name, places in self._folder_aliases(folder):
                for place in places if f"{specifier}/".startswith(f"{name}/") else ():
                    base = join(place, specifier[len(name) + 1 :])
                    if found := self._as_file(base) or self._as_folder(base):
                        return found
        return None

    def _read_folder_aliases(self, folder: str) -> list[tuple[str, list[str]]]:
        manifest = self._json(child(folder, "package.json"))
        dependencies = {*as_table(manifest, "dependencies"), *as_table(manifest, "devDependencies")}
        aliases = folder_aliases(self.project, folder, dependencies)
        for deno in ("deno.json", "deno.jsonc"):
            for name, place in as_table(self._json(child(folder, deno)), "imports").items():
                aliases.setdefault(name.rstrip("/"), [join(folder, as_text(place) or "..")])
        return sorted(aliases.items(), key=lambda alias: -len(alias[0]))

    def _read_aliases(self, config: str) -> _Aliases:
        """A file's settings win over those that it extends, and a later base over an earlier one."""
        aliases, pending = _Aliases(), [config]
        seen: set[str] = set()
        while pending and len(seen) < _MOST_CONFIGS:
            if (path := pending.pop()) in seen:
                continue
            seen.add(path)
            options = as_table(self._json(path).get("compilerOptions"))
            if aliases.base is None and isinstance(base := options.get("baseUrl"), str):
                aliases = aliases._replace(base=join(folder_of(path), base))
            if aliases.paths is None and isinstance(paths := options.get("paths"), dict):
                aliases = aliases._replace(paths=paths, paths_folder=folder_of(path))
            pending += self._configs_named(path, "extends")
        return aliases

    def _configs_named(self, config: str, key: str) -> Iterator[str]:
        return filter(None, (self._config_file(config, string) for string in _strings(self._json(config).get(key))))

    def _config_file(self, config: str, specifier: str) -> str | None:
        package, subpath = self._package(config, specifier)
        base = join(folder_of(config), specifier) if package is None else join(package, subpath)
        return self.project.first([base, f"{base}.json", child(base, "tsconfig.json")])
