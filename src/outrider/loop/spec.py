"""A round's spec, written with no model, and its boxes."""

import re
from collections.abc import Sequence

from outrider.base.secrets import masked
from outrider.discover.drafting import body
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Proposal
from outrider.explore.markdown import code, prose
from outrider.loop.records import Round, Sandbox


def spec_path(sandbox: Sandbox, current: Round) -> str:
    return f"docs/specs/{current.started_at[:10]}-explore-{sandbox.slug}-round-{current.number}-design.md"


def mark_of(fingerprint: str) -> str:
    return f"<!-- outrider {fingerprint[:ID_LENGTH]} -->"


def render_spec(sandbox: Sandbox, number: int, goal: str, proposals: Sequence[Proposal]) -> str:
    lines = [f"# Round {number} of {code(sandbox.slug)}", ""]
    if goal:
        lines += [f"Goal: {prose(goal)}", ""]
    lines += ["Each item survived a skeptic. Outrider ticks its box in the commit that proves it.", ""]
    for at, proposal in enumerate(proposals, 1):
        if proposal.foreign:  # agents with tools read this file
            lines += [
                f"## {at}. From a stranger's words",
                "",
                "It has an issue of its own, and is not to be split.",
                "",
            ]
            lines += [f"- [ ] That issue is approved and done. {mark_of(proposal.fingerprint)}", ""]
            continue
        lines += [f"## {at}. {prose(proposal.title, 300)}", "", _demoted(body(proposal)), "### Acceptance criteria", ""]
        criterion = prose(proposal.next_step or proposal.title, 600)
        lines += [f"- [ ] {criterion} {mark_of(proposal.fingerprint)}", ""]
    return masked("\n".join(lines))


def ticked(text: str, mark: str, part: str = "") -> str:
    """With a `part`, the box stays open and that part is listed below it as done."""
    box = re.compile(rf"^- \[ \] (.* {re.escape(mark)})$", re.MULTILINE)
    return box.sub(lambda found: f"{found[0]}\n  - [x] {prose(part, 300)}" if part else f"- [x] {found[1]}", text, 1)


def unticked(text: str, mark: str, issue: int) -> str:
    text = re.sub(rf"^  - \[x\] Issue {issue}: .*\n", "", text, flags=re.MULTILINE)
    return re.sub(rf"^- \[x\] (.* {re.escape(mark)})$", r"- [ ] \1", text, count=1, flags=re.MULTILINE)


def _demoted(markdown: str) -> str:
    """Its headings one rank lower. Code in a fence stays as it is."""
    fence_or_heading = re.compile(r"^(`{3,})\n.*?^\1$|^## ", re.MULTILINE | re.DOTALL)
    return fence_or_heading.sub(lambda found: found[0] if found[1] else "### ", markdown)
