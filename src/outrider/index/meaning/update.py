"""Making the vectors that are missing. Run as a module, it does so for one work tree, at a low priority."""

import os
import sqlite3
import subprocess
import sys
import threading
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from outrider.base import git
from outrider.base.locks import FolderLock
from outrider.index.meaning import is_on, model_folder, store, vectors_folder
from outrider.index.meaning.embedder import Embedder
from outrider.index.meaning.passages import Text, text_of_commit, texts_of, words_of
from outrider.index.snapshot import Snapshot
from outrider.index.store import Progress, read_index

_Embed = Callable[[list[str]], list[bytes]]

_FILES_AT_ONCE = 500  # the index can't be updated while their texts are read
_SHORTEST_WORD = 3


def update(tree: git.WorkTree, threads: int, progress: Progress, wait: bool) -> int:
    """Gives the number of files that have vectors. They are stored as they are made, so a kill loses little."""
    folder = vectors_folder(tree)
    with FolderLock(folder) as lock:
        lock.take(alone=True, wait=wait)
        with closing(_opened(folder)) as db, ThreadPoolExecutor(threads) as pool:
            embedder = Embedder(model_folder())

            def embed(texts: list[str]) -> list[bytes]:
                return [store.packed(vector) for vector in pool.map(embedder.vector, texts)]

            count = _add_files(db, tree.root, embed, progress)
            _add_commits(db, tree.root, embed)
            return count


def _add_files(db: sqlite3.Connection, root: Path, embed: _Embed, progress: Progress) -> int:
    known_words, done = {word for (word,) in db.execute("SELECT word FROM words")}, 0
    while True:
        stored = {key for (key,) in db.execute("SELECT key FROM files")}
        keys, batch = read_index(root, partial(_next_files, stored=stored))
        if not batch:
            break
        total = done + len(set(keys.values()) - stored)
        for path, texts in batch.items():
            own_words = {word for text in texts for word in words_of(text.text) if len(word) >= _SHORTEST_WORD}
            words = sorted(word for word in own_words - known_words if word.isascii())
            spans = array("i", (line for text in texts for line in (text.start, text.end))).tobytes()
            row = store.Stored(keys[path], path, spans, b"".join(embed([text.text for text in texts])))
            with db:
                db.executemany("INSERT INTO words VALUES (?, ?)", zip(words, embed(words), strict=True))
                db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", row)
            known_words.update(words)
            progress(done := done + 1, total)
    with db:
        store.forget_unused(db, set(keys.values()))
    return len(keys)


def _add_commits(db: sqlite3.Connection, root: Path, embed: _Embed) -> None:
    """One that says nothing gets an empty vector, so that it is not looked at again."""
    stored = {commit for (commit,) in db.execute("SELECT hash FROM commits")}

    def missing(index: Snapshot) -> dict[str, str]:
        return {commit: text_of_commit(index, commit) for commit in store.commits_of(index) - stored}

    subjects = read_index(root, missing)
    telling = [commit for commit, subject in subjects.items() if subject]
    vectors = dict(zip(telling, embed([subjects[commit] for commit in telling]), strict=True))
    with db:
        db.executemany("INSERT INTO commits VALUES (?, ?)", ((commit, vectors.get(commit, b"")) for commit in subjects))


def start_in_background(tree: git.WorkTree) -> None:
    """Unless an update is under way. It outlives the caller, and holds none of its streams."""
    with FolderLock(vectors_folder(tree)) as lock:
        try:
            lock.take(alone=True, wait=False)
        except BlockingIOError:
            return
    # With -P, no file of the repository's can stand in for a module.
    command = [sys.executable, "-P", "-m", __name__, str(tree.root)]
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    threading.Thread(target=process.wait, daemon=True).start()  # or a server would collect dead children


def _opened(folder: Path) -> sqlite3.Connection:
    """A damaged store is begun again."""
    try:
        db = store.connect(folder)
        if db.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return db
        db.close()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        pass
    for file in folder.iterdir():
        file.unlink()
    return store.connect(folder)


def _next_files(index: Snapshot, stored: set[bytes]) -> tuple[dict[str, bytes], dict[str, list[Text]]]:
    keys = store.keys_of(index)
    missing = [path for path, key in keys.items() if key not in stored]
    return keys, {path: texts_of(index, path) for path in missing[:_FILES_AT_ONCE]}


if __name__ == "__main__":
    os.nice(10)
    if is_on(work_tree := git.locate(Path(sys.argv[1]))):
        update(work_tree, threads=1, progress=lambda done, total: None, wait=False)
