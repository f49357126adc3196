"""Names that settings outside the manifests mark as private."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase

import platformdirs
import yaml

from outrider.discover.researchers.dependency_health.manifests.document import is_public
from outrider.discover.researchers.dependency_health.records import Dependency
from outrider.index.imports.project import as_table
from outrider.index.snapshot import Snapshot

_GO_VARIABLES = ("GOPRIVATE", "GONOPROXY", "GONOSUMDB")
_GO_SETTING = re.compile(rf"""\b(?:{"|".join(_GO_VARIABLES)})["']?[ \t:?=]+["']?([\w.*?/,~-]+)""")
_NPM_REGISTRY = re.compile(r"""^[ \t"]*(?:(@[\w.-]+):)?registry[ \t"=]+([^\s"]+)""", re.MULTILINE)


class Privacy:
    def __init__(self, index: Snapshot, paths: list[str], read: Callable[[str], str]) -> None:
        texts = [index.source(path) for name in _GO_VARIABLES for path in index.containing(name)]
        with suppress(OSError):  # where `go env -w` writes
            texts.append((platformdirs.user_config_path("go") / "env").read_text(errors="replace"))
        values = [os.environ.get(name, "") for name in _GO_VARIABLES] + _GO_SETTING.findall("\n".join(texts))
        self._go = {each.strip("/ ") for value in values for each in value.split(",")} - {""}
        self._npm = {  # a folder, and a scope or "" for all packages
            (path.removesuffix(name), scope)
            for path in paths
            if (name := path.rpartition("/")[2]) in (".npmrc", ".yarnrc", ".yarnrc.yml")
            for scope, url in (_yarn_registries if name.endswith("yml") else _NPM_REGISTRY.findall)(read(path))
            if url and not is_public(url)
        }

        self._pypi = tuple(  # the folders whose installs may use another index
            path.removesuffix(name)
            for path in paths
            if (name := path.rpartition("/")[2]) in ("uv.toml", "pip.conf", "pip.ini")
            and not all(map(is_public, re.findall(r"https?://[^\s\"']+", read(path))))
        )

    def covers(self, dependency: Dependency) -> bool:
        steps, path = dependency.name.split("/"), dependency.place.path
        if dependency.ecosystem == "Go":
            return any(fnmatchcase("/".join(steps[: each.count("/") + 1]), each) for each in self._go)
        if dependency.ecosystem == "PyPI":
            return path.startswith(self._pypi)
        return dependency.ecosystem == "npm" and any(
            scope == steps[0] or (not scope and path.startswith(folder)) for folder, scope in self._npm
        )


def _yarn_registries(text: str) -> list[tuple[str, str]]:
    try:
        data = as_table(yaml.safe_load(text))
    except (yaml.YAMLError, ValueError, RecursionError):
        return [("", "unknown")]
    scopes = {f"@{name}": as_table(each) for name, each in as_table(data, "npmScopes").items()}
    return [(scope, each.get("npmRegistryServer", "")) for scope, each in {"": data, **scopes}.items()]
