"""Ruby: `require_relative`, and `require` from the folders that gems and test runners put on the load path."""

from outrider.index.facts import Import
from outrider.index.imports.paths import folder_of, join, nearest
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
            found = nearest(path, set(self.project.under_folders(_LOAD_PATH, wanted)) - {path})
        return Target(found, "*") if found else None
