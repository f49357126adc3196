"""The Python environments that the user already has. A virtual one is only read, as a clone may have brought it."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from outrider.base.text import decode

VENV_NAMES = (".venv", "venv", "env")

_ASKING = "import json, sys; print(json.dumps([sys.executable, sys.path]))"
_ASKING_SECONDS = 20


class Environment(NamedTuple):
    python: Path
    site_folders: tuple[Path, ...]

    @property
    def distributions(self) -> dict[str, Path]:
        """Each one's folder of metadata, by its name."""
        found = (path for folder in self.site_folders for path in folder.glob("*-info"))
        return {canonicalize_name(path.stem.partition("-")[0]): path for path in found}

    def files(self, pattern: str) -> Iterator[tuple[Path, str]]:
        """Those in its site folders, each with its text."""
        for path in (path for folder in self.site_folders for path in sorted(folder.glob(pattern))):
            if path.is_file() and not path.is_symlink():
                yield path, decode(path.read_bytes())


def in_the_checkout(folder: Path) -> Environment | None:
    venvs = (folder / name for name in VENV_NAMES)
    return next(
        (_virtual(venv) for venv in venvs if (venv / "pyvenv.cfg").is_file() and (venv / "bin/python").exists()), None
    )


def on_the_path() -> Environment | None:
    """That of `pytest`, or else of `python3`."""
    return next(
        filter(None, (behind(Path(found)) for name in ("pytest", "python3") if (found := shutil.which(name)))), None
    )


def users_environment(folder: Path) -> Environment | None:
    return in_the_checkout(folder) or on_the_path()


def behind(program: Path) -> Environment | None:
    """The one that runs this interpreter or script."""
    for venv in (program.parent.parent, program.resolve().parent.parent):
        if (venv / "pyvenv.cfg").is_file():
            return _virtual(venv)
    python = program if program.name.startswith("python") else interpreter_of(program)
    return _asked(python, os.environ.get("HOME", "")) if python and python.is_absolute() else None


def interpreter_of(script: Path) -> Path | None:
    with suppress(OSError), script.open("rb") as file:
        if found := re.match(rb"#! *(/\S*/python[\d.]*)\s", file.readline(1024)):
            return Path(os.fsdecode(found[1]))
    return None


def _virtual(venv: Path) -> Environment:
    return Environment(venv / "bin/python", tuple(sorted(venv.glob("lib/*/site-packages"))))


@lru_cache(maxsize=8)
def _asked(python: Path, _home: str) -> Environment | None:
    """Only an interpreter knows its folders, above all behind a shim. `_home` is only a key for the cache."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        asked = subprocess.run(
            [python, "-E", "-c", _ASKING], cwd="/", capture_output=True, timeout=_ASKING_SECONDS, check=True
        )
        executable, folders = json.loads(asked.stdout)
        return Environment(Path(executable), tuple(Path(folder) for folder in folders if folder.endswith("-packages")))
    return None
