"""A running exploration's state: every change is saved, and shown to whoever watches."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from outrider.agents.asking import Call
from outrider.base.files import write_view
from outrider.explore.records import Exploration
from outrider.explore.session import failed, write_session


class Failed(Exception):
    """Ends the exploration as failed, which is its result and no fault of the caller's."""


class Journal:
    def __init__(self, exploration: Exploration, folder: Path, watch: Callable[[Exploration], None]) -> None:
        self.now, self.folder, self._watch = exploration, folder, watch

    def change(self, **changes: Any) -> None:
        self.now = replace(self.now, **changes)
        explorers = (explorer.tokens for explorer in self.now.explorers.values())
        self.now = replace(self.now, tokens=sum(explorers, self.now.claude_synthesis.tokens))
        write_session(self.folder, self.now)
        self._watch(self.now)

    def explorer(self, key: str, **changes: Any) -> None:
        self.change(explorers=self.now.explorers | {key: replace(self.now.explorers[key], **changes)})

    def synthesis(self, **changes: Any) -> None:
        self.change(claude_synthesis=replace(self.now.claude_synthesis, **changes))

    def follow(self, calls: Mapping[str, Call]) -> None:
        """Takes over the explorers' token counts."""
        for key, call in calls.items():
            if call.tokens != self.now.explorers[key].tokens:
                self.explorer(key, tokens=call.tokens)

    def note(self, *notes: str) -> None:
        if new := [note for note in notes if note not in self.now.notes]:
            self.change(notes=(*self.now.notes, *new))

    def fail(self, error: str) -> None:
        self.now = failed(self.now, error)
        self.change()

    def write(self, name: str, text: str) -> None:
        write_view(self.folder / name, text)
