"""Asking an agent for tests that break a change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outrider.agents.panel import Question
from outrider.agents.records import AgentError
from outrider.base.text import first_bytes, shorten
from outrider.loop.crew import Crew
from outrider.loop.tasks.drafts import Drafts, lend
from outrider.loop.tasks.jobs import Attempt
from outrider.loop.tasks.reading import conventions_at
from outrider.loop.tasks.speaking import answer_in
from outrider.proof.records import Progress
from outrider.proof.showing import shown
from outrider.proof.table import proof_in_use
from outrider.workbench.agents_tool import AgentsTool
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted
from outrider.workbench.suite import Suite


class NoChallenge(Exception):
    """The message is a clause that says why."""


class Left(NamedTuple):
    """By a challenger."""

    tree: str
    agent: str
    note: str


@dataclass(frozen=True)
class Challenger:
    bench: Workbench
    crew: Crew
    drafts: Drafts

    def ask(self, job: Attempt, progress: Progress, suite: Suite, found: Sequence[str]) -> Left:
        """`found` is what the other stages have seen."""
        if not self.bench.settings.loop.challenge:
            raise NoChallenge("`loop.challenge` is off")
        question = self._question(job, progress, found)
        note = lend(suite, job.issue, progress.base, progress.base, progress.draft)
        with self.crew.panel(suite.worktree.folder) as panel:
            try:
                said, agent = panel.instruct(question._replace(run_command=AgentsTool(suite, progress.draft)))
            except AgentError as error:
                if self.bench.halt.is_set():
                    raise Halted from None
                raise NoChallenge(f"the agent failed ({shorten(str(error), 200)})") from None
        return Left(self.drafts.tree_left_in(suite.worktree, note), agent, answer_in(said).note)

    def _question(self, job: Attempt, progress: Progress, found: Sequence[str]) -> Question:
        objects, seconds = self.bench.objects, self.bench.settings.loop.agent_timeout_sec
        values = {
            "number": job.issue,
            "issue": first_bytes(job.text, 20_000),
            "decisions": list(job.decisions),
            "keeps_behaviour": proof_in_use(job.kind, progress).behaviour == "kept",
            "found": list(found),
            "rules": conventions_at(objects, progress.base),
            "command": job.commands.test,
        }
        diff = shown(objects, progress.base, progress.draft).change
        return Question("challenge", "B", "write", values, material=diff, author=progress.author, seconds=seconds)
