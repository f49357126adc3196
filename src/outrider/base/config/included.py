"""`.worktreeinclude` names ignored files that tests need. A clone's may name secrets, so it needs trust."""

from pathlib import Path

from outrider.base.config import trust
from outrider.base.config.prompt_files import mark_of
from outrider.base.repository import Repository

INCLUDE_FILE = ".worktreeinclude"


def include_file(repository: Repository) -> Path | None:
    path = repository.primary / INCLUDE_FILE
    return path if path.is_file() and not path.is_symlink() else None


def is_trusted(repository: Repository, path: Path) -> bool:
    return mark_of(path) in trust.trusted_prompts(repository)
