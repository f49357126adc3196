"""Which complaints a change has brought."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from outrider.ecosystems.standards import Complaint
from outrider.proof.standards.choosing import Duty
from outrider.workbench.objects import Objects

# Lines, lengths and counts, but not the number in a rule's name.
_NUMBER = re.compile(r"\b\d+\b")


class Comparison:
    def __init__(self, objects: Objects, base: str, tree: str) -> None:
        self._objects, self._base, self._tree = objects, base, tree
        self._lines: Callable[[str, str], list[str]] = cache(lambda side, path: objects.read(side, path).split("\n"))

    def old_name(self, path: str) -> str:
        return self._renamed.get(path, path)

    def new_among(self, before: Sequence[Complaint], after: Sequence[Complaint]) -> list[Complaint]:
        """An old one excuses one: on the same code in its file, else anywhere in its file, else on code that moved."""
        old, new = list(before), list(after)
        for by_file, by_code in ((True, True), (True, False), (False, True)):
            old_marks = [self._mark(self._base, complaint, by_file, by_code) for complaint in old]
            new_marks = [self._mark(self._tree, complaint, by_file, by_code) for complaint in new]
            old, new = _unmatched(old, old_marks, new_marks), _unmatched(new, new_marks, old_marks)
        return new

    def blanket_suppressions(self, duty: Duty) -> Iterator[Complaint]:
        for path in duty.paths if duty.tool.blanket else ():
            before = _suppressions(duty, path, self._objects.read(self._base, self.old_name(path)))
            after = _suppressions(duty, path, self._objects.read(self._tree, path))
            yield from _unmatched(after, [found.message for found in after], [found.message for found in before])

    def is_in_the_tests(self, complaint: Complaint, frozen: str) -> bool:
        """Whether it is about what the frozen commit has added. Tests may share a file with code."""
        versions = (self._lines(side, complaint.path) for side in (self._base, frozen, self._tree))
        at_first, when_frozen, now = versions
        if at_first == when_frozen or when_frozen == now:
            return at_first != when_frozen
        code = self._code(self._tree, complaint)
        return bool(code) and code in map(str.strip, when_frozen) and code not in map(str.strip, at_first)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        changes = self._objects.changes(self._base, self._tree)
        if all(change.new for change in changes):
            return {}
        asked = ("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", self._base, self._tree)
        fields = os.fsdecode(self._objects.git(*asked)).split("\0")[:-1]
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def _mark(self, side: str, complaint: Complaint, by_file: bool, by_code: bool) -> tuple[str, str, str]:
        path = self.old_name(complaint.path) if side == self._tree else complaint.path
        code = self._code(side, complaint) if by_code else ""
        return path if by_file or not code else "", _NUMBER.sub("", complaint.message), code

    def _code(self, side: str, complaint: Complaint) -> str:
        lines = self._lines(side, complaint.path)
        return lines[complaint.line - 1].strip() if 0 < complaint.line <= len(lines) else ""


def _unmatched(complaints: Sequence[Complaint], marks: Sequence[object], others: Sequence[object]) -> list[Complaint]:
    left, unmatched = Counter(others), []
    for complaint, mark in zip(complaints, marks, strict=True):
        left[mark] -= 1
        if left[mark] < 0:
            unmatched.append(complaint)
    return unmatched


def _suppressions(duty: Duty, path: str, text: str) -> list[Complaint]:
    found, lines = [], text.split("\n")
    for match in re.finditer(duty.tool.blanket, text, re.MULTILINE):
        line = text.count("\n", 0, match.end()) + 1
        written = " ".join(match[0].split()) if "\n" in match[0].strip() else lines[line - 1].strip()
        found.append(Complaint(path, line, f"`{written}` turns {duty.tool.name} off for more than one line."))
    return found
