"""The constitution's judgment: an agent keeps, revises or drops each proposal."""

from collections.abc import Callable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.agents.records import AgentError
from outrider.base.text import shorten
from outrider.discover.filters import Drop
from outrider.discover.filters.dedup import norm_title
from outrider.discover.records import Complexity, Proposal
from outrider.index.disk_files import Files

_AT_ONCE = 12
_ABOUT_THE_PROJECT = ("agents.md", "readme.md", "readme.rst", "readme")
_LINES_ABOUT = 60


class Judgment(Struct):
    number: int
    verdict: Literal["keep", "revise", "drop"]
    reason: str = ""
    title: str = ""
    evidence: str = ""
    next_step: str = ""
    estimated_complexity: Complexity | None = None


class Judgments(Struct):
    judgments: tuple[Judgment, ...]


class Judge:
    def __init__(self, panel: Panel, files: Files, constitution: str, open_titles: Sequence[str]) -> None:
        self._panel, self._files, self._constitution = panel, files, constitution
        about = [path for path in files.paths if path.lower() in _ABOUT_THE_PROJECT]
        parts = ["\n".join(["Open issues:", *open_titles[-50:]])] if open_titles else []
        parts += ["\n".join([f"{path}:", *files.lines(path)[:_LINES_ABOUT]]) for path in about]
        self._context = files.cleaner.text("\n\n".join(parts))
        self.approved: list[Proposal] = []  # those that it kept or revised

    def judge(
        self,
        proposals: Sequence[Proposal],
        most: int,
        is_judged: Callable[[Proposal], bool],
        recheck: Callable[[Proposal, bool], list[Proposal]],
        drop: Drop,
    ) -> tuple[list[Proposal], list[Proposal]]:
        """Those kept, and those left once `most` were. `recheck` gets a revision and whether its claim is new."""
        kept: list[Proposal] = []
        pending = list(proposals)
        while pending and len(kept) < most:
            if is_judged(pending[0]):
                kept.append(pending.pop(0))
                continue
            batch = [proposal for proposal in pending[:_AT_ONCE] if not is_judged(proposal)]
            try:
                judgments = self._ask(batch)
            except AgentError as error:
                self._panel.warn(f"The constitution's judgment was left out ({error}).")
                return kept + pending, []
            kept += filter(is_judged, pending[:_AT_ONCE])
            pending = pending[_AT_ONCE:]
            approved = []
            for number, proposal in enumerate(batch, 1):
                judgment = judgments.get(number, Judgment(number, "keep"))
                if judgment.verdict == "drop":
                    drop(proposal, shorten(judgment.reason, 500) or "no reason was given")
                elif judgment.verdict == "revise" and not proposal.adopts and not proposal.reproduction:
                    new = _revised(proposal, judgment)
                    approved += recheck(new, (new.norm_title, new.evidence) != (proposal.norm_title, proposal.evidence))
                else:
                    approved.append(proposal)
            self.approved += approved
            kept += approved
        return kept, pending

    def _ask(self, batch: Sequence[Proposal]) -> dict[int, Judgment]:
        listed = "\n\n".join(
            f"{number}. {proposal.title}\nSeverity: {proposal.severity}. Complexity: {proposal.estimated_complexity}.\n"
            f"Evidence: {shorten(proposal.evidence, 500)}\nNext step: {shorten(proposal.next_step, 200)}"
            for number, proposal in enumerate(batch, 1)
        )
        values = {"constitution": self._constitution, "proposals": listed}
        answer, _ = self._panel.ask(Question("judge", "A", "none", values, self._context), Judgments)
        cleaned = msgspec.convert(
            self._files.cleaner.value(msgspec.json.decode(msgspec.json.encode(answer))), Judgments
        )
        return {judgment.number: judgment for judgment in cleaned.judgments}


def _revised(proposal: Proposal, judgment: Judgment) -> Proposal:
    """It keeps its fingerprint, by which the unrevised finding will be known next time."""
    title = shorten(judgment.title, 200) or proposal.title
    new = replace(
        proposal,
        title=title,
        norm_title=norm_title(title),
        next_step=shorten(judgment.next_step, 1000) or proposal.next_step,
        estimated_complexity=judgment.estimated_complexity or proposal.estimated_complexity,
    )
    evidence = judgment.evidence.strip()[:4000]
    if proposal.instances or evidence in ("", proposal.evidence):
        return new
    extra = {key: value for key, value in proposal.extra.items() if key != "quote"}
    return replace(new, evidence=evidence, locations=(), extra=extra, agent=proposal.agent or "judge")
