"""The indexes that pip, uv, Poetry, PDM and Pipenv are set to use."""

import configparser
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outrider.base.limits import load_toml
from outrider.index.imports.project import as_table
from outrider.index.manifests.document import tables
from outrider.researchers.dependency_health.privacy.places import (
    ALL,
    Places,
    Withholding,
    beside_program,
    has_private_index,
    in_config_folders,
    index_variables,
    named_by,
)

_INDEX_KEYS = ("index-url", "pypi-url", "extra-index-url", "find-links")
_VARIABLES = (
    r"(PIP|UV)_(INDEX_URL|EXTRA_INDEX_URL|FIND_LINKS)|PIP_PYPI_URL|UV_(DEFAULT_)?INDEX|PIPENV_PYPI_MIRROR"
    r"|PDM_PYPI_(\w+_)?URL|POETRY_REPOSITORIES_\w+_URL"
)


def rules(places: Places) -> Iterator[Withholding]:
    uv_files = [*in_config_folders("uv", "uv.toml"), *named_by("UV_CONFIG_FILE")]
    pdm_files = [*in_config_folders("pdm", "config.toml"), *named_by("PDM_CONFIG_FILE")]
    poetry_files = in_config_folders("pypoetry", "config.toml")
    poetry_files += named_by("POETRY_CONFIG_DIR|POETRY_HOME", "config.toml")
    for rule in (
        *index_variables(_VARIABLES),
        *places.rules(_pip, ("pip.conf", "pip.ini", ".venv/pip.conf", "venv/pip.conf"), _pip_files()),
        *places.rules(_uv, ("uv.toml",), uv_files),
        *places.rules(_uv_in_pyproject, ("pyproject.toml",)),
        *places.rules(_pdm, ("pdm.toml", ".pdm.toml"), pdm_files),
        *places.rules(_poetry_repositories, ("poetry.toml",), poetry_files),
    ):
        yield rule._replace(spared=("uv.lock", "poetry.lock"))
    # What comes through Poetry's mirror plug-in is locked as if it came from PyPI.
    for rule in (
        *index_variables("POETRY_PYPI_MIRROR_URL"),
        *places.rules(_poetry_mirror, ("poetry.toml",), poetry_files),
    ):
        yield rule._replace(spared=("uv.lock",))


def _pip_files() -> list[Path]:
    if os.environ.get("PIP_CONFIG_FILE") == os.devnull:  # pip's own way to read none
        return []
    return [
        *named_by("PIP_CONFIG_FILE"),
        *named_by("VIRTUAL_ENV|CONDA_PREFIX", "pip.conf"),
        *beside_program("pip", "pip.conf"),
        *beside_program("python3", "pip.conf"),
        *in_config_folders("pip", "pip.conf"),
        Path.home() / ".pip/pip.conf",
        Path("/etc/pip.conf"),
    ]


def _pip(text: str) -> Iterator[str]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError from error
    for section in parser.values():
        for key, value in section.items():
            if key.replace("_", "-").removeprefix("--") in _INDEX_KEYS and has_private_index(value):
                yield ALL


def _uv(text: str) -> Iterator[str]:
    return _uv_settings(load_toml(text))


def _uv_in_pyproject(text: str) -> Iterator[str]:
    return _uv_settings(as_table(load_toml(text), "tool", "uv"))


def _uv_settings(settings: dict[str, Any]) -> Iterator[str]:
    for table in (settings, as_table(settings, "pip")):
        # An explicit index serves only the packages that a manifest ties to it.
        indexes = [index.get("url") for index in tables(table.get("index")) if not index.get("explicit")]
        if has_private_index([*indexes, *map(table.get, _INDEX_KEYS)]):
            yield ALL


def _pdm(text: str) -> Iterator[str]:
    settings = as_table(load_toml(text), "pypi")
    if has_private_index([as_table(index).get("url") for index in (settings, *settings.values())]):
        yield ALL


def _poetry_repositories(text: str) -> Iterator[str]:
    repositories = as_table(load_toml(text), "repositories")
    if has_private_index([as_table(repository).get("url") for repository in repositories.values()]):
        yield ALL


def _poetry_mirror(text: str) -> Iterator[str]:
    if has_private_index(as_table(load_toml(text), "plugins", "pypi_mirror").get("url")):
        yield ALL
