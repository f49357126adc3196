"""Ruby: `require_relative`, and `require` from the folders that gems and test runners put on the load path."""

from outrider.index.facts import Import
from outrider.index.imports.paths import folder_of, join, name_of, nearest
from outrider.index.imports.project import Resolver, Target

_LOAD_PATH = ("", "lib", "test", "spec", "src", "app")


class RubyResolver(Resolver):
    def resolve(self, path: str, statement: Import) -> Target | None:
        wanted = statement.module.removesuffix(".rb") + ".rb"
        if statement.kind == "relative":
            found = self.project.first([join(folder_of(path), wanted)])
        elif wanted.startswith("."):  # from the working folder
            found = self.project.first([join("", wanted), join(folder_of(path), wanted)])
        else:
            candidates = [each for each in self.project.ending_with(wanted) if each != path]
            found = nearest(
                path, (each for each in candidates if name_of(each.removesuffix(wanted)[:-1]) in _LOAD_PATH)
            )
        return Target(found, "*") if found else None
