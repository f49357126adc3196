"""The installed dependencies that a program in the user's checkout needs, and the settings of their installers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from outrider.base import git
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.profile import Profile

_PACKAGE_FOLDERS = ("node_modules", "vendor", "bower_components", "__pypackages__")
_BUILT = ("*.so", "*.dylib", "*.node", "*.egg-info", "_version.py", ".pnp.*", ".yarn/*", ".yarn")
_WRITTEN_BY_BUNDLERS = (".cache", ".vite", ".vite-temp")  # in node_modules
_STORES = {
    "CARGO_HOME": (".cargo", "registry", "git"),
    "GOPATH": ("go", "pkg/mod"),
    "GOMODCACHE": ("go/pkg/mod", ""),
    "COREPACK_HOME": (".cache/node/corepack", ""),
    "YARN_GLOBAL_FOLDER": (".yarn/berry", "cache"),
    "POETRY_CACHE_DIR": (".cache/pypoetry", "virtualenvs"),
}
_SETTINGS_IN_THE_HOME = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".m2/settings.xml", ".gitconfig", ".gemrc"),
    *(".m2/toolchains.xml", ".gradle/gradle.properties"),
    *(f"Library/Application Support/{name}" for name in ("pip/pip.conf", "pypoetry/config.toml", "go/env")),
)
_SETTINGS_IN_THE_CONFIG = (
    *("pip/pip.conf", "uv/uv.toml", "pypoetry/config.toml", "pdm/config.toml", "pnpm/rc", "pnpm/config.yaml"),
    *("go/env", "git/config"),
)
_SETTINGS_IN_A_PROJECT = (".npmrc", ".yarnrc", ".yarnrc.yml", "uv.toml", "poetry.toml", ".cargo/config.toml")
_SETTINGS_OF_THE_SYSTEM = ("/etc/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc", "/etc/gitconfig")
_NAMING_SETTINGS = ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "GOENV")


def settings_in_a_project(root: Path) -> list[Path]:
    """Git often ignores them, since they hold a login."""
    return [root / name for name in _SETTINGS_IN_A_PROJECT if (root / name).resolve() == root / name]


def installers_settings(root: Path) -> Profile:
    """Without them an installer would ask a public index for a private package."""
    config = _folder("XDG_CONFIG_HOME", ".config")
    files = [Path.home() / name for name in _SETTINGS_IN_THE_HOME] + [config / name for name in _SETTINGS_IN_THE_CONFIG]
    files += [_folder("CARGO_HOME", ".cargo") / "config.toml", *map(Path, _SETTINGS_OF_THE_SYSTEM)]
    files += [Path(os.environ[name]) for name in _NAMING_SETTINGS if os.path.isabs(os.environ.get(name, ""))]
    files += settings_in_a_project(root)
    return Profile(cleaned=tuple(files), readable=(Path.home() / ".m2/repository",))


def installed_for(root: Path) -> Profile:
    """What git ignores in the checkout because an installer put it there, and the user's stores of packages."""
    stores = [_folder(variable, usual) / part for variable, (usual, *parts) in _STORES.items() for part in parts]
    profile = installers_settings(root) + Profile(readable=tuple(stores))
    for path in _untracked(root):
        if path.name == "node_modules":
            profile += _node_modules(path)
        elif path.is_symlink():
            continue
        elif os.path.isfile(path / "pyvenv.cfg"):
            profile += Profile(readable=(path,)) + named_by([str(path / "bin/python")], root, relative=False)
        elif path.name in _PACKAGE_FOLDERS or any(map(path.match, _BUILT)):
            profile += Profile(readable=(path,))
    return profile


def _node_modules(folder: Path) -> Profile:
    """Read-only, as installers link its files to their stores. Bundlers get empty folders in it to write to."""
    if folder.resolve().name != folder.name:
        return Profile()
    caches = [folder / name for name in _WRITTEN_BY_BUNDLERS if not (folder / name).is_symlink()]
    for cache in caches:
        with suppress(OSError):
            cache.mkdir(exist_ok=True)
    return Profile(readable=(folder,), hidden=tuple(caches))


def _untracked(root: Path) -> Iterator[Path]:
    """Ignored or not, with a folder in the place of its files."""
    if os.path.exists(root / ".git"):
        names = git.Command(root, "ls-files", "-z", "--others", "--directory").records()
        tops = [root / os.fsdecode(name) for name in names]
    else:
        tops = list(root.iterdir())
    for top in tops:
        yield top
        # A project that was not committed yet has its packages one step down.
        yield from filter(os.path.isdir, (top / name for name in ("node_modules", ".venv") if not top.is_symlink()))


def _folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable, "").partition(os.pathsep)[0] or Path.home() / usual).absolute()
