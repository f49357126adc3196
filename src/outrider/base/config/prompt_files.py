"""A repository's own prompts: its templates and its constitution. One that a clone can bring needs trust."""

import os
from pathlib import Path

from outrider.base.config import trust
from outrider.base.errors import UsageError
from outrider.base.repository import Repository

CONSTITUTION = "explore-constitution.md"
TEMPLATE_ENDINGS = (".md", ".md.j2", ".j2")

_LARGEST_FILE = 256 * 1024


def constitutions(repository: Repository) -> list[Path]:
    places = dict.fromkeys([repository.own(CONSTITUTION), repository.named(CONSTITUTION)])
    return [path for path in places if os.path.isfile(path)]


def prompt_files(repository: Repository) -> list[Path]:
    folder = repository.primary / ".outrider" / "templates"
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    templates = [repository.own("templates", name) for name in names if name.lower().endswith(TEMPLATE_ENDINGS)]
    return [path for path in templates if os.path.isfile(path)] + constitutions(repository)


def needs_trust(repository: Repository, path: Path) -> bool:
    """A file that git does not track is the user's own. Outside git, nothing tells who wrote it."""
    return repository.is_brought(path) or not (repository.primary / ".git").exists()


def mark_of(path: Path) -> str:
    try:
        return trust.mark(path.name, _head_of(path))
    except OSError:
        return ""


def untrusted_prompts(repository: Repository, source: Repository | None = None) -> list[Path]:
    files = [path for path in prompt_files(repository) if needs_trust(repository, path)]
    marks = trust.trusted_prompts(repository, source) if files else set()
    return [path for path in files if mark_of(path) not in marks]


def read_if_trusted(repository: Repository, path: Path) -> bytes | None:
    """The bytes that are checked are those that are given back, however the file changes meanwhile."""
    is_guarded = needs_trust(repository, path)
    try:
        data = _head_of(path)
    except OSError as error:
        raise UsageError(f"{path} can't be read ({error.strerror}): correct or remove it.") from None
    if is_guarded and trust.mark(path.name, data) not in trust.trusted_prompts(repository):
        return None
    if len(data) > _LARGEST_FILE:
        raise UsageError(f"{path} is over the limit of {_LARGEST_FILE >> 10} KB: shorten it.")
    return data


def _head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LARGEST_FILE + 1)
