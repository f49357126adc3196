"""Writing the files that autospec or the user may have written too, so that nothing of theirs is lost."""

import hashlib
from contextlib import suppress
from pathlib import Path

from outrider.base.files import replace_file, write_json_view, write_view
from outrider.base.repository import Repository


def write_named(repository: Repository, name: str, content: object) -> None:
    """Text is written as text, and a record as JSON. Secrets are masked in both."""
    _keep_if_not_ours(repository, name)
    path = repository.named(name)
    if isinstance(content, str):
        write_view(path, content)
    else:
        write_json_view(path, content)
    replace_file(repository.own("written", name), _digest(path))


def remove_named(repository: Repository, name: str) -> None:
    _keep_if_not_ours(repository, name)
    repository.named(name).unlink(missing_ok=True)


def _keep_if_not_ours(repository: Repository, name: str) -> None:
    """A file that is not as Outrider last wrote it is copied to `.outrider/replaced/`."""
    repository.prepare()
    path, last_written = repository.named(name), repository.own("written", name)
    if not path.is_file():
        return
    digest = _digest(path)
    if not last_written.is_file() or last_written.read_bytes() != digest.encode():
        copy = repository.own("replaced", f"{path.stem}-{digest[:12]}{path.suffix}")
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileExistsError), copy.open("xb") as file:  # it is named by its content
            file.write(path.read_bytes())


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
