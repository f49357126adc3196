"""Past commits: their subjects, and the files that they touched."""

import sqlite3
from contextlib import suppress

import msgspec

from outrider.base import git
from outrider.base.text import decode
from outrider.index.text import TextWriter

MOST_COMMITS = 10_000
_MOST_PATHS = 30  # a commit that touches more says little about any one of them


def history_stamp(tree: git.WorkTree) -> str:
    """Changes whenever HEAD's ancestors do, which deepening a shallow clone does too."""
    shallow = b""
    if tree.git_folder:
        with suppress(FileNotFoundError):
            shallow = (tree.git_folder / "shallow").read_bytes()
    return f"{tree.head} {shallow.decode()}"


def update_history(db: sqlite3.Connection, text: TextWriter, tree: git.WorkTree) -> None:
    try:
        wanted = _ancestors(tree)
        indexed = {commit for (commit,) in db.execute("SELECT hash FROM ancestors")}
        _read_commits(db, tree, wanted - indexed)
    except git.GitError:  # a partial or broken clone just lacks this signal
        wanted = set()
        indexed = {commit for (commit,) in db.execute("SELECT hash FROM ancestors")}
    for commit in indexed - wanted:
        db.execute("DELETE FROM ancestors WHERE hash = ?", (commit,))
        text.remove_commit(commit)
    for commit in wanted - indexed:
        db.execute("INSERT INTO ancestors VALUES (?)", (commit,))
        subject, paths = commit_facts(db, commit)
        if paths:
            text.add_commit(commit, subject, paths)


def commit_facts(db: sqlite3.Connection, commit: str) -> tuple[str, list[str]]:
    subject, paths = db.execute("SELECT subject, paths FROM commits WHERE hash = ?", (commit,)).fetchone()
    return subject, msgspec.msgpack.decode(paths, type=list[str])


def _ancestors(tree: git.WorkTree) -> set[str]:
    if not tree.head:
        return set()
    # A first commit, like the oldest one of a shallow clone, seems to add every file.
    only_changes = ("--min-parents=1", "--max-parents=1")
    listed = git.Command(tree.root, "rev-list", *only_changes, f"--max-count={MOST_COMMITS}", tree.head, "--")
    return set(listed.output().decode().split())


def _read_commits(db: sqlite3.Connection, tree: git.WorkTree, commits: set[str]) -> None:
    unread = sorted(
        each for each in commits if not db.execute("SELECT 1 FROM commits WHERE hash=?", (each,)).fetchone()
    )
    if not unread:
        return
    options = ("--no-walk", "--stdin", "-z", "--name-only", "--no-renames", "--encoding=UTF-8")
    log = git.Command(tree.root, "log", *options, "--format=%x00%x00%H %s", stdin="\n".join(unread).encode()).output()
    for entry in decode(log).lstrip("\0").split("\0\0\0"):
        header, _, touched = entry.partition("\0")
        commit, _, subject = header.partition(" ")
        paths = [path for path in touched.removeprefix("\n").split("\0") if path]
        kept = msgspec.msgpack.encode(paths if len(paths) <= _MOST_PATHS else [])
        db.execute("INSERT OR REPLACE INTO commits VALUES (?, ?, ?)", (commit, subject[:300], kept))
