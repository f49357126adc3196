"""The agents of one cycle: who is asked, and who stands in for one that is out of reach."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from outrider.agents.asking import RETRY_BYTES, Call, explained
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.agents.records import Access, AgentError, Task
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config.settings import Tier
from outrider.base.text import first_bytes

T = TypeVar("T", bound=Struct)

OUT_OF_REACH = ("missing", "auth", "usage_limit", "model_unavailable")

_MOST_QUOTED = 120_000  # bytes, however large the context


class Question(NamedTuple):
    role: str  # and the name of its template
    tier: Tier
    access: Access
    values: Mapping[str, Any]
    material: str = ""  # the one value that is cut to fit the agent's context
    author: str = ""  # the agent to ask last, since it made the claim


class Panel:
    def __init__(
        self,
        agents: Iterable[Provider],
        root: Path,
        workspace: Workspace,
        spending: Spending,
        prompts: Prompts,
        warn: Callable[[str], None],
    ) -> None:
        self.agents, self.workspace, self.spending, self.warn = list(agents), workspace, spending, warn
        self._root, self._prompts = root, prompts
        self._out: dict[str, AgentError] = {}
        self._calls: list[Call] = []
        self._lock = threading.Lock()
        self.halted = threading.Event()

    def ask(self, question: Question, kind: type[T]) -> tuple[T, str]:
        """The answer and who gave it. An error's message names the agent and the remedy."""
        for agent in sorted(self.agents, key=lambda each: each.name == question.author):
            if agent.name in self._out:
                continue
            call = self._call(agent, question)
            try:
                return call.record(kind), agent.name
            except AgentError as error:
                named = AgentError(error.kind, f"{agent.name}: {explained(agent, error)}")
                if error.kind not in OUT_OF_REACH:
                    raise named from None
                self._out[agent.name] = named
                self.warn(f"{named}.")
            finally:
                for notice in call.notices:
                    self.warn(f"{agent.name} {notice}.")
        raise next(iter(self._out.values()), AgentError("missing", "no agent is in use"))

    @contextmanager
    def pool(self, size: int) -> Iterator[ThreadPoolExecutor]:
        """Threads whose agents and programs are ended if the block is left early."""
        with ThreadPoolExecutor(max(1, size)) as pool:
            try:
                yield pool
            except BaseException:
                with self._lock:
                    self.halted.set()
                    for call in self._calls:
                        call.stop("the cycle was interrupted")
                raise

    def _call(self, agent: Provider, question: Question) -> Call:
        def prompt(material: str) -> str:
            return self._prompts.render(question.role, **question.values, material=material, has_tools=agent.has_tools)

        room = min(agent.prompt_bytes - len(prompt(" ").encode(errors="replace")) - 2 * RETRY_BYTES, _MOST_QUOTED)
        text = prompt(first_bytes(question.material, max(0, room)))
        call = Call(
            agent, Task(question.role, text, self._root, question.access, question.tier), self.workspace, self.spending
        )
        with self._lock:
            if self.halted.is_set():
                raise AgentError("timeout", "the cycle was interrupted")
            self._calls.append(call)
        return call
