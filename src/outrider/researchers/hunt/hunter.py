"""A hunter's turn on the workbench."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from outrider.agents.panel import Panel, Question
from outrider.discover.ground import Ground
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.index.store import read_own_index
from outrider.proof.choosing import tests_near
from outrider.researchers.hunt.aids import Aids
from outrider.researchers.hunt.areas import Area
from outrider.researchers.hunt.haul import Catch, Haul
from outrider.researchers.hunt.leads.records import Lead
from outrider.researchers.hunt.records import Claims
from outrider.researchers.hunt.scope import Scope
from outrider.workbench.agents_tool import AgentsTool
from outrider.workbench.suite import Suite

_LEADS_EXPLAINED, _TESTS_NAMED, _MOST_KNOWN, _MOST_CLAIMS = 8, 4, 40, 30


class Hunter(NamedTuple):
    ground: Ground
    panel: Panel
    scope: Scope
    aids: Aids
    goal: str

    def hunt(self, area: Area, known: Sequence[Proposal], suite: Suite) -> list[Catch]:
        """Raises AgentError."""
        head, files = self.ground.head, self.scope.files
        values, material = self._values(area, known), "\n".join(_code_of(area, files))
        worktree, tool = suite.lend(head), AgentsTool(suite, head)

        def run_command(command: str, should_stop: Callable[[], bool]) -> tuple[int, str]:
            return tool(f"{self.aids.preamble}\n{command}", should_stop)

        seconds = self.ground.bench.settings.loop.agent_timeout_sec
        values["minutes"] = max(1, seconds // 60)
        question = Question("hunt", "A", "write", values, material, seconds=seconds)
        answer, agent = self.panel.ask(question._replace(run_command=run_command, folder=worktree.folder), Claims)
        if len(answer.findings) > _MOST_CLAIMS:
            self.panel.warn(
                f"{agent} made {len(answer.findings)} claims, and only the first {_MOST_CLAIMS} are checked."
            )
        return Haul(self.ground, worktree, answer.findings[:_MOST_CLAIMS]).catches(agent)

    def _values(self, area: Area, known: Sequence[Proposal]) -> dict[str, Any]:
        paths = {lead.path for lead in area.leads}
        names = {path: [lead.name.rpartition(".")[2] for lead in area.leads if lead.path == path] for path in paths}
        near = read_own_index(self.scope.files.root, lambda index: list(dict.fromkeys(tests_near(index, names))))
        here = [finding for finding in known if finding.locations[0].path in paths]
        return {
            "goal": self.goal,
            "lens": area.lens,
            "leads": [_explained(lead) for lead in area.leads[:_LEADS_EXPLAINED]],
            "known": [f"{found.locations[0].definition}: {found.title}" for found in here[:_MOST_KNOWN]],
            "since": self.scope.change.commit if self.scope.change else "",
            "command": self.ground.commands.test,
            "tests": near[:_TESTS_NAMED],
            "advice": self.aids.advice,
        }


def _explained(lead: Lead) -> str:
    related = ", ".join(f"{place.path}:{place.start}" for place in lead.related)
    return f"{lead.path}:{lead.start} {lead.name}: {lead.reason}" + (f" See {related}." if related else "")


def _code_of(area: Area, files: Files) -> Iterator[str]:
    for lead in sorted(area.leads, key=lambda lead: (lead.path != area.leads[0].path, lead.path, lead.start)):
        yield f"==> {lead.path} {lead.name}"
        lines = files.excerpt(lead.path, lead.start, lead.end)
        yield from (f"{number}: {line}" for number, line in enumerate(lines, lead.start))
