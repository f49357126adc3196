"""A sandbox's history as it would be without the rounds' specs. The sandbox itself is never rewritten."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from outrider.base.branches import refs_of
from outrider.index.disk_files import ROUND_SPEC
from outrider.workbench.objects import Objects

# A signature would not hold for the copy.
_NOT_COPIED = re.compile(rb"^(?:tree|parent|gpgsig|gpgsig-sha256|mergetag) .*\n(?: .*\n)*", re.MULTILINE)
_COMMIT_ID = re.compile(rb"\b[0-9a-f]{40,64}\b")


class History(NamedTuple):
    head: str
    copies: Mapping[str, str] = {}  # what stands for each commit that had to change
    left_out: tuple[str, ...] = ()  # the specs' paths


def without_specs(objects: Objects, base: str, head: str) -> History:
    """A spec that the base has already stays, with its ticks. The same history always gives the same commits."""
    tips = list(filter(None, map(objects.commit_of, refs_of(base))))
    held = {path for tip in tips for path in objects.paths(tip)}
    copies: dict[str, str] = {}
    left_out: set[str] = set()
    for commit in objects.word("rev-list", "--topo-order", "--reverse", head, "--not", *tips, "--").split():
        own_parents = objects.parents(commit)
        parents = list(dict.fromkeys(copies.get(parent, parent) for parent in own_parents))
        changes = objects.changes(parents[0], commit) if parents else []
        specs = {new.path: new.old for new in changes if ROUND_SPEC.fullmatch(new.path) and new.path not in held}
        left_out.update(specs)
        if specs and len(specs) == len(changes) and len(parents) == 1:
            copies[commit] = parents[0]
        elif specs or parents != own_parents:
            copies[commit] = _copy(objects, commit, objects.overlay(commit, specs), parents, copies)
    return History(copies.get(head, head), copies, tuple(sorted(left_out)))


def has_as_copies(objects: Objects, base: str, tip: str, head: str) -> bool:
    """Whether the base, which is at `tip`, lacks `head` but has its work: signed, or without the specs."""
    if objects.has(tip, head):
        return False
    bare = without_specs(objects, base, head).head
    return objects.has_copy(tip, head) or objects.has(tip, bare) or objects.has_copy(tip, bare)


def _copy(objects: Objects, commit: str, tree: str, parents: Sequence[str], copies: Mapping[str, str]) -> str:
    """It keeps its author, times and message, by which it is known again. A revert names the copy that it reverts."""
    header, _, message = objects.git("cat-file", "commit", commit).partition(b"\n\n")
    message = _COMMIT_ID.sub(lambda named: copies.get(named[0].decode(), named[0].decode()).encode(), message)
    links = "".join([f"tree {tree}\n", *(f"parent {parent}\n" for parent in parents)]).encode()
    content = links + _NOT_COPIED.sub(b"", header + b"\n") + b"\n" + message
    return objects.word("hash-object", "-t", "commit", "-w", "--stdin", stdin=content)
