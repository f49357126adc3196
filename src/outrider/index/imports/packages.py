"""Java, Kotlin, Scala, C# and PHP: an import names a declared package or namespace, and maybe a type in it."""

from functools import cached_property
from typing import ClassVar

from outrider.index.facts import Import
from outrider.index.imports.paths import folder_of, join, nearest, stem_of
from outrider.index.imports.project import Resolver, Target
from outrider.index.units import unit_name


def _dotted(name: str) -> str:
    return name.replace("\\", ".").replace("`", "").removeprefix("global::").strip(".")


class PackageResolver(Resolver):
    family: ClassVar[str]
    languages: ClassVar[tuple[str, ...]]

    def unit(self, path: str) -> str:
        return unit_name(self.family, _dotted(self._declared[path]))

    def resolve(self, path: str, statement: Import) -> Target | None:
        parts = [part for part in (*_dotted(statement.module).split("."), statement.name) if part]
        return next(filter(None, (self._target(path, [*outer, *parts]) for outer in self._relative_to(path))), None)

    def _relative_to(self, path: str) -> list[list[str]]:
        """The packages in which an import may begin."""
        own = _dotted(self._declared[path]).split(".")
        if path.endswith((".cs", ".scala")):
            return [[], *(own[:length] for length in range(len(own), 0, -1))]
        return [[]]

    def _target(self, path: str, parts: list[str]) -> Target | None:
        for length in range(len(parts), -1, -1):
            package, member = ".".join(parts[:length]), parts[length:]
            if (by_stem := self._files.get(package)) is None:
                continue
            if member and (found := nearest(path, by_stem.get(member[0], ()))):
                return Target(found, ".".join(member))
            # With more parts left, they are likelier a package from elsewhere under a shared prefix.
            return Target(unit_name(self.family, package), ".".join(member)) if package and not member[1:] else None
        return None

    @cached_property
    def _declared(self) -> dict[str, str]:
        return self.project.packages(*self.languages)

    @cached_property
    def _files(self) -> dict[str, dict[str, list[str]]]:
        """By package, then by the type that a file's name promises."""
        files: dict[str, dict[str, list[str]]] = {}
        for path, package in self._declared.items():
            files.setdefault(_dotted(package), {}).setdefault(stem_of(path), []).append(path)
        return files


class JvmResolver(PackageResolver):
    family, languages = "jvm", ("java", "kotlin", "scala")


class CSharpResolver(PackageResolver):
    family, languages = "csharp", ("csharp",)


class PhpResolver(PackageResolver):
    family, languages = "php", ("php",)

    def resolve(self, path: str, statement: Import) -> Target | None:
        if statement.kind != "relative":
            return super().resolve(path, statement)
        included = statement.module.lstrip("/")  # what follows `__DIR__ .` begins with a slash
        found = self.project.first([join(folder_of(path), included), join("", included)])
        return Target(found, "*") if found else None
