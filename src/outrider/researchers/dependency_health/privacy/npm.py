"""The registries that npm, pnpm, Yarn and Bun are set to use, for all packages or for a scope."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from outrider.base.limits import load_toml, require_small_yaml
from outrider.index.imports.project import as_table
from outrider.researchers.dependency_health.privacy.places import (
    ALL,
    Places,
    Withholding,
    beside_program,
    has_private_index,
    in_config_folders,
    index_variables,
    named_by,
    variables,
)

_RC_LINE = re.compile(r"""^[ \t"'-]*(?:(?:install\.)|(@[\w.~-]+):)?registry[ \t"'=]+([^\s"']+)""", re.M | re.I)
_VARIABLES = r"(p?npm_config|bun_config|yarn)_registry|yarn_npm_registry_server"
_SCOPE_VARIABLE = r"(?:p?npm_config|yarn)_(@.+):registry"


def rules(places: Places) -> Iterator[Withholding]:
    home = Path.home()
    yield from index_variables(_VARIABLES)
    for name, value in variables(_SCOPE_VARIABLE).items():
        if has_private_index(value):
            scope = re.sub(_SCOPE_VARIABLE, r"\1", name, flags=re.IGNORECASE)
            yield Withholding(name, scope.replace("_", "?"))  # npm reads an underscore there as a hyphen
    yield from places.rules(_rc, (".npmrc", ".yarnrc"), _rc_files())
    yarn_names = (".yarnrc.yml", *variables("YARN_RC_FILENAME").values())
    yield from places.rules(_yarn, yarn_names, [home / name for name in yarn_names])
    yield from places.rules(_pnpm, ("pnpm-workspace.yaml",), in_config_folders("pnpm", "config.yaml"))
    yield from places.rules(_bun, ("bunfig.toml",), [home / ".bunfig.toml", *in_config_folders(".bunfig.toml")])


def _rc_files() -> list[Path]:
    return [
        Path.home() / ".npmrc",
        Path.home() / ".yarnrc",
        *named_by("p?npm_config_(userconfig|globalconfig)"),
        *named_by("npm_config_prefix|PREFIX", "etc", "npmrc"),
        *beside_program("node", "etc", "npmrc"),
        *beside_program("npm", "etc", "npmrc"),
        *beside_program("npm", "npmrc"),  # the one that is built in, as Debian's
        *in_config_folders("npmrc"),
        *in_config_folders("pnpm", "rc"),
        *in_config_folders("pnpm", "auth.ini"),
        *in_config_folders("yarn", "config"),
    ]


def _rc(text: str) -> Iterator[str]:
    return (scope or ALL for scope, address in _RC_LINE.findall(text) if has_private_index(address))


def _yarn(text: str) -> Iterator[str]:
    settings = _yaml(text)
    if has_private_index(settings.get("npmRegistryServer")):
        yield ALL
    for scope, entry in as_table(settings, "npmScopes").items():
        own = as_table(entry)
        # A scope that needs a login is private, also on the public registry.
        if has_private_index(own.get("npmRegistryServer")) or own.keys() & {"npmAuthToken", "npmAuthIdent"}:
            yield _scope(scope)


def _pnpm(text: str) -> Iterator[str]:
    settings = _yaml(text)
    if has_private_index(settings.get("registry")):
        yield ALL
    for key, address in as_table(settings, "registries").items():
        if has_private_index(address):
            yield key if str(key).startswith("@") else ALL


def _bun(text: str) -> Iterator[str]:
    settings = as_table(load_toml(text), "install")
    registry = settings.get("registry")
    if has_private_index(as_table(registry).get("url", registry)):
        yield ALL
    yield from map(_scope, as_table(settings, "scopes"))


def _scope(name: object) -> str:
    return "@" + str(name).removeprefix("@")


def _yaml(text: str) -> dict[str, Any]:
    try:
        require_small_yaml(text)
        return as_table(yaml.load(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError from error
