"""`internet`: what competitors' pages say that they can do, and this project can't."""

from collections.abc import Iterable

from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.researcher import Proposed, Researcher


def research(inquiry: Inquiry) -> Iterable[Proposed]:
    if not inquiry.settings.internet:
        raise Skipped("the internet is turned off")
    from outrider.researchers.internet.comparing import compare  # httpx is slow to import

    return compare(inquiry)


RESEARCHER = Researcher("internet", research, prior=0.4, asks_agents=True, kind="feature")
