"""What a provider is: it says how to start a program for a task, and reads what that program prints."""

import json
import os
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from outrider.agents.records import BYTES_IN_A_TOKEN, Access, AgentError, Failure, Task, Tokens
from outrider.base.clock import timestamp
from outrider.base.config.settings import AgentSettings, Tier, Tiers
from outrider.base.process import Ended
from outrider.base.retry_after import retry_delay
from outrider.base.text import decode, shorten

Event = dict[str, Any]

PATIENCE_SECONDS = 65  # outlasts a limit per minute; left alone, a CLI may wait for hours
_PROMPT_SHARE = 0.6  # of the context
_BY_STATUS: dict[object, Failure] = {
    401: "auth", 403: "auth", 402: "usage_limit", 429: "usage_limit", 404: "model_unavailable",
}  # fmt: skip


class Launch(NamedTuple):
    arguments: list[str]
    folder: Path
    stdin: str
    variables: Mapping[str, str] = {}


class Home(NamedTuple):
    """What a confined program keeps of the user's."""

    state: tuple[Path, ...] = ()  # writable
    settings: tuple[Path, ...] = ()  # read-only, within that or elsewhere, and cloud credentials that it logs in with
    history: tuple[Path, ...] = ()  # hidden within its state: the user's talks about other projects
    variables: str = ""  # a pattern for those in the environment that are its own
    commands: tuple[str, ...] = ()  # the words of commands that its settings name


class Transcript:
    """Follows one run. A failure is read from the program's own events and status, never from a model's words."""

    most_bytes = 256 * 1024 * 1024

    def __init__(self) -> None:
        self.text: str | None = None  # the answer, once the program has said that it is complete
        self.tokens: Tokens | None = None
        self.failure: AgentError | None = None
        self.refused: list[str] = []  # tools that the model tried and was denied
        self.limit: AgentError | None = None  # a usage limit that the program is sitting out
        self._limited_since = 0.0
        self.gives_up = False  # `failure` is certain, though the program would go on trying

    @property
    def is_hopeless(self) -> bool:
        return self.gives_up or (bool(self.limit) and time.monotonic() - self._limited_since > PATIENCE_SECONDS)

    def waits(self, message: str, resets_at: str | None = None) -> None:
        """Notes that it will try again by itself. Whoever sees it get on again clears `limit`."""
        self._limited_since = self._limited_since if self.limit else time.monotonic()
        self.limit = AgentError("usage_limit", f"it was kept waiting ({shorten(message, 200)})", resets_at)

    def read(self, line: bytes) -> None:
        try:
            self.event(json.loads(decode(line)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return  # a stray line, or an event of another shape; a run that lacks its final event fails

    def read_error(self, line: bytes) -> None:
        """Most programs have only prose on standard error."""

    def event(self, event: Event) -> None:
        raise NotImplementedError

    def answer(self, ended: Ended) -> str:
        if self.failure:
            raise self.failure
        if ended.status or self.text is None:
            said = shorten(" ".join(ended.errors.strip().splitlines()[-3:])[-400:], 400)
            what = f"it ended with status {ended.status}" if ended.status else "it ended without an answer"
            raise AgentError("crashed", f"{what}: {said}" if said else what)
        return self.text


class Provider(ABC):
    """All that Outrider knows of one way to reach a model. Only `launch` and `transcript` have no default."""

    title = ""  # the product's name
    program = ""
    login = ""  # the remedy for an `auth` failure
    install = ""  # and for `missing`
    tiers = Tiers()
    context_tokens = 128_000
    is_preferred_synthesizer = False  # it then explores only if it is named, or alone

    repository_files = ""  # a pattern for those that instruct or configure it, which no change may touch
    home_variable = ""  # moves its folder out of the user's home
    session_variables: ClassVar[tuple[str, ...]] = ()  # of a session that starts Outrider; no agent inherits them
    audience_file = ""  # in the user's home: a profile of who reads the reports

    reports_cost = False  # of a call, though perhaps only at its end
    has_tools = True
    has_sandbox = False  # of its own, kept by the system
    keeps_tools = False  # even in a call with no access
    accesses: ClassVar[tuple[Access, ...]] = ("none", "read", "write")
    run_tool: ClassVar[Literal["", "mcp", "variable"]] = ""  # how `launch` offers a task's `run_tool`, if it does

    version_probe: ClassVar[tuple[str, ...]] = ("--version",)  # with none, `doctor` shows `describe()`
    sandbox_probe: ClassVar[tuple[str, ...]] = ()  # arguments that try its sandbox, with no model

    def __init__(self, name: str, settings: AgentSettings) -> None:
        self.name, self.settings = name, settings
        self.context_tokens = settings.context_tokens or self.context_tokens

    @property
    def prompt_bytes(self) -> int:
        """The room for a prompt."""
        return int(self.context_tokens * _PROMPT_SHARE) * BYTES_IN_A_TOKEN

    def model(self, tier: Tier) -> str:
        return self.settings.tiers.model(tier) or self.settings.model or self.tiers.model(tier)

    @property
    def has_prices(self) -> bool:
        return self.settings.prices.input is not None

    def priced(self, tokens: Tokens, tier: Tier) -> Tokens:
        """With a cost by the user's prices, unless it has reported one."""
        has_own = tier == "B" and self.settings.tier_b_prices.input is not None
        prices = self.settings.tier_b_prices if has_own else self.settings.prices
        if tokens.cost_usd is not None or prices.input is None or prices.output is None:
            return tokens
        cached = prices.input if prices.cached is None else prices.cached
        millionths = tokens.input * prices.input + tokens.cached * cached + tokens.output * prices.output
        return replace(tokens, cost_usd=round(millionths / 1e6, 6))

    def executable(self) -> str | None:
        found = shutil.which(os.path.expanduser(self.program))
        return found and os.path.abspath(found)

    def describe(self) -> str:
        """Starts nothing. Raises an `AgentError` if its login is known to be missing."""
        return f"the command {self.executable()}"

    def home(self) -> Home:
        return Home()

    @abstractmethod
    def launch(self, task: Task, scratch: Path) -> Launch:
        """`scratch` is an empty folder outside the repository, which the program may write to."""

    def without_own_sandbox(self, launch: Launch) -> Launch:
        return launch

    @abstractmethod
    def transcript(self) -> Transcript: ...


def effort(tier: Tier) -> str:
    return {"A": "high", "B": "medium"}.get(tier, "")


def naming_folder(task: Task) -> str:
    """The prompt for a program that must start outside the repository."""
    return task.prompt if task.access == "none" else f"The repository is the folder {task.folder}\n\n{task.prompt}"


def folder_from(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def http_failure(status: object, message: object, resets_at: str | None = None) -> AgentError:
    kind = _BY_STATUS.get(status, "crashed")
    return AgentError(kind, shorten(str(message)[:2000], 300), resets_at if kind == "usage_limit" else None)


def reset_time(retry_after: object) -> str | None:
    now = datetime.now(UTC)
    delay = retry_delay(str(retry_after), now)
    return None if delay is None else timestamp(now + delay)
