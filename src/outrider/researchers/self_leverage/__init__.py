"""`self-leverage`: low-stakes steps that people take by hand and a script could take."""

from collections.abc import Iterator

from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.researchers.self_leverage.automation import Automation
from outrider.researchers.self_leverage.runbooks import manual_steps
from outrider.researchers.self_leverage.scripts import script_findings


def research(inquiry: Inquiry) -> list[Proposal]:
    def look(code: Code) -> Iterator[Proposal]:
        automation = Automation(code.index)
        yield from manual_steps(code.index, automation)
        yield from script_findings(code, automation)

    return inquiry.reading(look)


RESEARCHER = Researcher("self-leverage", research, prior=0.6, cap=50, needs_gap_check=True, needs_consumer=True)
