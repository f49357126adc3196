"""Asking an agent: one task, with its retries, its budget and its deadline."""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from outrider.agents.access import Enclosure
from outrider.agents.answers import BadAnswer, parse_answer, schema_of
from outrider.agents.copies import Copy
from outrider.agents.provider import Provider, Transcript
from outrider.agents.records import OUT_OF_REACH, AgentError, Task, Tokens, estimate
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base import process
from outrider.base.errors import UsageError
from outrider.base.text import first_bytes, shorten

T = TypeVar("T", bound=msgspec.Struct)

RETRY_BYTES = 400  # a prompt leaves this much room for the complaint about a bad answer
_RETRY = "\n\nYour last answer could not be used. {}\nAnswer again, with only the JSON object."


class Call:
    """One task for one agent. Other threads may watch `tokens` and call `stop`."""

    def __init__(self, agent: Provider, task: Task, workspace: Workspace, spending: Spending | None = None) -> None:
        if task.access not in agent.accesses:
            raise UsageError(f"{agent.name} has no tools, so it can't change files: choose another agent.")
        self.agent, self.task, self._spending = agent, task, spending or Spending()
        self._workspace = workspace
        self._stopped = threading.Event()
        self._stop_reason = ""
        self._deadline = time.monotonic() + task.seconds
        self.tokens = Tokens()  # of all attempts so far
        self.notices: list[str] = []
        self.folders: list[Path] = []  # where the agent saw the repository, which its absolute paths begin with

    def stop(self, reason: str) -> None:
        """The call ends as a `timeout`, with this reason."""
        self._stop_reason = reason
        self._stopped.set()

    def record(self, kind: type[T]) -> T:
        """The answer as a checked record. A bad one gets one retry."""
        self.task = replace(self.task, schema=schema_of(kind))
        complaint = ""
        while True:
            try:
                answer, dropped = parse_answer(self.text(complaint), kind, self.task.prompt)
            except AgentError as error:
                if error.kind != "answer_cut" or complaint:
                    raise
                complaint = _RETRY.format("It was cut off, so be brief.")
                continue
            except BadAnswer as error:
                problem = first_bytes(shorten(str(error), 250), 280)
                if complaint:
                    failure = AgentError("bad_answer", f"its answer was unusable twice. {problem}")
                    raise _with_status(failure, 0) from None
                complaint = _RETRY.format(problem)
                continue
            if dropped:
                example = shorten(dropped[0], 150)
                self.notices.append(f"gave items that were dropped ({len(dropped)}), such as {example}")
            return answer

    def text(self, addition: str = "") -> str:
        """The answer as it is. If tier B's model is not available, tier A's is asked."""
        seconds_left = self._deadline - time.monotonic()
        try:
            return self._attempt(replace(self.task, prompt=self.task.prompt + addition, seconds=seconds_left))
        except AgentError as error:
            if error.kind != "model_unavailable" or self.task.tier != "B":
                raise
        self.notices.append("could not use its tier B model, so tier A was asked")
        self.task = replace(self.task, tier="A")
        return self.text(addition)

    def _attempt(self, task: Task) -> str:
        if len(task.prompt.encode(errors="replace")) > self.agent.prompt_bytes:
            limit = f"60% of its context of {self.agent.context_tokens:,} tokens"
            raise AgentError("budget", f"the prompt is over {limit}: shorten it, or raise context_tokens")
        key, before, transcript = uuid.uuid4().hex, self.tokens, self.agent.transcript()
        self._spending.begin(key, self.agent, task)
        task = replace(task, money_left=self._spending.money_left)
        spent, outcome = Tokens(estimate(task.prompt), estimated=True), "interrupted"

        def on_line(line: bytes) -> None:
            transcript.read(line)
            if transcript.tokens:
                so_far = self.agent.priced(transcript.tokens, task.tier)
                self.tokens = before + so_far
                self._spending.update(key, so_far)

        try:
            text = self._run(task, transcript, on_line)
            spent, outcome = replace(spent, output=estimate(text)), "done"
            return text
        except AgentError as error:
            outcome = error.kind
            spent = Tokens() if outcome in OUT_OF_REACH else spent
            raise
        finally:
            reported = transcript.tokens
            spent = reported if reported and reported.counted + reported.cached else spent
            spent = self.agent.priced(spent, task.tier)
            self.tokens = before + spent
            self._spending.finish(key, spent, outcome)

    def _run(self, task: Task, transcript: Transcript, on_line: Callable[[bytes], None]) -> str:
        def should_stop() -> bool:
            # An answer that is already given is kept, though it broke the budget.
            is_over = self._spending.is_exhausted and transcript.text is None
            return self._stopped.is_set() or self._workspace.should_stop() or transcript.is_hopeless or is_over

        with ExitStack() as stack:
            try:
                enclosure = Enclosure(self.agent, task, self._workspace)
                stack.enter_context(enclosure.serving_commands())
            except OSError as error:
                problem = f"its folder could not be made in {self._workspace.folder}: {error}"
                raise AgentError("crashed", problem) from None
            self.folders.append(enclosure.folder)
            ended = process.run(
                enclosure.program,
                on_line,
                scratch=self._workspace.folder,
                deadline=self._deadline,
                most_bytes=transcript.most_bytes,
                should_stop=should_stop,
                on_error_line=transcript.read_error,
            )
        self._notice_attempts(transcript.refused, enclosure.copy)
        try:
            if ended.cut and not transcript.failure:
                raise self._cut_short(ended.cut, transcript)
            return transcript.answer(ended)
        except AgentError as error:
            if error.kind in ("crashed", "auth") and (
                withheld := enclosure.likely_withheld(f"{error}\n{ended.errors}")
            ):
                error.args = (f"{str(error).rstrip('.')}. {withheld}",)
            raise _with_status(error, None if ended.cut else ended.status) from None

    def _cut_short(self, cut: process.Cut, transcript: Transcript) -> AgentError:
        if cut == "output":
            return AgentError("crashed", f"it printed more than the limit of {transcript.most_bytes >> 20} MB")
        if transcript.limit:
            return transcript.limit
        if cut == "deadline":
            return AgentError("timeout", f"it had not answered by its deadline of {self.task.seconds:g} s")
        if self._workspace.should_stop():
            return AgentError("timeout", "the run was stopped")
        return AgentError("timeout", self._stop_reason) if self._stopped.is_set() else self._spending.refusal()

    def _notice_attempts(self, refused: list[str], copy: Copy | None) -> None:
        if refused:
            self.notices.append(f"tried {shorten(', '.join(dict.fromkeys(map(str, refused))), 150)}, which was refused")
        if copy and (changed := copy.changed()):
            who = "or another reader " if copy.is_shared else ""
            names = shorten(", ".join(changed), 300)
            self.notices.append(f"{who}tried to change files ({names}) in its throw-away copy; yours are untouched")


def remedy(agent: Provider, error: AgentError) -> str:
    return {
        "missing": agent.install,
        "auth": agent.login,
        "usage_limit": "wait for the limit to reset, or use another agent",
        "model_unavailable": f"name a model that you have under [agents.{agent.name}.tiers]",
        "timeout": "ask something narrower, or allow it more time",
        "bad_answer": "try a stronger tier or another agent",
        "crashed": "check it with `outrider doctor --ping`",
        "budget": "allow a larger budget, or ask something narrower",
        "unpriced": f"set input and output under [agents.{agent.name}.prices], in dollars for a million tokens",
        "refused": "use another agent or model for this",
        "answer_cut": f"raise agents.{agent.name}.context_tokens, which bounds an answer, or use a terser model",
        "prompt_cut": f"give the server a context of {agent.context_tokens} tokens (for Ollama, start it with "
        f"OLLAMA_CONTEXT_LENGTH={agent.context_tokens}), or set agents.{agent.name}.context_tokens to what it has",
    }[error.kind]


def explained(agent: Provider, error: AgentError) -> str:
    return f"{str(error).rstrip('.')}; {remedy(agent, error)}"


def _with_status(error: AgentError, status: int | None) -> AgentError:
    error.exit_code = status
    return error
