"""The prompts of one exploration, each cut to fit its agent's context."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from outrider.agents.asking import RETRY_BYTES
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.base.secrets import masked
from outrider.base.text import first_bytes, printable, shorten
from outrider.explore.notes import Checked, Notes
from outrider.explore.plan import Assignment
from outrider.explore.survey import Survey
from outrider.find.records import Entry
from outrider.find.render import place

_ALL = 1000


class Briefing:
    def __init__(
        self, prompts: Prompts, survey: Survey, earlier: str, audience: Mapping[str, str], char_limit: int
    ) -> None:
        self._prompts, self._survey, self._char_limit = prompts, survey, char_limit
        self._common = {
            "level": survey.found.level,
            "focus_glob": survey.glob,
            "viewpoint": survey.viewpoint,
            "focus": survey.glob or survey.viewpoint,
            "earlier": earlier,
            "audience": dict(audience),
            "finding_char_limit": char_limit,
        }

    def for_explorer(self, assignment: Assignment) -> str:
        agent, entries = assignment.member.agent, assignment.entries
        has_tools = not agent or agent.has_tools
        code = [] if has_tools else [list(_code_lines(entry)) for entry in entries]

        def values(share: float) -> dict[str, Any]:
            # Every file's first lines come before any file's later ones, the core's four times as fast.
            depth = max(map(len, code), default=0) * 4 * share
            weights = [1 if entry.priority == "must" else 0.25 for entry in entries]
            shown = [own[: int(depth * weight)] for own, weight in zip(code, weights, strict=False)]
            return {
                "key": assignment.member.key,
                "role": assignment.angle.role,
                "brief": assignment.angle.brief,
                "has_tools": has_tools,
                "overview": self._survey.found.overview if share > 0.1 else "",
                "reading_list": [printable(f"{place(entry)} - {entry.reason}") for entry in _most(entries, 10 * share)],
                "exclusions": list(map(printable, _most(assignment.exclusions, 10 * share))),
                "code": "\n".join(line for own in shown if len(own) > 1 for line in own),
            }

        return self._fitted("explore", agent, values)

    def for_synthesis(self, agent: Provider | None, notes: Mapping[str, Notes], is_brief: bool) -> str:
        # An explorer that ran far past its limit does not crowd out the others.
        shares = {key: 2 * self._char_limit / len("".join(_note_lines(note, 1))) for key, note in notes.items()}

        def values(share: float) -> dict[str, Any]:
            texts = {key: "\n".join(_note_lines(note, min(share, shares[key]))) for key, note in notes.items()}
            return {"notes": texts, "has_tools": not agent or agent.has_tools, "is_brief": is_brief}

        return self._fitted("synthesis", agent, values)

    def _fitted(self, name: str, agent: Provider | None, values: Callable[[float], dict[str, Any]]) -> str:
        """`values` gives the template's own values, with that share of what can be cut."""
        room = agent.prompt_bytes - RETRY_BYTES if agent else 10**7
        goal = masked(self._survey.found.query.strip())
        if len(goal.encode()) > room // 3:
            goal = first_bytes(goal, room // 3) + "\n[cut to fit]"

        def render(share: int) -> str:
            return masked(self._prompts.render(name, **self._common, goal=goal, **values(share / _ALL)))

        def is_too_long(prompt: str) -> bool:
            return len(prompt.encode(errors="replace")) > room

        if not is_too_long(whole := render(_ALL)):
            return whole
        return render(bisect_left(range(1, _ALL), True, key=lambda share: is_too_long(render(share))))


def _most(items: Any, share: float) -> Any:
    return items[: max(1, round(len(items) * share))]


def _code_lines(entry: Entry) -> Iterator[str]:
    yield f"==> {printable(entry.path)}"
    for excerpt in entry.code:
        yield from (f"{at}: {text}" for at, text in enumerate(excerpt.text.split("\n"), excerpt.start))


def _note_lines(notes: Notes, share: float) -> Iterator[str]:
    """Unverified claims are left out, so that the synthesis can't pass them on."""
    answer, width = notes.answer, 200 if share < 1 else 2000
    yield f"Scope: {shorten(answer.scope, width)}"
    for checked in _most([check for check in notes.findings if not check.problem], share):
        yield _finding_line(checked, width)
    lists = {"Relation": answer.relations, "Unexplored": answer.unexplored, "Follow-up": answer.follow_ups}
    for title, items in lists.items():
        yield from (f"{title}: {shorten(item, width)}" for item in items[: round(len(items) * share)])
    yield f"Summary: {shorten(answer.summary, width)}"


def _finding_line(checked: Checked, width: int) -> str:
    finding = checked.finding
    line = f"{finding.kind.capitalize()}: {shorten(finding.claim, width)}"
    if not finding.path:
        return line
    quote = " ".join(finding.quote.split())
    quote = quote if len(quote) <= 200 else quote[:200].rpartition(" ")[0] or quote[:200]
    return f"{line}\n  at {printable(finding.path)}:{finding.start}-{finding.end}\n  quote: {quote}"
