"""What a task is given and what it gives back. Both are plain JSON, and name no folder of any machine."""

from typing import Any

from msgspec import Struct

from outrider.discover.order import Reach
from outrider.discover.records import Complexity, Proposal
from outrider.ecosystems.records import Commands
from outrider.index.gaps import GapCheck
from outrider.loop.statuses import Halt, Verdict, WorkState
from outrider.proof.gate import Subject
from outrider.proof.records import Evidence, Progress
from outrider.tracker.kinds import WorkKind


class Job(Struct, frozen=True, kw_only=True, tag=True):
    id: str
    head: str  # the sandbox's
    base_branch: str


class Trial(Job, frozen=True, kw_only=True):
    """Whether the tests can be run at all, before a token is spent."""

    commands_at: str = ""  # the commit whose files say how to test, if it is not the head
    sources: tuple[str, ...] = ()  # and whether these researchers exist


class Research(Job, frozen=True, kw_only=True):
    prompt: str
    visit: int
    most: int | None
    sources: tuple[str, ...]
    internet: bool
    since: str | None
    commands: Commands
    reach: Reach = Reach()
    is_survey: bool = False  # as `discover`: none of the repository's code runs, and no skeptic is needed
    will_be_filed: bool = False  # of a survey, as with `discover --file`


class Define(Job, frozen=True, kw_only=True):
    """Without a spec it is the handoff: the prompt is refined, and that is split."""

    prompt: str
    spec: str
    most: int
    seconds: float


class Box(Struct, frozen=True):
    spec: str
    mark: str
    is_last: bool  # no other issue is open for it


class Attempt(Job, frozen=True, kw_only=True):
    phase: WorkState
    issue: int
    title: str
    body: str
    commands: Commands
    progress: Progress
    feedback: str = ""
    avoid: str = ""  # an agent that crashed on it
    delay: float = 0
    box: Box | None = None
    kind: WorkKind = "defect"
    repairs: tuple[str, ...] = ()  # the files in which a researcher's rule has found a faulty test
    given_test: bytes = b""  # a patch with the test by which the issue's finding was reproduced
    decisions: tuple[str, ...] = ()  # what the user has said since: answers to questions, and why a change was rejected
    account: str = ""  # its work's
    behind: "tuple[Attempt, ...]" = ()  # at the merge: others that are ready too, and share its run of the whole suite

    @property
    def text(self) -> str:
        has_its_title = self.body.startswith(self.title.removesuffix("…"))  # as a long report of one line has
        return self.body if has_its_title else f"{self.title}\n\n{self.body}"

    @property
    def batch(self) -> "tuple[Attempt, ...]":
        return (self, *self.behind)

    @property
    def subject(self) -> Subject:
        return Subject(self.title, self.body, self.kind, self.repairs)


AnyJob = Trial | Research | Define | Attempt


class Piece(Struct, frozen=True):
    """One issue, as the agent that defines them proposes it. Its kind is not the agent's to choose."""

    title: str
    body: str
    item: int = 0  # of the spec
    criteria: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()  # earlier pieces, counted from 1
    size: Complexity = "small"
    gap_check: GapCheck | None = None


class Result(Struct, frozen=True, kw_only=True):
    verdict: Verdict = Verdict.PASSED
    reason: str = ""
    halt: Halt | None = None

    # Of research.
    cycle: int = 0
    counters: dict[str, Any] = {}
    proposals: tuple[Proposal, ...] = ()
    undecided: int = 0

    # Of defining.
    goal: str = ""
    pieces: tuple[Piece, ...] = ()

    # Of an attempt.
    phase: WorkState | None = None  # the next, if it is another
    progress: Progress | None = None
    agent: str = ""
    said: str = ""
    commit: str = ""  # gated, and made on the job's head or on the commit ahead of it in its batch
    proof: Evidence | None = None
    behind: "dict[str, Result]" = {}  # of those in its batch that have passed with it, in order, by their tasks

    @classmethod
    def halted(cls, halt: Halt | None) -> "Result":
        return cls(verdict=Verdict.HALTED, halt=halt)

    @classmethod
    def refused(cls, reason: str, progress: Progress, back_to: WorkState | None = None) -> "Result":
        return cls(verdict=Verdict.REFUSED, reason=reason, progress=progress, phase=back_to)
