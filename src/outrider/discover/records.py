"""Proposals, and what a cycle makes of them. These records are public."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from outrider.ecosystems.records import Selection
from outrider.index.locations import Location

Severity = Literal["silent-wrong", "correctness", "stability", "operability", "feature", "nicety"]
Complexity = Literal["small", "medium", "large"]
Verdict = Literal["survived", "refuted", "unverified"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # highest first

PROOF_KEY = "style_proof"  # among a proposal's own keys: what its researcher's `prove` showed


class Expectation(Struct, frozen=True):
    """Why a behaviour is wrong. Its quotation has been looked up."""

    kind: Literal["docs", "sibling", "property", "crash", "regression"]
    path: str = ""
    line: int = 0
    quote: str = ""
    commit: str = ""  # if the quotation is from an earlier version


class Reproduction(Struct, frozen=True, kw_only=True):
    """What Outrider ran, and saw fail: a test, or else the command of a check that needs no agent."""

    test: str = ""  # its code
    command: str
    output: str
    commit: str  # at which it last failed
    test_file: str = ""
    tests: tuple[str, ...] = ()  # their ids; none if the runner names none
    expectation: Expectation | None = None
    mend: str = ""  # a diff with which the test passed; nobody has reviewed it
    selection: Selection = Selection()
    patch: bytes = b""  # adds the test. It is never printed, since masking can't see into it


class Proposal(Struct, frozen=True, kw_only=True):
    title: Annotated[str, Meta(pattern=r"\S", max_length=300)]
    evidence: Annotated[str, Meta(max_length=20_000)]
    estimated_complexity: Complexity
    confidence: Annotated[float, Meta(ge=0, le=1)]
    source: str = ""
    severity: Severity = "feature"
    named_consumer: str = ""  # who benefits
    gap_check: Any = None  # a malformed one is the gap filter's to count, so it has no type here
    rule: str = ""  # the class of finding
    why: str = ""  # why it matters
    next_step: str = ""
    guard: str = ""  # the one check that would catch every finding of its rule
    subjects: tuple[str, ...] = ()  # the names and paths whose removal would cause it
    locations: tuple[Location, ...] = ()  # if empty, they are read from `evidence`
    adopts: Annotated[int, Meta(ge=0, lt=10**9)] = 0  # the open issue that it stands for
    foreign: bool = False  # it has a stranger's words, which no agent with tools reads until a person approves them
    agent: str = ""  # the one that proposed it, if one did
    extra: dict[str, Any] = {}  # a researcher's other keys, which in JSON stand beside these

    # Added by the cycle.
    norm_title: str = ""
    fingerprint: str = ""
    score: float = 0.0
    verdict: Verdict = "unverified"
    reason: str = ""
    instances: tuple["Proposal", ...] = ()  # of a structural fix
    fingerprints: tuple[str, ...] = ()  # of those
    gap_checks: tuple[Any, ...] = ()
    reproduction: Reproduction | None = None  # only `hunt` gives one


def single_findings(*proposals: Proposal) -> list[Proposal]:
    """With each structural fix replaced by its instances."""
    return [instance for proposal in proposals for instance in proposal.instances or (proposal,)]


class Research(Struct, frozen=True):
    """How one researcher fared."""

    status: Literal["ok", "failed", "skipped"]
    count: int = 0
    seconds: float = 0.0
    reason: str = ""  # why it failed or was skipped
    notes: tuple[str, ...] = ()


class Dropped(Struct, frozen=True):
    filter: str
    reason: str
    title: str
    source: str
    fingerprint: str = ""


class Filed(Struct, frozen=True):
    fingerprint: str
    title: str
    issue: int | None  # None if it was not filed after all
    admission: str = ""  # pass, hold, block or error
    reason: str = ""


class Discovery(Struct, frozen=True, kw_only=True):
    """One cycle. Its JSON is what `outrider discover --json` prints."""

    proposals: tuple[Proposal, ...] = ()  # ranked
    researchers: dict[str, Research] = {}
    unexamined: dict[str, int] = {}  # the languages that no rule reads, each with its number of source files
    verify_mode: Literal["active", "no-op-unverified"] = "no-op-unverified"
    failclosed: bool = False
    saturated_sources: tuple[str, ...] = ()
    proposals_total: int = 0
    proposals_from_store: int = 0  # of those, the ones that only an earlier cycle proposed
    proposals_after_dedup: int = 0
    proposals_after_gap_confirm: int = 0
    gap_unconfirmed_dropped: int = 0
    gap_check_malformed: int = 0
    evidence_unconfirmed_dropped: int = 0
    proposals_after_constitution: int = 0
    proposals_after_verify: int = 0
    proposals_refuted: int = 0
    proposals_after_roi: int = 0
    structural_fixes: int = 0
    tokens: int = 0  # as a budget counts them
    highest_severity: Severity | None = None  # of those shown, past the cap, or that a skeptic failed to reach
    more_kept: int = 0  # open findings in the store that are not among `proposals`
    dropped: tuple[Dropped, ...] = ()
    filed: tuple[Filed, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def all_failed(self) -> bool:
        return {report.status for report in self.researchers.values()} - {"skipped"} == {"failed"}

    @property
    def undecided(self) -> int:
        """How many proposals no skeptic has ruled on, though there was one."""
        return sum(drop.filter in ("waiting", "no-verdict") for drop in self.dropped)
