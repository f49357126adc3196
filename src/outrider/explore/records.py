"""An exploration as `session.json` holds it. These records are public."""

from msgspec import Struct

from outrider.agents.records import Tokens

REPORT_FILE = "explore-report.md"

LIVE = ("exploring", "dispatching", "waiting", "synthesizing")  # then "completed" or "failed"


class Explorer(Struct, frozen=True):
    role: str = ""
    status: str = "pending"  # then in_progress, and done, failed, timeout or skipped
    provider: str = ""
    tier: str = "default"
    started_at: str | None = None
    completed_at: str | None = None
    output_file: str | None = None
    task_id: str | None = None
    exit_code: int | None = None
    failure: str | None = None  # its type
    error: str | None = None
    tokens: Tokens = Tokens()


class Synthesis(Struct, frozen=True):
    status: str = "pending"
    started_at: str | None = None
    completed_at: str | None = None
    output_file: str | None = REPORT_FILE
    provider: str | None = None
    tokens: Tokens = Tokens()


class Participation(Struct, frozen=True):
    count: int = 1
    tier: str = "default"


class Coverage(Struct, frozen=True):
    """Of the reading list's MUST and SHOULD entries, those that a checked citation touches."""

    covered: int
    total: int
    cited_files: int = 0  # on the list or not
    indexed_files: int = 0


class Highlight(Struct, frozen=True):
    """A finding whose citation holds."""

    claim: str
    path: str
    start: int
    end: int
    explorers: tuple[str, ...]  # who reached it


class Exploration(Struct, frozen=True, kw_only=True):
    schema_version: str = "1.0"
    id: str
    goal: str = ""
    focus: str | None = None
    status: str = "exploring"
    created_at: str | None = None
    dispatch_started_at: str | None = None
    merge_completed_at: str | None = None
    completed_at: str | None = None
    failed_at: str | None = None
    merge_wait_ms: int | None = None
    error: str | None = None
    explorers: dict[str, Explorer] = {}
    claude_synthesis: Synthesis = Synthesis()  # whichever agent synthesizes
    participant_config: dict[str, Participation] = {}
    level: str | None = None
    follows: str | None = None  # the exploration that `--from` named
    answer: str = ""
    highlights: tuple[Highlight, ...] = ()
    other_findings: tuple[Highlight, ...] = ()
    coverage: Coverage | None = None
    tokens: Tokens = Tokens()
    notes: tuple[str, ...] = ()


class Outcome(Exploration, frozen=True, kw_only=True):
    """An exploration, with where its report is."""

    report: str | None = None
