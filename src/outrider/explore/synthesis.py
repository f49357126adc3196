"""Having one agent join the explorers' notes."""

from collections.abc import Callable, Sequence

from outrider.agents.asking import Call, explained
from outrider.agents.provider import Provider
from outrider.agents.records import OUT_OF_REACH, AgentError
from outrider.base.clock import timestamp
from outrider.explore.citations import Checker
from outrider.explore.dispatch import Wave
from outrider.explore.journal import Failed, Journal
from outrider.explore.notes import JoinedAnswer, Notes

PROMPT_FILE = "prompts/synthesis-prompt.md"


def synthesize(
    journal: Journal, agents: Sequence[Provider], call_for: Callable[[Provider], Call], checker: Checker
) -> Notes:
    """The next agent is asked only if one could not be reached at all."""
    problem = ""
    for agent in agents:
        journal.note(*filter(None, [problem]))
        call, before = call_for(agent), journal.now.claude_synthesis.tokens
        journal.write(PROMPT_FILE, call.task.prompt)
        journal.synthesis(status="in_progress", provider=agent.name, started_at=timestamp())
        try:
            with Wave({agent.name: call}, None, lambda: None).running(JoinedAnswer) as results:
                ((_, result),) = results
        finally:
            journal.synthesis(tokens=before + call.tokens)
        journal.note(*(f"The synthesis {notice}." for notice in call.notices))
        if not isinstance(result, AgentError):
            return checker.notes(result, call.folders)
        problem = f"The synthesis by {agent.name} failed ({result.kind}): {explained(agent, result)}."
        if result.kind not in OUT_OF_REACH:
            break
    raise Failed(problem)
