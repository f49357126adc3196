"""What Python imports from outside its own installation. That is often a project, whose other files stay hidden."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from outrider.base.confinement.places import is_too_wide
from outrider.base.text import decode

_PATH_LINE = re.compile(r"^(/.+?)\r?$", re.MULTILINE)
_MAPPED = re.compile(r"': '(/[^']+)'")  # as setuptools writes an editable install that is no plain folder


def on_pythonpath() -> list[Path]:
    folders = filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [path for folder in folders for path in _importable_in(Path(folder))]


def _importable_in(folder: Path) -> list[Path]:
    """Its packages and modules. A folder that is no project's root, such as `src`, holds nothing else."""
    is_project = is_too_wide(folder) or any(
        os.path.lexists(folder / name) for name in (".git", ".env", "pyproject.toml", "setup.py")
    )
    if not is_project:
        return [folder]
    packages = [file.parent for file in folder.glob("*/__init__.py")]
    return [path for path in (*packages, *folder.glob("*.py"), *folder.glob("*-info")) if not path.is_symlink()]


def editable_installs(environment: Path) -> Iterator[Path]:
    """The code that a virtual environment has installed where it lies."""
    for packages in environment.glob("lib/python*/site-packages"):
        for folder in _found_in(packages, "*.pth", _PATH_LINE):
            yield from filter(_is_python, _importable_in(folder))
        for target in _found_in(packages, "__editable__*.py", _MAPPED):
            yield from filter(_is_python, (target, Path(f"{target}.py")))


def _found_in(packages: Path, names: str, pattern: re.Pattern[str]) -> Iterator[Path]:
    for file in filter(os.path.isfile, packages.glob(names)):
        with suppress(OSError):
            yield from map(Path, pattern.findall(decode(file.read_bytes()).replace("\0", "")))


def _is_python(path: Path) -> bool:
    if path.suffix == ".py":
        return not path.is_symlink()
    return any(any(path.glob(pattern)) for pattern in ("__init__.py", "*/__init__.py", "*/*/__init__.py", "*.py"))
