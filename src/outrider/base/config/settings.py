"""Every key of `config.toml`. The comment before a key is its meaning in docs/reference.md."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Tier = Literal["A", "B", "default"]
NoticeEvent = Literal["ended", "failed", "paused", "question"]
SpecialistsMode = Literal["discover", "ask", "explicit", "off"]
MOST_EXPLORERS = MOST_SPECIALISTS = 6
GITHUB_NAME = r"(?:([A-Za-z0-9][\w.-]*)/)?([A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+)"  # a host, then OWNER/NAME

_Count = Annotated[int, Meta(ge=0, le=MOST_EXPLORERS)]
_Positive = Annotated[int, Meta(ge=1)]
_Seconds = Annotated[float, Meta(ge=0, le=86_400, description="a number of seconds from 0 to 86400")]
_Price = Annotated[float, Meta(ge=0, le=1e6, description="a number of dollars for a million tokens, such as 2.5")]
_Url = Annotated[str, Meta(pattern=r"^(?i:https?)://[^\s/]\S*$", description="an http:// or https:// address")]
_Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$", description="the name of an environment variable")]
_GitHubName = Annotated[str, Meta(pattern=rf"^{GITHUB_NAME}$", description="OWNER/NAME or HOST/OWNER/NAME")]


class _Table(Struct, frozen=True, omit_defaults=True):
    """A default that means "unset" is no valid value, so it stays out of the JSON that other processes get."""


class Tiers(_Table, frozen=True):
    #: the model for the hard steps
    a: str = ""
    #: the model for the rest
    b: str = ""
    #: the model for an explorer whose tier is `default`
    default: str = ""

    def model(self, tier: Tier) -> str:
        return str(getattr(self, tier.lower()))


class Prices(_Table, frozen=True):
    #: dollars for a million tokens, for an agent that reports no [cost](unattended.md#a-budget-in-money)
    input: _Price | None = None
    #: the same for input that is read from a cache; as `input` if unset
    cached: _Price | None = None
    #: and for output
    output: _Price | None = None


class AgentSettings(_Table, frozen=True):
    #: a [program](agents.md#your-own) and its arguments; a relative path is from the repository's root
    command: Annotated[tuple[str, ...], Meta(min_length=1)] = ()
    #: an OpenAI-compatible server
    url: _Url = ""
    #: its model, where a tier names none
    model: str = ""
    #: the variable that holds the server's key
    key_env: _Variable = ""
    #: if unset, 8,192 for a server and 128,000 for a command
    context_tokens: Annotated[int, Meta(ge=2048)] = 0
    tiers: Tiers = Tiers()
    prices: Prices = Prices()
    tier_b_prices: Prices = Prices()
    #: files and folders that it may also [read](confinement.md#letting-more-in)
    readable: tuple[str, ...] = ()
    #: and write
    writable: tuple[str, ...] = ()
    #: variables that it may also see
    pass_env: tuple[_Variable, ...] = ()


class Participant(_Table, frozen=True):
    #: `NAME = 2` is short for this. Only those listed explore; a table of only zeros takes those out of the usual team
    count: _Count = 1
    #: or `"A"` or `"default"`
    tier: Tier = "B"


class ExploreSettings(_Table, frozen=True):
    agents: dict[str, Participant] = {}
    #: no limit if unset
    budget_tokens: _Positive = 0
    #: how long the others get after the first is done; if unset, as long as the first took, and a minute at least
    merge_wait_ms: Annotated[int, Meta(ge=0)] | None = None
    #: for each explorer, and for the synthesis
    deadline_ms: _Positive = 15 * 60 * 1000
    #: the length that an explorer is asked to keep to
    finding_char_limit: _Positive = 8000
    #: past this many, the oldest finished explorations are archived
    max_active_sessions: _Positive = 200
    #: archive them when a new one starts
    auto_archive_on_create: bool = True
    #: use the built-in prompt if an override is broken; else stop
    fallback_on_error: bool = True


class Servers(_Table, frozen=True):
    #: where [`dependency-health`](researchers.md#dependency-health) asks for advisories
    osv: _Url = "https://api.osv.dev"
    #: and for Python's packages
    pypi: _Url = "https://pypi.org"
    #: JavaScript's
    npm: _Url = "https://registry.npmjs.org"
    #: Rust's
    crates: _Url = "https://index.crates.io"
    #: Go's
    go: _Url = "https://proxy.golang.org"


class DiscoverSettings(_Table, frozen=True):
    #: a list of [researchers](researchers.md); all if unset
    research_sources: tuple[str, ...] = ()
    #: how many findings are shown or filed
    max_issues_per_round: Annotated[int, Meta(ge=0)] = 5
    #: no limit if unset
    budget_tokens: _Positive = 0
    #: if unset, 600 for a built-in one and 120 for your own
    researcher_timeout_sec: _Positive = 0
    #: false keeps research offline, as `--no-internet` does, but does not stop the loop from reaching its remote
    internet: bool = True
    #: globs of paths in which nothing is reported
    exclude: tuple[str, ...] = ()
    #: globs of other linters' [reports](researchers.md#codebase-signals), beside those in the usual places
    sarif: tuple[str, ...] = ()
    #: the same for coverage reports
    coverage: tuple[str, ...] = ()
    servers: Servers = Servers()
    #: or `"ask"` or `"off"`; see [specialists](researchers.md#specialists)
    specialists_mode: Literal["discover", "ask", "off"] = "discover"
    #: up to 6
    num_specialists: Annotated[int, Meta(ge=0, le=MOST_SPECIALISTS)] = 3
    #: the hosts of [competitors' pages](researchers.md#internet); if unset, official docs and GitHub
    internet_allowlist: tuple[str, ...] = ()


class HuntSettings(_Table, frozen=True):
    #: how many areas a round of the loop [hunts](hunt.md#in-the-loop) at most; 0 turns that off
    areas_per_round: Annotated[int, Meta(ge=0)] = 4


class UserspaceSettings(_Table, frozen=True):
    #: true is `--no-userspace`
    opt_out: bool = False
    #: a folder of your notes, as a source of trends
    corpus: str = ""


class TrendSettings(_Table, frozen=True):
    #: the feeds that [trends](researchers.md#trends) come from
    feeds: tuple[_Url, ...] = ()
    userspace: UserspaceSettings = UserspaceSettings()


class StyleSettings(_Table, frozen=True):
    #: starts the app for the [style prover](researchers.md#proof)
    command: str = ""
    #: or runs the project's own Playwright test, whose path is added, such as `npx playwright test`
    test: str = ""
    #: where the app answers; if unset, on loopback at `$PORT`
    url: _Url = ""
    #: up to 50
    routes: Annotated[tuple[str, ...], Meta(min_length=1, max_length=50)] = ("/",)
    #: if unset, a Chromium on PATH, or Playwright's own
    browser: str = ""
    #: for the whole proof
    timeout_sec: _Positive = 300
    #: files and folders that the prover and the app may also [read](confinement.md#letting-more-in)
    readable: tuple[str, ...] = ()
    #: and write
    writable: tuple[str, ...] = ()
    #: variables that they may also see
    pass_env: tuple[_Variable, ...] = ()


class ResearcherSettings(_Table, frozen=True):
    #: [your own researcher](researchers.md#your-own)
    command: Annotated[tuple[str, ...], Meta(min_length=1)] = ()
    #: in place of `discover.researcher_timeout_sec`
    timeout_sec: _Positive = 0
    #: files and folders that it may also [read](confinement.md#letting-more-in)
    readable: tuple[str, ...] = ()
    #: and write
    writable: tuple[str, ...] = ()
    #: variables that it may also see
    pass_env: tuple[_Variable, ...] = ()


class TrackerSettings(_Table, frozen=True):
    #: or [`"github"`](tracker.md#github)
    kind: Literal["local", "github"] = "local"
    #: authors whose issues need no [approval](tracker.md#admission)
    collaborators: tuple[str, ...] = ()
    #: on GitHub; if unset, that of `origin`
    repository: _GitHubName = ""
    #: for one request to GitHub
    timeout_sec: _Positive = 60


class LoopSettings(_Table, frozen=True):
    #: a shell command, run at a worktree's root; [detected](projects.md) if unset, and `""` is none
    setup: str | None = None
    #: the same, for the tests
    test: str = ""
    #: shell commands that must report [nothing new](proof.md#the-stages); detected if unset, and `[]` is none
    lint: tuple[str, ...] | None = None
    #: for the set-up
    setup_timeout_sec: _Positive = 1800
    #: for one run of the tests
    test_timeout_sec: _Positive = 1800
    #: for one call of an agent
    agent_timeout_sec: _Positive = 1800
    #: a repository's [caches](projects.md#what-is-kept) are removed after this many days without use
    cache_days: _Positive = 30
    #: and past this many gigabytes for all repositories together, the least recently used first
    cache_gb: Annotated[float, Meta(ge=0)] = 20
    #: let tests reach the network
    test_network: bool = False
    #: files and folders that set-up, tests and `validate` may also [read](confinement.md#letting-more-in)
    readable: tuple[str, ...] = ()
    #: and write
    writable: tuple[str, ...] = ()
    #: variables that they may also see
    pass_env: tuple[_Variable, ...] = ()
    #: globs of [protected files](proof.md#the-gate) that a change may touch
    allow_changes: tuple[str, ...] = ()
    #: have another agent [try to break](proof.md#the-stages) each change
    challenge: bool = True
    #: obey your `pre-commit` and `commit-msg` [hooks](proof.md#your-git-hooks)
    hooks: bool = True
    #: keep the machine [from sleeping](unattended.md#staying-awake) during a run
    keep_awake: bool = True
    #: push the sandbox branch to `origin`
    push: bool = False
    #: stop once this many merged changes wait for you
    max_unreviewed: _Positive = 0
    #: the first wait after a dry round; it doubles
    dry_wait_sec: _Seconds = 5
    #: the first wait after a usage limit with no reset time; it doubles
    limit_wait_sec: _Seconds = 15
    #: the first wait after an agent's crash; it doubles
    crash_wait_sec: _Seconds = 2
    #: the wait after a failed drain
    failed_drain_wait_sec: _Seconds = 300


class QaSettings(_Table, frozen=True):
    #: shell commands that the [QA gate](loop.md#qa-gate) needs to pass
    required: tuple[str, ...] = ()
    #: those whose failure makes its verdict partial
    optional: tuple[str, ...] = ()


class NotifySettings(_Table, frozen=True):
    #: show [notices](unattended.md#notices) on the desktop; if unset, where that works
    desktop: bool | None = None
    #: a shell command that gets each notice
    command: str = ""
    #: the address that each is posted to; only in your own config
    webhook: _Url = ""
    #: or the variable that holds that address
    webhook_env: _Variable = ""
    #: which notices are sent
    events: tuple[NoticeEvent, ...] = ("ended", "failed", "paused", "question")
    #: for one notice
    timeout_sec: Annotated[int, Meta(ge=1, le=60)] = 20


class ConfinementSettings(_Table, frozen=True):
    #: confine where that works
    enabled: bool = True
    #: files and folders that every confined program may also [read](confinement.md#letting-more-in)
    readable: tuple[str, ...] = ()
    #: and write
    writable: tuple[str, ...] = ()
    #: variables that they may also see
    pass_env: tuple[_Variable, ...] = ()


class FleetSettings(_Table, frozen=True):
    #: how long a [worker](fleet.md) may be silent before its tasks go to others
    takeover_sec: Annotated[int, Meta(ge=3, le=3600)] = 30
    #: for cloning or fetching one repository
    clone_timeout_sec: _Positive = 600


class Settings(_Table, frozen=True):
    #: which agents, in order; all if unset, and `OUTRIDER_AGENTS` overrides it
    use: tuple[str, ...] | None = None  # written `[agents] use`
    agents: dict[str, AgentSettings] = {}
    explore: ExploreSettings = ExploreSettings()
    discover: DiscoverSettings = DiscoverSettings()
    hunt: HuntSettings = HuntSettings()
    discovery: TrendSettings = TrendSettings()
    style: StyleSettings = StyleSettings()
    researchers: dict[str, ResearcherSettings] = {}
    tracker: TrackerSettings = TrackerSettings()
    loop: LoopSettings = LoopSettings()
    qa: QaSettings = QaSettings()
    notify: NotifySettings = NotifySettings()
    confinement: ConfinementSettings = ConfinementSettings()
    fleet: FleetSettings = FleetSettings()
    #: the [audience](explore.md#prompts-and-audience); only in your own config
    profile: Any = None  # a bad one is ignored, so it has no type
