"""C and C++. The include path is the build's secret, so the nearest file with a matching tail is taken."""

from outrider.index.facts import Import
from outrider.index.imports.paths import folder_of, join, name_of, nearest
from outrider.index.imports.project import Resolver, Target

_INCLUDE_FOLDERS = ("", "include", "includes", "inc", "src", "lib", "public")


class CResolver(Resolver):
    def resolve(self, path: str, statement: Import) -> Target | None:
        beside = join(folder_of(path), statement.module)
        if statement.kind == "relative" and beside != path and beside in self.project.roles:
            return Target(beside, "*")
        tail = join("", statement.module)
        candidates = [each for each in self.project.ending_with(tail) if each != path]
        if statement.kind != "relative":  # `<time.h>` is the system's, whatever some folder here holds
            candidates = [each for each in candidates if name_of(each.removesuffix(tail)[:-1]) in _INCLUDE_FOLDERS]
        found = nearest(path, candidates)
        return Target(found, "*") if found else None
