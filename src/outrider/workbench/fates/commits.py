"""Commits and the lines that they change, read in bulk."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from outrider.base.text import decode
from outrider.workbench.objects import Blob, Objects, blobs_in

TRAILER = "Outrider-Issue"  # in the message of the commit that fixes an issue

# `git merge --squash` indents the messages that it gathers.
_ISSUE = re.compile(rf"^ *{TRAILER}: *#?(\d{{1,9}})\s*$", re.MULTILINE)
_REVERTED = re.compile(r"\n *This reverts commit ([0-9a-f]{7,64})")


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    authored_at: int
    committed_at: int
    message: str
    issues: tuple[int, ...]  # that its trailers name
    reverts: tuple[str, ...]  # ids, which may be cut short


class Edit(NamedTuple):
    old: Blob | None
    new: Blob | None


class Lines(NamedTuple):
    """The lines that files have gained and lost, each with its path. How a diff would align them plays no part."""

    gained: Counter[tuple[str, bytes]]
    lost: Counter[tuple[str, bytes]]

    def includes(self, other: "Lines") -> bool:
        return bool(other.gained or other.lost) and self.gained >= other.gained and self.lost >= other.lost

    def reversed(self) -> "Lines":
        return Lines(self.lost, self.gained)

    def in_any_file(self) -> "Lines":
        """Lines that have only moved to another file are neither gained nor lost."""
        gained, lost = (Counter(("", line) for _, line in side.elements()) for side in self)
        return Lines(gained - lost, lost - gained)


def log(objects: Objects, *arguments: str, stdin: bytes = b"") -> list[Commit]:
    """Newest first."""
    found = []
    listing = objects.git("log", "-z", "--encoding=UTF-8", "--format=%H %at %ct %P%n%B", *arguments, "--", stdin=stdin)
    for record in listing.split(b"\0")[:-1]:
        header, _, message = decode(record).partition("\n")
        own, authored_at, committed_at, *parents = header.split()
        issues, reverts = tuple(map(int, _ISSUE.findall(message))), tuple(_REVERTED.findall(message))
        found.append(Commit(own, tuple(parents), int(authored_at), int(committed_at), message, issues, reverts))
    return found


def edits_of(objects: Objects, commits: Iterable[Commit]) -> dict[str, dict[str, Edit]]:
    """Each one's edits against its first parent, by path."""
    pairs = "".join(f"{' '.join([commit.id, *commit.parents[:1]])}\n" for commit in commits).encode()
    listing = objects.git("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--root", stdin=pairs) if pairs else b""
    found: dict[str, dict[str, Edit]] = {}
    edits: dict[str, Edit] = {}
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            edits = found[field] = {}
            continue
        edits[next(fields)] = Edit(*blobs_in(field))
    return found


def lines_of(objects: Objects, path: str, edit: Edit) -> Lines:
    old, new = (Counter(objects.data(blob).splitlines()) for blob in edit)
    changed = {line for line, _ in old.items() ^ new.items() if line.strip()}
    gains = Counter({(path, line): new[line] - old[line] for line in changed})
    return Lines(+gains, -gains)


def joined(parts: Iterable[Lines]) -> Lines:
    whole = Lines(Counter(), Counter())
    for part in parts:
        whole.gained.update(part.gained)
        whole.lost.update(part.lost)
    return whole
