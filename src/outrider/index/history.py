"""Past commits: their subjects, and the files that they touched."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from outrider.base import git
from outrider.base.text import decode
from outrider.index.text import TextReader, TextWriter

MOST_COMMITS = 10_000
_MOST_PATHS = 30  # a commit that touches more says little about any one of them
_decode_paths = msgspec.msgpack.Decoder(list[str]).decode


def history_stamp(tree: git.WorkTree) -> str:
    """Changes whenever HEAD's ancestors do, which deepening a shallow clone does too."""
    shallow = b""
    if tree.git_folder:
        with suppress(FileNotFoundError):
            shallow = (tree.git_folder / "shallow").read_bytes()
    return f"{tree.head} {shallow.decode()}"


class HistoryUpdate:
    """Git reads the new commits from the moment that this is made, while the caller starts on the files."""

    def __init__(self, db: sqlite3.Connection, tree: git.WorkTree) -> None:
        self._db = db
        self._wanted: set[str] = set()
        self._log: git.Command | None = None
        with suppress(git.GitError):  # a partial or broken clone just lacks this signal
            self._wanted = _ancestors(tree)
        if unread := sorted(self._wanted - {commit for (commit,) in db.execute("SELECT hash FROM commits")}):
            options = ("--no-walk", "--stdin", "-z", "--name-only", "--no-renames", "--encoding=UTF-8")
            commits = "\n".join(unread).encode()
            self._log = git.Command(tree.root, "log", *options, "--format=%x00%x00%H %s", stdin=commits)

    def apply(self, text: TextWriter) -> None:
        db, wanted = self._db, self._wanted
        try:
            if self._log:
                db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?, ?)", _commit_rows(self._log.output()))
        except git.GitError:
            wanted = set()
        indexed = {commit for (commit,) in db.execute("SELECT hash FROM ancestors")}
        for commit in indexed - wanted:
            db.execute("DELETE FROM ancestors WHERE hash = ?", (commit,))
            text.remove_commit(commit)
        db.executemany("INSERT INTO ancestors VALUES (?)", zip(sorted(wanted - indexed)))
        for commit, subject, paths in db.execute("SELECT * FROM commits JOIN ancestors USING (hash)"):
            if commit not in indexed and (touched := _decode_paths(paths)):
                text.add_commit(commit, subject, touched)


def commit_facts(db: sqlite3.Connection, commit: str) -> tuple[str, list[str]]:
    subject, paths = db.execute("SELECT subject, paths FROM commits WHERE hash = ?", (commit,)).fetchone()
    return subject, _decode_paths(paths)


def commits_touching(db: sqlite3.Connection, text: TextReader, path: str) -> list[list[str]]:
    """For each, all that it touched."""
    return [commit_facts(db, commit)[1] for commit in text.having("touched", [path])]


def change_counts(db: sqlite3.Connection) -> Counter[str]:
    """How many of the indexed commits touched each path. This reads them all."""
    return Counter(path for paths in paths_by_commit(db).values() for path in paths)


def paths_by_commit(db: sqlite3.Connection) -> dict[str, list[str]]:
    """What each of the indexed commits touched; nothing for one that touched very many files."""
    rows = db.execute("SELECT hash, paths FROM commits JOIN ancestors USING (hash)")
    return {commit: _decode_paths(paths) for commit, paths in rows}


def _ancestors(tree: git.WorkTree) -> set[str]:
    if not tree.head:
        return set()
    # A first commit, like the oldest one of a shallow clone, seems to add every file.
    only_changes = ("--min-parents=1", "--max-parents=1")
    listed = git.Command(tree.root, "rev-list", *only_changes, f"--max-count={MOST_COMMITS}", tree.head, "--")
    return set(listed.output().decode().split())


def _commit_rows(log: bytes) -> Iterator[tuple[str, str, bytes]]:
    for entry in decode(log).lstrip("\0").split("\0\0\0"):
        header, _, touched = entry.partition("\0")
        commit, _, subject = header.partition(" ")
        paths = [path for path in touched.removeprefix("\n").split("\0") if path]
        yield commit, subject[:300], msgspec.msgpack.encode(paths if len(paths) <= _MOST_PATHS else [])
