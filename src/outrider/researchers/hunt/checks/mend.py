"""Trying a hunter's guess at a fix, in a tree that is thrown away.

It shows whether the cause is where it is said to be, whether the project's own tests pin the behaviour, and which
other findings have the same cause.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from outrider.base.text import decode
from outrider.discover.records import Proposal, Reproduction
from outrider.ecosystems.records import Selection, SuiteRun
from outrider.index.locations import Location
from outrider.proof import testcode
from outrider.proof.refusal import Refusal
from outrider.researchers.hunt.records import Claim, Edit
from outrider.workbench.objects import Objects
from outrider.workbench.suite import Suite

_MOST_PEERS = 8


class Tried(NamedTuple):
    diff: str
    tree: str  # without the test
    passes: bool  # the claim's test
    breaks: tuple[str, ...]  # tests of the project's
    old_tests: int  # how many of those ran

    def touches(self, place: Location) -> bool:
        hunks = re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? ", self.diff)  # each with its few lines of context
        return any(int(first) <= place.end and place.start < int(first) + int(count or 1) for first, count in hunks)


def tried(claim: Claim, found: Reproduction, near: Sequence[str], suite: Suite, head: str) -> Tried | None:
    """None if there is no mend, or it can't be applied. `near` are files with the project's tests."""
    objects = suite.objects
    if not (tree := _mended(claim, objects, head)) or not (with_test := objects.patched(tree, found.patch)):
        return None
    files = found.selection.files
    try:
        run = suite.run(with_test, Selection(tuple(dict.fromkeys([*files, *near]))) if files else Selection())
    except Refusal:
        return None
    old = [test for test in suite.baseline(head).having("passed") if run.outcome(test)]
    breaks = tuple(test for test in old if run.outcome(test) == "failed")
    return Tried(hunks_of(objects.diff(head, tree)), tree, has_passed(found, run), breaks, len(old))


def mended_with_it(mend: Tried, peers: Iterable[Proposal], suite: Suite) -> list[Proposal]:
    """Those of these findings whose tests pass with the mend too."""
    tree, added = mend.tree, list[tuple[Proposal, Reproduction]]()
    for peer in list(peers)[:_MOST_PEERS]:
        if (found := peer.reproduction) and found.tests and (patched := suite.objects.patched(tree, found.patch)):
            tree = patched
            added.append((peer, found))
    if not added:
        return []
    run = suite.run(tree, Selection(tuple(dict.fromkeys(path for _, found in added for path in found.selection.files))))
    return [peer for peer, found in added if has_passed(found, run)]


def has_passed(found: Reproduction, run: SuiteRun) -> bool:
    return all(run.outcome(test) == "passed" for test in found.tests) if found.tests else not run.status


def hunks_of(diff: str) -> str:
    return diff[diff.find("\n@@") + 1 :]


def _mended(claim: Claim, objects: Objects, head: str) -> str:
    blob, data = objects.file(head, claim.path)
    text = decode(data).replace("\r\n", "\n")
    for edit in (claim.mend,) if isinstance(claim.mend, Edit) else claim.mend:
        starts = [found.start() for found in re.finditer(re.escape(edit.old), text)] if edit.old.strip() else []
        if not starts:
            return ""
        _, start = min((abs(text.count("\n", 0, start) + 1 - claim.line), start) for start in starts)
        text = text[:start] + edit.new + text[start + len(edit.old) :]
    new = (text.replace("\n", "\r\n") if b"\r\n" in data else text).encode()
    if not claim.mend or new == data or testcode.split(claim.path, new)[1] != testcode.split(claim.path, data)[1]:
        return ""
    return objects.overlay(head, {claim.path: objects.store(new, blob.mode)})
