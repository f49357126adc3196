"""What the user has trusted in a checkout: its guarded settings, the scripts that they run, and its prompts."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from outrider.base import git
from outrider.base.config.reading import Table
from outrider.base.config.scripts import scripts_in
from outrider.base.errors import unwritable
from outrider.base.files import replace_file
from outrider.base.folders import state_folder
from outrider.base.repository import Repository


class _Record(Struct, frozen=True):
    checkout: str = ""  # for whoever reads the file
    settings: str = ""  # their hash
    scripts: tuple[str, ...] = ()  # marks
    prompts: tuple[str, ...] = ()
    # Release 0.1 kept no marks. Its trust covers the scripts that are as they were at this time.
    scripts_until_ns: int = 0


def mark(name: str, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(name) + b"\0" + content).hexdigest()


def trusts_settings(repository: Repository, guarded: Table, source: Repository | None = None) -> bool:
    """Those exact values, whatever has become of their scripts."""
    return any(record.settings == _hash(guarded) for record in _records(repository, source))


def changed_scripts(repository: Repository, guarded: Table, source: Repository | None = None) -> list[str]:
    """Those that are not as they were when these settings were trusted."""
    records = [record for record in _records(repository, source) if record.settings == _hash(guarded)]
    marks = {each for record in records for each in record.scripts}
    until_ns = max((record.scripts_until_ns for record in records), default=0)
    changed = set()
    for tree in set(repository):
        names = [
            str(script.relative_to(tree))
            for script in scripts_in(guarded, tree)
            if _mark_of_script(script, tree) not in marks and _changed_at_ns(script, tree) > until_ns
        ]
        changed |= set(names) - _ignored_by_git(tree, names)
    return sorted(changed)


def trusted_prompts(repository: Repository, source: Repository | None = None) -> set[str]:
    """Their marks."""
    return {each for record in _records(repository, source) for each in record.prompts}


def give_trust(repository: Repository, guarded: Table, prompt_marks: Iterable[str]) -> None:
    """To exactly these settings, their scripts as they are now, and these prompts."""
    scripts = {_mark_of_script(script, tree) for tree in repository for script in scripts_in(guarded, tree)}
    checkout = os.fsencode(repository.primary).decode(errors="replace")
    record = _Record(checkout, _hash(guarded), tuple(sorted(scripts)), tuple(sorted(prompt_marks)))
    try:
        replace_file(_file(repository), msgspec.json.encode(record).decode() + "\n")
    except OSError as error:
        raise unwritable(_file(repository), error, "set OUTRIDER_HOME to another folder") from None


def revoke_trust(repository: Repository) -> None:
    try:
        _file(repository).unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(_file(repository), error, "check its folder's rights") from None


def _records(repository: Repository, source: Repository | None) -> list[_Record]:
    return [_read(_file(each)) for each in (repository, source) if each]


def _read(file: Path) -> _Record:
    try:
        data = file.read_bytes()
        if data.startswith(b"{"):
            return msgspec.json.decode(data, type=_Record)
        return _Record(settings=data.partition(b"\n")[0].decode(), scripts_until_ns=file.stat().st_mtime_ns)
    except (OSError, ValueError, msgspec.DecodeError):
        return _Record()


def _file(repository: Repository) -> Path:
    return state_folder() / "trust" / hashlib.sha256(os.fsencode(repository.primary)).hexdigest()[:32]


def _hash(guarded: Table) -> str:
    return hashlib.sha256(json.dumps(guarded, sort_keys=True).encode()).hexdigest()


def _mark_of_script(script: Path, tree: Path) -> str:
    try:
        with script.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
    except OSError:
        content = b""
    return mark(str(script.relative_to(tree)), content)


def _changed_at_ns(script: Path, tree: Path) -> int:
    """By the time that no program can set back. A link on the way may have been pointed elsewhere."""
    links = [path for path in (script, *script.parents) if path.is_relative_to(tree) and path.is_symlink()]
    return max([script.stat().st_ctime_ns, *(link.lstat().st_ctime_ns for link in links)])


def _ignored_by_git(tree: Path, names: list[str]) -> set[str]:
    """What the user has installed or built, such as `.venv/bin/python`. A tracked file is never among them."""
    if not names:
        return set()
    listed = b"".join(os.fsencode(name) + b"\0" for name in names)
    try:
        output = git.Command(tree, "check-ignore", "-z", "--stdin", stdin=listed).output(allow_status=1)
    except git.GitError:  # outside git, or beyond a link or in a submodule
        return set()
    return set(os.fsdecode(output).split("\0"))
