"""`--since`: findings in what changed, and those that the change caused."""

import re
from collections.abc import Iterator

from outrider.base import git
from outrider.base.patch import Patch
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.locations import Location


class Change:
    def __init__(self, files: Files, base: str) -> None:
        self._files, self._base = files, base
        self._patch = patch = Patch(git.locate(files.root), base, "--since", files.paths)
        self.commit = patch.commit
        self._gone_paths = [*patch.removed, *patch.former_paths.values()]
        self._gone_text = patch.removed_text()

    def objection(self, proposal: Proposal) -> str:
        if any(map(self.touches, proposal.locations)) or any(map(self._removes, _subjects(proposal))):
            return ""
        return f"it is not in what changed since {self._base}, nor caused by it"

    def places(self) -> Iterator[Location]:
        """The lines that are new, or stand next to removed ones."""
        for path in filter(self._files.is_file, sorted({*self._patch.hunks, *self._patch.new})):
            spans = [new for _, new in self._patch.hunks.get(path, ())] or [range(1, len(self._files.lines(path)) + 1)]
            yield from (Location(path, max(1, span.start), max(1, span.start, span.stop - 1)) for span in spans)

    def touches(self, place: Location) -> bool:
        """A change anywhere in a function can make a finding in it."""
        start, end = place.start, place.end
        if (around := self._files.around(place.path, start)) and around.kind in CALLABLE_KINDS:
            start, end = around.start, max(end, around.end)
        hunks = self._patch.hunks.get(place.path, ())
        return place.path in self._patch.new or any(
            new.start <= end and max(new.start, new.stop - 1) >= start for _, new in hunks
        )

    def _removes(self, subject: str) -> bool:
        if any(f"{path}/".startswith(f"{subject.rstrip('/')}/") for path in self._gone_paths):
            return True
        return subject in self._gone_text and bool(re.search(rf"(?<!\w){re.escape(subject)}(?!\w)", self._gone_text))


def _subjects(proposal: Proposal) -> list[str]:
    check = proposal.gap_check if isinstance(proposal.gap_check, dict) else {}
    missing = {"absent": check.get("needle"), "no-file": check.get("haystack")}.get(str(check.get("kind")))
    return [subject for subject in proposal.subjects or [missing] if isinstance(subject, str) and subject.strip()]
