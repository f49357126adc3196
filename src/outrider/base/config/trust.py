"""What the user has trusted in a checkout: its guarded settings, the scripts that they run, and its prompts."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from outrider.base import git
from outrider.base.config.reading import Table
from outrider.base.config.scripts import scripts_in
from outrider.base.errors import UsageError, unwritable
from outrider.base.files import replace_file
from outrider.base.folders import state_folder
from outrider.base.identity import has_private_folder, make_private_folder, private_folder
from outrider.base.repository import Repository


class _Record(Struct, frozen=True):
    checkout: bytes  # its path
    settings: str  # their hash
    scripts: frozenset[str]  # marks
    prompts: frozenset[str]


def mark(name: str, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(name) + b"\0" + content).hexdigest()


def trusted_scripts(repository: Repository, guarded: Table, source: Repository | None = None) -> set[str] | None:
    """The marks that its scripts had when these exact settings were trusted; None if they were not."""
    old = [record for owner in (repository, source) if owner for record in _carried_over(owner, guarded)]
    records = old + _records(repository, source)
    matching = [record for record in records if record.settings == _hash(guarded)]
    return {script for record in matching for script in record.scripts} if matching else None


def changed_scripts(repository: Repository, guarded: Table, marks: set[str]) -> list[str]:
    changed = set()
    for tree in set(repository):
        scripts = scripts_in(guarded, tree)
        names = [str(script.relative_to(tree)) for script in scripts if _mark_of_script(script, tree) not in marks]
        changed |= set(names) - _ignored_by_git(tree, names)
    return sorted(changed)


def trusted_prompts(repository: Repository, source: Repository | None = None) -> set[str]:
    """Their marks."""
    return {prompt for record in _records(repository, source) for prompt in record.prompts}


def give_trust(repository: Repository, guarded: Table, prompt_marks: Iterable[str]) -> None:
    """To exactly these settings and prompts, and to their scripts as they are now or were trusted before."""
    scripts = frozenset(_mark_of_script(script, tree) for tree in repository for script in scripts_in(guarded, tree))
    scripts |= trusted_scripts(repository, guarded) or set()
    _keep(repository, _Record(os.fsencode(repository.primary), _hash(guarded), scripts, frozenset(prompt_marks)))


def revoke_trust(repository: Repository) -> None:
    try:
        for file in (*_stored(repository), _file_of_release_0_1(repository)):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(error.filename, error, "check its folder's rights") from None


def _keep(repository: Repository, record: _Record) -> None:
    file = make_private_folder(repository.primary) / "trust" / _name_of(repository)
    try:
        replace_file(file, msgspec.json.encode(record).decode())
        for outdated in {*_stored(repository), _file_of_release_0_1(repository)} - {file}:
            outdated.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(file, error, "set OUTRIDER_HOME to another folder") from None


def _records(repository: Repository, source: Repository | None) -> list[_Record]:
    return [record for owner in (repository, source) if owner for record in _stored(owner).values()]


def _stored(repository: Repository) -> dict[Path, _Record]:
    """A checkout that was moved has the trust of its old place. A copy has not, as the original is still there."""
    if not has_private_folder(repository.primary):
        return {}
    found = {}
    for file in private_folder(repository.primary).glob("trust/[!.]*"):
        with suppress(OSError, msgspec.DecodeError):
            record = msgspec.json.decode(file.read_bytes(), type=_Record)
            if _is_or_was(repository.primary, Path(os.fsdecode(record.checkout))):
                found[file] = record
    return found


def _is_or_was(checkout: Path, place: Path) -> bool:
    if not has_private_folder(place):
        return True
    return place.resolve() == checkout.resolve() or private_folder(place) != private_folder(checkout)


def _carried_over(repository: Repository, guarded: Table) -> list[_Record]:
    """Release 0.1 kept only the settings' hash. Its trust covers the scripts that have not changed since."""
    file = _file_of_release_0_1(repository)
    try:
        hashes, given_ns = file.read_bytes().split()[:1], file.stat().st_mtime_ns
    except OSError:
        return []
    if hashes != [_hash(guarded).encode()]:
        return []
    scripts = [(script, tree) for tree in repository for script in scripts_in(guarded, tree)]
    marks = frozenset(_mark_of_script(*script) for script in scripts if _changed_at_ns(*script) <= given_ns)
    record = _Record(os.fsencode(repository.primary), _hash(guarded), marks, frozenset())
    with suppress(UsageError):  # with no state folder to write to, the old file goes on serving
        _keep(repository, record)
    return [record]


def _file_of_release_0_1(repository: Repository) -> Path:
    return state_folder() / "trust" / _name_of(repository)


def _name_of(repository: Repository) -> str:
    return hashlib.sha256(os.fsencode(repository.primary)).hexdigest()[:32]


def _hash(guarded: Table) -> str:
    return hashlib.sha256(json.dumps(guarded, sort_keys=True).encode()).hexdigest()


def _mark_of_script(script: Path, tree: Path) -> str:
    """The same as `mark` gives, without holding a large program in memory."""
    digest = hashlib.sha256(os.fsencode(script.relative_to(tree)) + b"\0")
    with suppress(OSError), script.open("rb") as file:
        hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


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
