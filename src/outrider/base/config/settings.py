"""Every key of `config.toml`, with its type and default."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Tier = Literal["A", "B", "default"]
SpecialistsMode = Literal["discover", "ask", "explicit", "off"]
MOST_EXPLORERS = MOST_SPECIALISTS = 6
GITHUB_NAME = r"(?:([A-Za-z0-9][\w.-]*)/)?([A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+)"  # a host, then OWNER/NAME

_Count = Annotated[int, Meta(ge=0, le=MOST_EXPLORERS)]
_Positive = Annotated[int, Meta(ge=1)]
_Seconds = Annotated[float, Meta(ge=0, le=86_400, description="a number of seconds from 0 to 86400")]
_Url = Annotated[str, Meta(pattern=r"^(?i:https?)://[^\s/]\S*$", description="an http:// or https:// address")]
_Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$", description="the name of an environment variable")]
_GitHubName = Annotated[str, Meta(pattern=rf"^{GITHUB_NAME}$", description="OWNER/NAME or HOST/OWNER/NAME")]


class Tiers(Struct, frozen=True):
    """The model for each tier."""

    a: str = ""
    b: str = ""
    default: str = ""

    def model(self, tier: Tier) -> str:
        return str(getattr(self, tier.lower()))


class AgentSettings(Struct, frozen=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)] = ()
    url: _Url = ""
    model: str = ""
    key_env: _Variable = ""
    context_tokens: Annotated[int, Meta(ge=2048)] = 0  # 0 leaves it to the provider
    tiers: Tiers = Tiers()
    writable: tuple[str, ...] = ()  # folders for its login and state
    pass_env: tuple[_Variable, ...] = ()  # credentials that it is given after all


class Participant(Struct, frozen=True):
    count: _Count = 1
    tier: Tier = "B"


class ExploreSettings(Struct, frozen=True):
    agents: dict[str, Participant] = {}
    budget_tokens: _Positive = 0  # 0 is no limit
    merge_wait_ms: Annotated[int, Meta(ge=0)] | None = None
    deadline_ms: _Positive = 15 * 60 * 1000
    finding_char_limit: _Positive = 8000
    max_active_sessions: _Positive = 200
    auto_archive_on_create: bool = True
    fallback_on_error: bool = True


class Servers(Struct, frozen=True):
    """Where `dependency-health` asks."""

    osv: _Url = "https://api.osv.dev"
    pypi: _Url = "https://pypi.org"
    npm: _Url = "https://registry.npmjs.org"
    crates: _Url = "https://index.crates.io"
    go: _Url = "https://proxy.golang.org"


class DiscoverSettings(Struct, frozen=True, omit_defaults=True):
    research_sources: tuple[str, ...] = ()  # empty is the default roster
    max_issues_per_round: Annotated[int, Meta(ge=0)] = 5
    budget_tokens: _Positive = 0  # 0 is no limit
    researcher_timeout_sec: _Positive = 0  # 0 leaves it to the kind of researcher
    internet: bool = True
    exclude: tuple[str, ...] = ()  # globs of paths in which nothing is reported
    sarif: tuple[str, ...] = ()  # globs of other linters' reports, beside those in the usual places
    coverage: tuple[str, ...] = ()
    servers: Servers = Servers()
    specialists_mode: Literal["discover", "ask", "off"] = "discover"
    num_specialists: Annotated[int, Meta(ge=0, le=MOST_SPECIALISTS)] = 3
    internet_allowlist: tuple[str, ...] = ()  # empty is the default list


class UserspaceSettings(Struct, frozen=True):
    opt_out: bool = False
    corpus: str = ""  # a folder of notes


class TrendSettings(Struct, frozen=True):
    """It is `[discovery]`."""

    feeds: tuple[_Url, ...] = ()
    userspace: UserspaceSettings = UserspaceSettings()


class StyleSettings(Struct, frozen=True, omit_defaults=True):
    command: str = ""  # starts the app, for the built-in prover
    url: _Url = ""  # where it then answers; if unset, on loopback at $PORT
    routes: Annotated[tuple[str, ...], Meta(min_length=1, max_length=50)] = ("/",)
    browser: str = ""  # if unset, a Chromium on PATH, or Playwright's own
    timeout_sec: _Positive = 300


class ResearcherSettings(Struct, frozen=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)] = ()
    timeout_sec: _Positive = 0


class TrackerSettings(Struct, frozen=True):
    kind: Literal["local", "github"] = "local"
    collaborators: tuple[str, ...] = ()  # whose issues need no approval
    repository: _GitHubName = ""  # if unset, that of `origin`
    timeout_sec: _Positive = 60  # for one request


class LoopSettings(Struct, frozen=True):
    setup: str | None = None  # detected if absent; "" is none
    test: str = ""  # detected if absent
    setup_timeout_sec: _Positive = 1800
    test_timeout_sec: _Positive = 1800
    agent_timeout_sec: _Positive = 1800
    test_network: bool = False
    pass_env: tuple[_Variable, ...] = ()  # credentials that set-up and tests are given after all
    allow_changes: tuple[str, ...] = ()  # globs of protected files that a change may touch
    push: bool = False
    max_unreviewed: _Positive = 0  # 0 is no limit
    # The first three double each time.
    dry_wait_sec: _Seconds = 5
    limit_wait_sec: _Seconds = 15  # if the agent names no time
    crash_wait_sec: _Seconds = 2
    failed_drain_wait_sec: _Seconds = 300


class QaSettings(Struct, frozen=True):
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


class ConfinementSettings(Struct, frozen=True):
    enabled: bool = True


class Settings(Struct, frozen=True):
    agents: dict[str, AgentSettings] = {}
    use: tuple[str, ...] | None = None  # written `[agents] use`; None is all
    explore: ExploreSettings = ExploreSettings()
    discover: DiscoverSettings = DiscoverSettings()
    discovery: TrendSettings = TrendSettings()
    style: StyleSettings = StyleSettings()
    researchers: dict[str, ResearcherSettings] = {}
    tracker: TrackerSettings = TrackerSettings()
    loop: LoopSettings = LoopSettings()
    qa: QaSettings = QaSettings()
    confinement: ConfinementSettings = ConfinementSettings()
    profile: Any = None  # a bad one is ignored, so it has no type
