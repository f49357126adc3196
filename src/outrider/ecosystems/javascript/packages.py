"""What a package.json says, and which packages make up a workspace."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath
from typing import Any, NamedTuple

from outrider.base.command_lines import simple_commands
from outrider.ecosystems.protocol import Project, Read
from outrider.ecosystems.sections import texts_in

PACKAGE_NAME = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*")

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_CALL_SCRIPTS = ("npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all")


class Package(NamedTuple):
    folder: str  # from the project's
    fields: dict[str, Any]

    @classmethod
    def at(cls, folder: str, read: Read) -> "Package":
        try:
            return cls(folder, {**json.loads(read(join(folder, "package.json")))})
        except (ValueError, TypeError, RecursionError):
            return cls(folder, {})

    @property
    def name(self) -> str:
        return str(self.fields.get("name", ""))

    @property
    def dependencies(self) -> set[str]:
        return {name for section in _DEPENDENCIES for name in self.table(section)}

    @property
    def entries(self) -> list[str]:
        """The files that an import of it may load, from the project's folder."""
        exports = self.fields.get("exports")
        main = exports.get(".", exports) if isinstance(exports, dict) else exports
        targets = texts_in(main or [self.fields.get("main"), self.fields.get("module")])
        others = (".d.ts", ".d.cts", ".d.mts", ".json")
        return [normpath(join(self.folder, target)) for target in targets if not target.endswith(others)]

    def table(self, key: str) -> dict[str, Any]:
        return value if isinstance(value := self.fields.get(key), dict) else {}

    def script(self, name: str) -> str:
        """It is "" for the one that `npm init` writes, too."""
        text = self.table("scripts").get(name)
        return text if isinstance(text, str) and "no test specified" not in text else ""

    def commands_behind(self, command: str) -> Iterator[list[str]]:
        """The words of each simple command in it, and in the scripts that it calls."""
        scripts, seen = [command], set[str]()
        while scripts:
            for words in simple_commands(scripts.pop()):
                yield words
                if words[0] in _CALL_SCRIPTS:
                    names = [prefix + word for word in words[1:] if word not in seen for prefix in ("pre", "")]
                    scripts += map(self.script, names)
                    seen.update(words)


def workspace_globs(read: Read) -> list[str]:
    listed = Package.at("", read).fields.get("workspaces")
    if text := read("pnpm-workspace.yaml"):
        import yaml  # slow to import, and seldom needed

        with suppress(yaml.YAMLError, ValueError, RecursionError):
            listed = yaml.safe_load(text)
    globs = listed.get("packages") if isinstance(listed, dict) else listed
    return [glob for glob in globs if isinstance(glob, str)] if isinstance(globs, list) else []


def members_of(project: Project) -> list[Package]:
    globs = workspace_globs(project.read)
    folders = sorted(dirname(path) for path in project.paths if basename(path) == "package.json")
    return [Package.at(folder, project.read) for folder in folders if folder and _is_listed(folder, globs)]


def is_a_member(project: Project) -> bool:
    steps = project.checkout.parts
    return any(
        _is_listed("/".join(steps[-depth:]), workspace_globs(read)) for depth, read in enumerate(project.above, 1)
    )


def _is_listed(folder: str, globs: list[str]) -> bool:
    steps = folder.split("/")
    matching = [glob for glob in globs if _matches(steps, normpath(glob.removeprefix("!")).split("/"))]
    return bool(matching) and not any(glob.startswith("!") for glob in matching)


def _matches(steps: list[str], glob: list[str]) -> bool:
    reached = {0}  # how many of the steps the glob so far can have taken
    for pattern in glob:
        if pattern == "**":
            reached = set(range(min(reached, default=len(steps) + 1), len(steps) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(steps) and fnmatchcase(steps[at], pattern)}
    return len(steps) in reached
