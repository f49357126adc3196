"""C and C++. The include path is the build's secret, so the nearest file with a matching tail is taken."""

from outrider.index.facts import Import
from outrider.index.imports.paths import folder_of, join, nearest
from outrider.index.imports.project import Resolver, Target

_INCLUDE_FOLDERS = ("", "include", "includes", "inc", "src", "lib", "public")


class CResolver(Resolver):
    def resolve(self, path: str, statement: Import) -> Target | None:
        beside = join(folder_of(path), statement.module)
        if statement.kind == "relative" and beside != path and beside in self.project.roles:
            return Target(beside, "*")
        tail = join("", statement.module)
        if statement.kind == "relative":
            candidates = self.project.ending_with(tail)
        else:  # `<time.h>` is the system's, whatever some folder here holds
            candidates = self.project.under_folders(_INCLUDE_FOLDERS, tail)
        found = nearest(path, set(candidates) - {path})
        return Target(found, "*") if found else None
