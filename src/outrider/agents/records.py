"""What is asked of an agent, and what comes back."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from outrider.base.config.settings import Tier
from outrider.base.errors import OutriderError

Access = Literal["none", "read", "write"]
Failure = Literal[
    "missing", "auth", "usage_limit", "model_unavailable", "timeout", "bad_answer", "crashed", "budget",
    "refused", "answer_cut", "prompt_cut", "unpriced",
]  # fmt: skip
OUT_OF_REACH = ("missing", "auth", "usage_limit", "model_unavailable", "unpriced")  # another agent may stand in
OF_THIS_PROMPT = ("refused", "answer_cut", "prompt_cut")  # so may it here, but this one is asked the next question

BYTES_IN_A_TOKEN = 3  # on the safe side, also for code and for languages other than English

# It takes a shell command line and a function that says when to stop, and gives the exit status and the output.
RunCommand = Callable[[str, Callable[[], bool]], tuple[int, str]]
RUN_SERVER, RUN_TOOL = "workbench", "run"  # their names over MCP


class RunTool(NamedTuple):
    """The two ways in which an agent can reach a task's `run_command`."""

    program: Path  # runs the words that it is given
    server: list[str]  # the command of an MCP server


class Task(Struct, frozen=True):
    role: str
    prompt: str
    folder: Path
    access: Access = "read"
    tier: Tier = "default"
    seconds: float = 900  # for all of its attempts together
    schema: dict[str, Any] | None = None  # of the answer, if JSON is wanted
    run_command: RunCommand | None = None  # what the agent may have run during the call
    run_tool: RunTool | None = None  # made from that for each launch
    account: str = ""  # the piece of work that it is charged to, if any
    money_left: float | None = None  # in dollars, for an agent that can stop itself there

    @property
    def run_seconds(self) -> int:
        """How long a CLI is to wait for the run tool: never so short that it gives up before the call's deadline."""
        return math.ceil(self.seconds)


class Tokens(Struct, frozen=True):
    input: int = 0  # without what was read from the cache
    cached: int = 0
    output: int = 0
    cost_usd: float | None = None  # as the agent reports it, or by its prices
    estimated: bool = False

    @property
    def counted(self) -> int:
        """What a budget counts."""
        return self.input + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        costs = [tokens.cost_usd for tokens in (self, other) if tokens.cost_usd is not None]
        counts = (self.input + other.input, self.cached + other.cached, self.output + other.output)
        return Tokens(*counts, round(sum(costs), 6) if costs else None, self.estimated or other.estimated)


class AgentError(OutriderError):
    def __init__(self, kind: Failure, detail: str, resets_at: str | None = None) -> None:
        super().__init__(detail + (f" (resets {resets_at})" if resets_at else ""))
        self.kind, self.resets_at = kind, resets_at
        self.exit_code: int | None = None
        self.agent = ""  # where one of several was asked


def estimate(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_IN_A_TOKEN)
