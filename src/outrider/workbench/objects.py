"""Reading and making git's objects. Nothing here moves a ref or touches a work tree."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.secrets import masked
from outrider.base.text import decode
from outrider.workbench.object_reader import GitObject, ObjectReader

FILE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "120000", "160000"

_ANSWERS_KEPT = 64


class Blob(NamedTuple):
    mode: str
    id: str


class Changed(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


def blobs_in(facts: str) -> tuple[Blob | None, Blob | None]:
    """The old and the new one, from a line of git's raw diff without its path."""
    old_mode, new_mode, old_id, new_id, _ = facts[1:].split()
    return Blob(old_mode, old_id) if int(old_mode) else None, Blob(new_mode, new_id) if int(new_mode) else None


class Objects:
    def __init__(self, git_folder: Path) -> None:
        self.git_folder = git_folder
        self._reader = ObjectReader(git_folder)
        self._answers: dict[tuple[object, ...], bytes] = {}

    def close(self) -> None:
        """Lets go of git's files until the next question."""
        self._reader.close()
        self._answers = {}

    def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        allow_status: int = 0,
        index: str = "",
        variables: Mapping[str, str] = {},
    ) -> bytes:
        variables = {**variables, "GIT_DIR": str(self.git_folder)} | ({"GIT_INDEX_FILE": index} if index else {})
        settings = {"core.splitIndex": "false", "core.sparseCheckout": "false", "i18n.commitEncoding": "UTF-8"}
        command = git.Command(
            self.git_folder, *arguments, stdin=stdin, settings=settings, variables=variables, shielded=True
        )
        return command.output(allow_status)

    def word(self, *arguments: str, stdin: bytes = b"", allow_status: int = 0, index: str = "") -> str:
        return decode(self.git(*arguments, stdin=stdin, allow_status=allow_status, index=index)).strip()

    def commit_of(self, name: str) -> str:
        """It is "" if there is none."""
        found = self._reader.read(f"{name}^{{commit}}")
        return found.id if found else ""

    def still_has(self, commits: Sequence[str]) -> bool:
        """For commits that no branch holds, which git may have pruned."""
        self._reader.refresh()
        return all(map(self.commit_of, commits))

    def has_tree(self, tree: str) -> bool:
        return bool(self._reader.read(f"{tree}^{{tree}}"))

    def tree_of(self, commit: str) -> str:
        return self.id_of(f"{commit}^{{tree}}")

    def id_of(self, name: str) -> str:
        return self._required(name).id

    def parents(self, commit: str) -> list[str]:
        """As the commit names them; a shallow clone may lack them."""
        header = decode(self._required(f"{commit}^{{commit}}").content).partition("\n\n")[0]
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str:
        one, other = self.id_of(f"{one}^{{commit}}"), self.id_of(f"{other}^{{commit}}")
        if one == other or one in self.parents(other):
            return one
        if other in self.parents(one):
            return other
        return decode(self._lasting("merge-base", one, other, allow_status=1)).strip()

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
        since, head = self.id_of(f"{since}^{{commit}}"), self.id_of(f"{head}^{{commit}}")
        if head == since or head in self.parents(since):
            return []
        return decode(self._lasting("rev-list", "--reverse", f"{since}..{head}")).split()

    def paths(self, tree: str) -> set[str]:
        listing = self._lasting("ls-tree", "-r", "-z", "--name-only", self.tree_of(tree))
        return set(os.fsdecode(listing).split("\0")[:-1])

    def files_with(self, tree: str, words: Iterable[str]) -> list[str]:
        """Those that have one of these, as whole words."""
        patterns = "".join(f"{word}\n" for word in words).encode(errors="replace")
        asked = ("grep", "-l", "-z", "-w", "-F", "-I", "--no-color", "-f", "-", tree := self.tree_of(tree))
        listing = self.git(*asked, stdin=patterns, allow_status=1) if patterns.strip() else b""
        return [name.removeprefix(f"{tree}:") for name in os.fsdecode(listing).split("\0")[:-1]]

    def read(self, tree: str, path: str) -> str:
        """It is "" if there is no such file."""
        found = self._reader.read(f"{tree}:{path}")
        return decode(found.content) if found and found.type == "blob" else ""

    def file(self, tree: str, path: str) -> tuple[Blob, bytes]:
        """One that is there, byte for byte."""
        listing = self._lasting("ls-tree", "-z", self.tree_of(tree), "--", f":(literal){path}")
        mode, _, name = decode(listing).split()[:3]
        return (blob := Blob(mode, name)), self.data(blob)

    def data(self, blob: Blob | None) -> bytes:
        return self._required(blob.id).content if blob and blob.mode != SUBMODULE_MODE else b""

    def size(self, blobs: Iterable[Blob]) -> int:
        ids = "".join(f"{blob.id}\n" for blob in blobs if blob.mode != SUBMODULE_MODE)
        return sum(map(int, self._lasting("cat-file", "--batch-check=%(objectsize)", stdin=ids.encode()).split()))

    def changes(self, old: str, new: str) -> list[Changed]:
        old, new = self.tree_of(old), self.tree_of(new)
        if old == new:
            return []
        fields = os.fsdecode(self._lasting("diff-tree", "-r", "-z", "--no-renames", old, new)).split("\0")[:-1]
        return [Changed(path, *blobs_in(facts)) for facts, path in zip(fields[::2], fields[1::2], strict=True)]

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
        entries = [(blob or removed, path) for path, blob in files.items()]
        entries.sort(key=lambda entry: entry[0] != removed)  # removals first, as a file may take a folder's place
        listing = os.fsencode("".join(f"{blob.mode} {blob.id}\t{path}\0" for blob, path in entries))
        with tempfile.TemporaryDirectory(prefix="outrider-") as folder:
            index = f"{folder}/index"
            self.git("read-tree", tree, index=index)
            self.git("update-index", "-z", "--index-info", stdin=listing, index=index)
            return self.word("write-tree", index=index)

    def patch(self, old: str, new: str) -> bytes:
        return self.git("diff-tree", "-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", old, new)

    def patched(self, tree: str, patch: bytes) -> str:
        """The tree with the patch applied, unless it has been already; "" if it does not fit."""
        with tempfile.TemporaryDirectory(prefix="outrider-") as folder:
            index = f"{folder}/index"
            self.git("read-tree", tree, index=index)
            # With --unidiff-zero, what was added at the end of a file still fits after the file has grown.
            applying = ("apply", "--cached", "--unidiff-zero", "--whitespace=nowarn")
            for options in (("--reverse", "--check"), ()):
                with suppress(git.GitError):
                    self.git(*applying, *options, stdin=patch, index=index)
                    return self.word("write-tree", index=index)
        return ""

    def commit(self, tree: str, parents: Iterable[str], message: str, authored_at: str = "") -> str:
        options = [word for parent in dict.fromkeys(filter(None, parents)) for word in ("-p", parent)]
        text, variables = (
            masked(message).encode(errors="replace"),
            {"GIT_AUTHOR_DATE": authored_at} if authored_at else {},
        )
        return decode(self.git("commit-tree", *options, tree, stdin=text, variables=variables)).strip()

    def message(self, commit: str) -> str:
        return decode(self._required(f"{commit}^{{commit}}").content).partition("\n\n")[2]

    def pack(self, commits: Iterable[str], known: str) -> bytes:
        """What a repository that has `known` lacks of these commits."""
        wanted = "".join(f"{commit}\n" for commit in commits if commit and commit != known)
        if not wanted:
            return b""
        return self.git("pack-objects", "-q", "--revs", "--stdout", stdin=f"{wanted}^{known}\n".encode())

    def unpack(self, pack: bytes) -> None:
        if pack:
            self.git("unpack-objects", "-q", stdin=pack)

    def _required(self, name: str) -> GitObject:
        if not (found := self._reader.read(name)):
            raise git.GitError(f"git has no {name}.")
        return found

    def _lasting(self, *arguments: str, stdin: bytes = b"", allow_status: int = 0) -> bytes:
        """For a question about objects by their ids, whose answer can't change."""
        if (answer := self._answers.get((arguments, stdin))) is None:
            answer = self.git(*arguments, stdin=stdin, allow_status=allow_status)
            if len(self._answers) >= _ANSWERS_KEPT:
                self._answers = {}
            self._answers[arguments, stdin] = answer
        return answer
