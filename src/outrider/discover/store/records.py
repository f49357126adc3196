"""A finding as it is stored, and as it stands in the present files."""

from typing import Literal

from msgspec import Struct

from outrider.discover.records import Proposal

State = Literal["open", "filed", "fixed", "dismissed", "stale", "excluded", "refuted", "dropped"]


class Anchor(Struct, frozen=True):
    """How cited lines are found again. It holds only digests, since the lines may hold a secret."""

    first_line: str
    all_lines: str
    neighbours: str  # the line before and the line after
    copies: int  # how often the same lines occur in their definition
    position: int  # which of those copies was cited, from 0
    is_alone: bool  # the lines occur once in their file


class Opinion(Struct, frozen=True):
    """What was decided about a finding. It holds wherever the code around the cited lines is as it was then."""

    surroundings: str  # a digest of that code
    verdict: Literal["survived", "refuted"]
    reason: str
    commit: str  # at which it was first given
    constitution: str = ""  # a digest of the one by which it was judged, if it was
    dropped_because: str = ""  # if that judgment dropped it


class Cause(Struct, frozen=True):
    """What a finding shares with the other instances of its structural fix."""

    why: str
    guard: str


class Kept(Struct, frozen=True, kw_only=True):
    """One row. It has no state, since that depends on the files and issues that it is held against."""

    proposal: Proposal
    anchors: tuple[Anchor, ...]  # one for each location
    researcher: str
    claim: str  # a digest of what was proposed, before any revision
    found_at: str
    commit: str = ""  # at which it was last proposed, and to which its paths belong
    was_online: bool = False  # at that time
    withdrawn_at: str | None = None  # the commit at which its researcher looked again, and no longer proposed it
    after_issue: int = 0  # the issue after whose fix it returned
    opinions: tuple[Opinion, ...] = ()  # several, since branches differ
    cause: Cause | None = None  # the one that an agent found
    shown_in: int = 0  # the last round that showed it to a person

    @property
    def was_ever_verified(self) -> bool:
        return any(opinion.verdict == "survived" for opinion in self.opinions)


class Finding(Struct, frozen=True):
    """A kept finding, held against the present files and issues."""

    kept: Kept
    proposal: Proposal  # with the lines where they are now, and the verdict that holds there
    state: State
    detail: str = ""  # why it is not open, or why its verdict has lapsed
    issue: int | None = None
    is_in_the_files: bool = False  # otherwise the proposal is as it was stored
    opinion: Opinion | None = None

    @property
    def is_verified(self) -> bool:
        return self.proposal.verdict == "survived"
