"""Reading and making git's objects. Nothing here moves a ref or touches a work tree."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.secrets import masked
from outrider.base.text import decode

FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"


class Blob(NamedTuple):
    mode: str
    id: str


class Changed(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


class Objects:
    def __init__(self, git_folder: Path) -> None:
        self.git_folder = git_folder

    def git(self, *arguments: str, stdin: bytes = b"", allow_status: int = 0, index: str = "") -> bytes:
        variables = {"GIT_DIR": str(self.git_folder)} | ({"GIT_INDEX_FILE": index} if index else {})
        settings = {"core.splitIndex": "false", "core.sparseCheckout": "false", "i18n.commitEncoding": "UTF-8"}
        command = git.Command(
            self.git_folder, *arguments, stdin=stdin, settings=settings, variables=variables, shielded=True
        )
        return command.output(allow_status)

    def word(self, *arguments: str, stdin: bytes = b"", allow_status: int = 0, index: str = "") -> str:
        return decode(self.git(*arguments, stdin=stdin, allow_status=allow_status, index=index)).strip()

    def commit_of(self, name: str) -> str:
        """It is "" if there is none."""
        return self.word("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", allow_status=1)

    def tree_of(self, commit: str) -> str:
        return self.word("rev-parse", f"{commit}^{{tree}}")

    def parents(self, commit: str) -> list[str]:
        return self.word("rev-parse", f"{commit}^@").split()

    def merge_base(self, one: str, other: str) -> str:
        return self.word("merge-base", one, other, allow_status=1)

    def has(self, head: str, commit: str) -> bool:
        """Whether `commit` is in the history of `head`."""
        return bool(self.commit_of(commit)) and self.merge_base(head, commit) == commit

    def has_copy(self, head: str, commit: str) -> bool:
        """Whether the history of `head` lacks `commit`, but has one with the same files, author and time."""
        facts = "--format=%T %ae %at"
        others = self.word("log", facts, f"{commit}..{head}").split("\n")
        return not self.has(head, commit) and self.word("log", "-1", facts, commit) in others

    def between(self, since: str, head: str) -> list[str]:
        """The commits that only `head` has, oldest first."""
        return self.word("rev-list", "--reverse", f"{since}..{head}").split()

    def paths(self, tree: str) -> set[str]:
        return set(os.fsdecode(self.git("ls-tree", "-r", "-z", "--name-only", tree)).split("\0")[:-1])

    def read(self, tree: str, path: str) -> str:
        """It is "" if there is no such file."""
        header, _, content = self.git("cat-file", "--batch", stdin=os.fsencode(f"{tree}:{path}\n")).partition(b"\n")
        return decode(content[:-1]) if header.split()[1:2] == [b"blob"] else ""

    def data(self, blob: Blob | None) -> bytes:
        return self.git("cat-file", "blob", blob.id) if blob and blob.mode != SUBMODULE_MODE else b""

    def size(self, blobs: Iterable[Blob]) -> int:
        ids = "".join(f"{blob.id}\n" for blob in blobs if blob.mode != SUBMODULE_MODE)
        return sum(map(int, self.git("cat-file", "--batch-check=%(objectsize)", stdin=ids.encode()).split()))

    def changes(self, old: str, new: str) -> list[Changed]:
        fields = os.fsdecode(self.git("diff-tree", "-r", "-z", "--no-renames", old, new)).split("\0")[:-1]
        found = []
        for facts, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = facts[1:].split()
            blobs = (Blob(mode, name) if int(mode) else None for mode, name in ((old_mode, old_id), (new_mode, new_id)))
            found.append(Changed(path, *blobs))
        return found

    def changes_in(self, commit: str) -> list[Changed]:
        """Against its first parent."""
        return self.changes(self.commit_of(f"{commit}^") or self.word("mktree"), commit)

    def diff(self, old: str, new: str, *pathspecs: str) -> str:
        return decode(self.git("diff-tree", "-p", "-M", "--no-ext-diff", "--no-textconv", old, new, "--", *pathspecs))

    def store(self, data: bytes, mode: str = FILE_MODE) -> Blob:
        return Blob(mode, self.word("hash-object", "-w", "--no-filters", "--stdin", stdin=data))

    def overlay(self, tree: str, files: Mapping[str, Blob | None]) -> str:
        """The tree with these files put in, or with None taken out."""
        if not files:
            return self.tree_of(tree)
        removed = Blob("0", "0" * len(tree))
        entries = sorted(((blob or removed, path) for path, blob in files.items()), key=lambda each: each[0].mode)
        listing = os.fsencode("".join(f"{blob.mode} {blob.id}\t{path}\0" for blob, path in entries))
        with tempfile.TemporaryDirectory(prefix="outrider-") as folder:
            index = f"{folder}/index"
            self.git("read-tree", tree, index=index)
            self.git("update-index", "-z", "--index-info", stdin=listing, index=index)
            return self.word("write-tree", index=index)

    def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        options = [word for folder in dict.fromkeys(filter(None, parents)) for word in ("-p", folder)]
        return self.word("commit-tree", *options, tree, stdin=masked(message).encode(errors="replace"))

    def message(self, commit: str) -> str:
        return decode(self.git("cat-file", "commit", commit)).partition("\n\n")[2]

    def pack(self, commits: Iterable[str], known: str) -> bytes:
        """What a repository that has `known` lacks of these commits."""
        wanted = "".join(f"{commit}\n" for commit in commits if commit and commit != known)
        return (
            self.git("pack-objects", "-q", "--revs", "--stdout", stdin=f"{wanted}^{known}\n".encode())
            if wanted
            else b""
        )

    def unpack(self, pack: bytes) -> None:
        if pack:
            self.git("unpack-objects", "-q", stdin=pack)
