"""The variables that set-up and tests get: the allowed ones, Outrider's own caches, and the worktree's own code."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from outrider.base.confinement.variables import inherited
from outrider.checks.detect import PYTHON_MANIFESTS

_OFFLINE = {
    "UV_OFFLINE": "1", "PIP_RETRIES": "0", "npm_config_offline": "true", "pnpm_config_offline": "true",
    "YARN_ENABLE_OFFLINE_MODE": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off",
}  # fmt: skip

# They would lead to the user's own environment or build.
_WITHHELD = re.compile(r"VIRTUAL_ENV|UV_PROJECT(_ENVIRONMENT)?|CARGO_TARGET_DIR|PYTEST_(CURRENT_TEST|XDIST_\w+)")
_PACKAGE_CACHES = {
    "XDG_CACHE_HOME": "", "UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "npm_config_cache": "npm",
    "npm_config_store_dir": "pnpm", "pnpm_config_store_dir": "pnpm", "YARN_CACHE_FOLDER": "yarn",
}  # fmt: skip
# Tests read their packages from these.
_PACKAGE_STORES = {
    "GOPATH": "go", "GOMODCACHE": "go/pkg/mod", "CARGO_HOME": "cargo", "COREPACK_HOME": "corepack",
    "PNPM_HOME": "pnpm-home", "YARN_GLOBAL_FOLDER": "yarn-home",
}  # fmt: skip
_NO_PACKAGE = re.compile(r"tests?|examples?|docs?|fixtures|node_modules|vendor|\..*")


def environment_for(
    worktree: Path, checkout: Path, packages: Path, caches: Path, kept: Collection[str], network: bool
) -> dict[str, str]:
    """`caches` is `packages` for set-up, and scratch space for the tests."""
    found = inherited(kept, network=network)
    found = {name: value for name, value in found.items() if name in kept or not _WITHHELD.fullmatch(name)}
    found |= {name: str(caches / below) for name, below in _PACKAGE_CACHES.items()}
    found |= {name: str(packages / below) for name, below in _PACKAGE_STORES.items()}
    _share_cargo_config(packages / "cargo")
    if not (Path.home() / ".local/share/uv/python").exists():  # one that set-up fetches must outlast its home
        found.setdefault("UV_PYTHON_INSTALL_DIR", str(packages / "uv-python"))
    for name, first in {"PYTHONPATH": _python_roots(worktree), "NODE_PATH": []}.items():
        users = [_moved(Path(part), checkout, worktree) for part in found.get(name, "").split(os.pathsep) if part]
        if first or users:
            found[name] = os.pathsep.join(map(str, first + users))
    found["PATH"] = os.pathsep.join([str(worktree / "node_modules/.bin"), found.get("PATH", os.defpath)])
    # Byte code is checked by size and the second, and a tree can follow another within one.
    found |= {"PYTHONDONTWRITEBYTECODE": "1", "POETRY_VIRTUALENVS_IN_PROJECT": "true", "PWD": str(worktree)}
    return found | {"CI": "true", "NO_COLOR": "1", "CARGO_TERM_COLOR": "never", "GIT_TERMINAL_PROMPT": "0"}


def offline_variables(packages: Path) -> dict[str, str]:
    """npm and pnpm can make do with a cache that they only read. The others need none once all is installed."""
    return _OFFLINE | {name: str(packages / _PACKAGE_CACHES[name]) for name in ("XDG_CACHE_HOME", "npm_config_cache")}


def _python_roots(worktree: Path) -> list[Path]:
    """They come before an editable install, which would lead to the user's checkout."""
    inner = {
        path.parent for depth in ("*", "*/*") for name in PYTHON_MANIFESTS for path in worktree.glob(f"{depth}/{name}")
    }
    own = [path for path in sorted(inner) if not any(map(_NO_PACKAGE.fullmatch, path.relative_to(worktree).parts))]
    roots = []
    for project in (worktree, *own):
        folders = [project / name for name in ("src", "lib", "python")]
        roots += [folder for folder in folders if _holds_packages(folder)]
        roots.append(project)
    return roots


def _holds_packages(folder: Path) -> bool:
    """Not if it is one itself, or would hide a module of the standard library."""
    modules = {path.stem for path in folder.glob("*.py")}
    return not modules & {"__init__", *sys.stdlib_module_names} and any(folder.rglob("*.py"))


def _moved(path: Path, checkout: Path, worktree: Path) -> Path:
    counterpart = worktree / path.relative_to(checkout) if path.is_relative_to(checkout) else path
    return counterpart if counterpart.exists() else path


def _share_cargo_config(home: Path) -> None:
    """It names the user's mirrors, and would be lost with their CARGO_HOME."""
    config = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    home.mkdir(parents=True, exist_ok=True)
    if config.is_file():
        with suppress(FileExistsError):
            (home / config.name).symlink_to(config)
