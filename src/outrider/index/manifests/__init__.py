"""Which files are manifests, and who reads each."""

import re
from collections.abc import Callable

from outrider.index.manifests import cargo, go, npm, python, python_locks, requirements
from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.records import Manifest

Reader = Callable[[ManifestText], Manifest | None]  # None if the file declares no project

_READERS: dict[str, Reader] = {
    "pyproject.toml": python.pyproject,
    "setup.cfg": python.setup_cfg,
    "setup.py": python.setup_py,
    "Pipfile": python.pipfile,
    "uv.lock": python_locks.toml_lock,
    "poetry.lock": python_locks.toml_lock,
    "pdm.lock": python_locks.toml_lock,
    "Pipfile.lock": python_locks.pipfile_lock,
    "package.json": npm.package_json,
    "package-lock.json": npm.package_lock,
    "npm-shrinkwrap.json": npm.package_lock,
    "yarn.lock": npm.yarn_lock,
    "pnpm-lock.yaml": npm.pnpm_lock,
    "Cargo.toml": cargo.cargo_toml,
    "Cargo.lock": cargo.cargo_lock,
    "go.mod": go.go_mod,
}
_REQUIREMENTS = re.compile(r"(^|/)(requirements/[^/]+|([\w.]+[-_])?requirements([-_.][^/]*)?)\.(txt|in)$")


def reader_for(path: str) -> Reader | None:
    return requirements.requirements if _REQUIREMENTS.search(path) else _READERS.get(path.rpartition("/")[2])
