"""What a task is given and what it gives back. Both are plain JSON, and name no folder of any machine."""

from typing import Any, Literal

from msgspec import Struct

from outrider.checks.records import Commands
from outrider.discover.order import Reach
from outrider.discover.records import Complexity, Proposal
from outrider.index.gaps import GapCheck
from outrider.loop.records import Phase, Progress, Proof
from outrider.tracker.kinds import WorkKind

OUTAGE = "tracker_outage"  # as a halt's status


class Halt(Struct, frozen=True):
    """Why work can't go on for now."""

    status: str
    detail: str = ""
    until: float = 0


class Job(Struct, frozen=True, kw_only=True, tag=True):
    id: str
    head: str  # the sandbox's
    base_branch: str
    kit: Any = None  # what a worker on another machine needs beside


class Trial(Job, frozen=True, kw_only=True):
    """Whether the tests can be run at all, before a token is spent."""

    commands: Commands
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
    phase: Phase
    issue: int
    title: str
    body: str
    commands: Commands
    progress: Progress
    objects: bytes = b""  # a pack with the commits of `progress`
    feedback: str = ""
    avoid: str = ""  # an agent that crashed on it
    delay: float = 0
    box: Box | None = None
    kind: WorkKind = "defect"
    repairs: tuple[str, ...] = ()  # the files in which a researcher's rule has found a faulty test

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}"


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


# passed: on to `phase`. refused, crashed: that cost an attempt. fault: the task failed, through no one's fault.
Verdict = Literal["passed", "refused", "crashed", "abandoned", "halted", "fault"]


class Result(Struct, frozen=True, kw_only=True):
    verdict: Verdict = "passed"
    reason: str = ""
    halt: Halt | None = None
    receipt: Any = None  # what a worker on another machine gives back beside

    # Of research.
    cycle: int = 0
    counters: dict[str, Any] = {}
    proposals: tuple[Proposal, ...] = ()
    undecided: int = 0

    # Of defining.
    goal: str = ""
    pieces: tuple[Piece, ...] = ()

    # Of an attempt.
    phase: Phase | None = None  # the next, if it is another
    progress: Progress | None = None
    objects: bytes = b""
    agent: str = ""
    said: str = ""
    commit: str = ""  # gated, and made on the job's head
    proof: Proof | None = None
