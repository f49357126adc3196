"""Development tools that a user may have made a habit of, and whether a repository uses one."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from outrider.base.text import decode

_MOST_READ = 200_000
_CONFIGS = (
    *("pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "package.json", "Makefile", "justfile", ".gitlab-ci.yml"),
    *(".pre-commit-config.yaml", ".github/workflows/*", ".ci/*", "requirements*.txt"),
)


class Tool(NamedTuple):
    serves: str  # a glob for the files that it checks
    catches: str
    rivals: tuple[str, ...] = ()  # that do the same job


TOOLS = {
    "ruff": Tool("*.py", "undefined names and other slips in Python", ("flake8", "pylint", "pyflakes")),
    "mypy": Tool("*.py", "type errors in Python", ("pyright", "pyrefly", "pytype")),
    "pyright": Tool("*.py", "type errors in Python", ("mypy", "pyrefly", "pytype")),
    "eslint": Tool("package.json", "slips in JavaScript", ("biome", "oxlint", "xo", "standard")),
    "golangci-lint": Tool("go.mod", "unchecked errors and other slips in Go", ("staticcheck", "golangci")),
    "govulncheck": Tool("go.mod", "calls of vulnerable Go packages"),
    "cargo-audit": Tool("Cargo.lock", "vulnerable crates", ("cargo-deny",)),
    "shellcheck": Tool("*.sh", "quoting faults in shell scripts"),
    "actionlint": Tool(".github/workflows/*.y*ml", "faults in GitHub workflows"),
    "hadolint": Tool("Dockerfile", "faults in Dockerfiles"),
}


def setup_of(root: Path) -> str:
    """The text in which a repository would name its tools, with the names of its top files."""
    texts = [" ".join(sorted(os.listdir(root)))]
    for path in (path for glob in _CONFIGS for path in sorted(root.glob(glob)) if path.is_file()):
        with path.open("rb") as file:
            texts.append(decode(file.read(_MOST_READ)))
    return "\n".join(texts).lower()


def names(setup: str, tool: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){tool.replace('-', '[ -]')}(?:rc|config)?(?![a-z]|_cache)", setup))
