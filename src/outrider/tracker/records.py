"""Issues, and what admission makes of them."""

import hashlib
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.base.errors import UsageError
from outrider.base.secrets import masked_value
from outrider.tracker.kinds import WorkKind

OUTRIDER, OPERATOR = "outrider", "operator"  # as authors
AUTO_IMPLEMENT = "auto-implement"
LONGEST_TITLE, LONGEST_BODY, LONGEST_ANSWER = 300, 65_000, 4000

Outcome = Literal["pass", "hold", "block", "error"]


class Origin(Struct, frozen=True):
    """The finding behind an issue: all that it takes to know it again, and to restore its row in the ledger."""

    round: int
    source: str
    complexity: str
    confidence: float
    filed_at: str
    fingerprints: tuple[str, ...]
    norm_titles: tuple[str, ...]  # its own first
    severity: str = "feature"
    gap_checks: tuple[Any, ...] = ()
    paths: tuple[str, ...] = ()  # where it is
    rule: str = ""
    spec: str = ""  # the round's spec, which has a box for it
    foreign: bool = False  # it was made from a stranger's words
    kind: WorkKind | None = None  # by the researcher's rule; older records have none


class Setback(Struct, frozen=True):
    """How the loop's work on an issue ended, if not in a fix that stands."""

    outcome: Literal["qa_failed", "stalled", "abandoned", "reverted"]
    reason: str
    is_final: bool = True  # it is not tried again until someone edits or reopens it

    @property
    def ends_if_the_change_returns(self) -> bool:
        """With git, a change can be brought back after `reject` or `discard`."""
        return self.outcome == "reverted" or not self.is_final


class Question(Struct, frozen=True):
    """What an agent has asked the operator. Only an answer ends it."""

    key: str
    text: str  # a model's words, on one line


class Decision(Struct, frozen=True):
    """What the operator has said of an issue, which every later prompt for it shows."""

    key: str  # the question's, or the rejected commit
    kind: Literal["answer", "rejection"]
    about: str  # the question, or the subject of the change
    text: str


class Draft(Struct, frozen=True, kw_only=True):
    title: str
    body: str = ""
    labels: tuple[str, ...] = ()
    author: str = OPERATOR
    origin: Origin | None = None

    def check(self) -> None:
        if not self.title.strip():
            raise UsageError("The title is empty: say what the issue is about.")
        if len(self.title) > LONGEST_TITLE or len(self.body) > LONGEST_BODY:
            limits = f"{LONGEST_TITLE} characters of title and {LONGEST_BODY:,} of body"
            raise UsageError(f"The issue is over the limits of {limits}: shorten it.")
        if "\0" in self.title + self.body:
            raise UsageError("The issue holds NUL bytes, so it is binary or UTF-16: save it as UTF-8.")

    @property
    def text_hash(self) -> str:
        return hashlib.sha256(f"{self.title}\0{self.body}".encode()).hexdigest()


class Issue(Draft, frozen=True, kw_only=True):
    number: int
    state: Literal["open", "closed"] = "open"
    created_at: str
    closed_at: str | None = None
    close_reason: str = ""
    commit: str | None = None  # the one that fixed it
    setback: Setback | None = None
    pr: int = 0  # the pull request that brought that commit
    url: str = ""  # these two only on a server
    updated_at: str = ""
    question: Question | None = None
    decisions: tuple[Decision, ...] = ()  # oldest first

    @property
    def open_question(self) -> str:
        return self.question.text if self.question and self.state == "open" else ""

    def with_exchange(self, question: Question | None, decisions: Iterable[Decision]) -> "Issue":
        """Adds these to what it has. Nothing is added twice, and no answered question is open again."""
        known = {decision.key: decision for decision in (*self.decisions, *decisions)}
        unanswered = (asked for asked in (question, self.question) if asked and asked.key not in known)
        return replace(self, question=next(unanswered, None), decisions=tuple(known.values()))


class Review(Struct, frozen=True):
    issue: int
    outcome: Outcome
    reasons: tuple[str, ...] = ()
    approved: bool = False


R = TypeVar("R", Draft, Issue)


def without_secrets(record: R) -> R:
    return msgspec.convert(masked_value(msgspec.to_builtins(record)), type(record))


def with_changes_masked(old: Issue, new: Issue) -> Issue:
    """Only what has changed, or closing an issue could edit its text and revoke its review."""
    clean = without_secrets(new)
    changed = [name for name in Issue.__struct_fields__ if getattr(new, name) != getattr(old, name)]
    return replace(new, **{name: getattr(clean, name) for name in changed})
