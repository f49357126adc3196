"""What a reviewer decides on the page. Each decision calls what its command calls."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from outrider.base.config import settings_for
from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.secrets import masked, masked_value
from outrider.base.text import without_blank_ends
from outrider.discover import memory
from outrider.discover.render import filed_line
from outrider.discover.store.shelf import Shelf
from outrider.loop import deciding
from outrider.loop.assembly import Parts
from outrider.loop.choosing import named
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import tracker_for
from outrider.tracker.questions import answered_line
from outrider.workbench.running import Halted


class _Decision(Struct, tag_field="decision", tag=str.lower, forbid_unknown_fields=True):
    pass


class Take(_Decision):
    sandbox: str
    commit: str
    undo: bool = False


class Reject(_Decision):
    sandbox: str
    commit: str
    reason: str


class Promote(_Decision):
    sandbox: str
    commits: list[str]


class Answer(_Decision):
    issue: Annotated[int, Meta(ge=1, lt=10**9)]
    text: str


class Dismiss(_Decision):
    finding: str
    reason: str = ""
    undo: bool = False


class Queue(_Decision):
    finding: str
    allow_unverified: bool = False


class Unqueue(_Decision):
    finding: str
    undo: bool = False


Decision = Take | Reject | Promote | Answer | Dismiss | Queue | Unqueue


class Decisions:
    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        self._folder, self._say = folder, say
        self.halt = threading.Event()  # ends the tests that a decision runs
        # Those that run the tests wait their turn here, so that a closed tab loses none.
        self._in_turn = ThreadPoolExecutor(max_workers=1)

    def make(self, request: bytes) -> bytes:
        """Gives `{"said": […]}` as JSON, with `error` if nothing was done."""
        said: list[str] = []

        def say(message: str) -> None:
            said.append(message)
            self._say(message)

        try:
            for line in self._carry_out(_decoded(request), say):
                say(line)
        except (OutriderError, Halted) as error:
            refusal = masked(str(error)) or "It was stopped, so nothing was changed."
            self._say(refusal)  # the tab may be closed by now
            return msgspec.json.encode({"said": masked_value(said), "error": refusal})
        return msgspec.json.encode({"said": masked_value(said)})

    def _carry_out(self, decision: Decision, say: Callable[[str], None]) -> list[str]:
        repository = Repository.at(self._folder)
        match decision:
            case Answer(issue, text):
                tracker_for(repository, settings_for(repository, say).tracker, say).answer(
                    issue, without_blank_ends(text)
                )
                return [answered_line(issue)]
            case Dismiss(finding, reason, undo):
                (done,) = memory.dismiss(repository, [finding], reason.strip(), undo)
                return [f"{'Restored' if undo else 'Dismissed'}: {done.title}"]
            case Queue(finding, allow_unverified):
                (filed,) = Shelf(self._folder, RESEARCHERS, say).file([finding], allow_unverified)
                if filed.issue is None:
                    raise OutriderError(filed_line(filed))
                return [filed_line(filed)]
            case Unqueue(finding, undo):
                return [_unqueue(Shelf(self._folder, RESEARCHERS, say), finding, undo)]
            case Take():
                return _on_a_sandbox(decision, Parts(self._folder, say))
            case _:
                return self._in_turn.submit(_on_a_sandbox, decision, Parts(self._folder, say, halt=self.halt)).result()


def _unqueue(shelf: Shelf, finding: str, undo: bool) -> str:
    number = shelf.unfixed_issue(finding)
    if undo:
        shelf.tracker.reopen(number)
        return f"Issue {number} is open again."
    shelf.tracker.close(number, "taken off the queue")
    return f"Issue {number} is closed, so no run takes it up."


def _on_a_sandbox(decision: Take | Reject | Promote, parts: Parts) -> list[str]:
    if parts.bench.halt.is_set():
        raise Halted
    sandbox = named(parts.sandboxes, decision.sandbox)
    match decision:
        case Take(_, commit, undo):
            deciding.take(parts, sandbox, commit, not undo)
            return []
        case Reject(_, commit, reason):
            (work,) = deciding.waiting_changes(parts, sandbox, [commit])
            return deciding.rejection_lines(work.issue, *deciding.reject(parts, sandbox.key, work.issue, reason))
        case Promote(_, commits):
            done = deciding.promote_reviewed(parts, sandbox, commits, deciding.PromoteOptions())
            return list(deciding.promotion_lines(*done))


def _decoded(request: bytes) -> Decision:
    try:
        decision: Decision = msgspec.json.decode(request, type=Decision)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"That is no decision: {error}.") from None
    return decision
