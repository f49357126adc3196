"""The agents of one cycle or task: who is asked, and who stands in for one that is out of reach."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.asking import RETRY_BYTES, Call, explained
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.agents.records import OF_THIS_PROMPT, OUT_OF_REACH, Access, AgentError, RunCommand, Task
from outrider.agents.saved import SavedAnswers
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config.settings import Tier
from outrider.base.text import first_bytes

T = TypeVar("T", bound=Struct)
Heard = TypeVar("Heard")


MOST_QUOTED = 120_000  # bytes, however large the context


class Question(NamedTuple):
    role: str
    tier: Tier
    access: Access
    values: Mapping[str, Any]
    material: str = ""  # the one value that is cut to fit the agent's context
    author: str = ""  # the agent to ask last, since it made the claim
    seconds: float = 900
    is_whole: bool = False  # the material may not be cut, so only an agent with room for it is asked
    is_foreign: bool = False  # the material is a stranger's, so only an agent that can go without tools is asked
    run_command: RunCommand | None = None  # the agent can have it run commands, unless it has no access
    template: str = ""  # if it has another name than the role
    folder: Path | None = None  # where the agent works, if not at the panel's root


class Panel:
    def __init__(
        self,
        agents: Iterable[Provider],
        root: Path,
        workspace: Workspace,
        spending: Spending,
        prompts: Prompts,
        warn: Callable[[str], None],
        saved: SavedAnswers | None = None,
        account: str = "",
    ) -> None:
        self.agents, self.workspace, self.spending, self.warn = list(agents), workspace, spending, warn
        self._root, self._prompts, self._saved, self._account = root, prompts, saved, account
        self.out: dict[str, AgentError] = {}  # those that are out of reach
        self.answered: set[str] = set()
        self.is_over_budget = False
        self._calls: list[Call] = []
        self._lock = threading.Lock()
        self.halted = threading.Event()

    def ask(self, question: Question, kind: type[T]) -> tuple[T, str]:
        """The answer and who gave it. An error's message names the agent and the remedy."""
        asked = self._prompt(question, question.material, True, "")
        answers = self._saved if question.access != "write" else None  # a saved one would lack its files
        if answers and (saved := answers.get(asked)):
            return msgspec.json.decode(saved[0], type=kind), saved[1]
        answer, agent = self._first_in_reach(question, lambda call: call.record(kind))
        if answers:
            answers.put(asked, msgspec.json.encode(answer), agent)
        return answer, agent

    def instruct(self, question: Question) -> tuple[str, str]:
        """What the agent said, and who it was."""
        return self._first_in_reach(question, lambda call: call.text())

    def _first_in_reach(self, question: Question, hear: Callable[[Call], Heard]) -> tuple[Heard, str]:
        lack = AgentError("missing", "no agent is in use")
        for agent in sorted(self.agents, key=lambda provider: provider.name == question.author):
            if agent.name in self.out or (question.access == "write" and "write" not in agent.accesses):
                continue
            if question.is_foreign and agent.keeps_tools:
                continue
            if not (call := self._call(agent, question)):
                lack = AgentError("crashed", f"{agent.name}: the prompt is too long for its context")
                continue
            try:
                answer = hear(call)
                self.answered.add(agent.name)
                return answer, agent.name
            except AgentError as error:
                named = AgentError(error.kind, f"{agent.name}: {explained(agent, error)}")
                named.resets_at, named.agent = error.resets_at, agent.name
                self.is_over_budget |= error.kind == "budget"
                if error.kind in OUT_OF_REACH:
                    self.out[agent.name] = named
                elif error.kind in OF_THIS_PROMPT:
                    lack = named
                else:
                    raise named from None
                self.warn(f"{named}.")
            finally:
                for notice in call.notices:
                    self.warn(f"{agent.name} {notice}.")
        raise next(iter(self.out.values()), lack)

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

    def _prompt(self, question: Question, material: str, has_tools: bool, run_tool: str) -> str:
        values = {**question.values, "material": material, "has_tools": has_tools, "run_tool": run_tool}
        return self._prompts.render(question.template or question.role, **values)

    def _call(self, agent: Provider, question: Question) -> Call | None:
        has_tools = agent.has_tools and question.access != "none"
        run_tool = agent.run_tool if has_tools and question.run_command else ""
        frame = self._prompt(question, " ", has_tools, run_tool).encode(errors="replace")
        room = min(agent.prompt_bytes - len(frame) - 2 * RETRY_BYTES, MOST_QUOTED)
        material = first_bytes(question.material, max(0, room))
        if len(frame) > agent.prompt_bytes or (question.is_whole and material != question.material):
            return None
        prompt = self._prompt(question, material, has_tools, run_tool)
        folder = question.folder or self._root
        task = Task(
            question.role, prompt, folder, question.access, question.tier, question.seconds, account=self._account
        )
        if run_tool:
            task = replace(task, run_command=question.run_command)
        call = Call(agent, task, self.workspace, self.spending)
        with self._lock:
            if self.halted.is_set() or self.workspace.should_stop():
                raise AgentError("timeout", "the cycle was interrupted")
            self._calls.append(call)
        return call
