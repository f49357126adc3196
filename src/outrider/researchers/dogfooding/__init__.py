"""`dogfooding`: what the loop's own runs show to be wrong."""

from collections.abc import Iterable

from outrider.base.repository import Repository
from outrider.discover.inquiry import Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.researchers.dogfooding.runs import failing, flaky, recent_runs, troubles


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    runs, works = recent_runs(Repository.at(inquiry.root))
    if not runs:
        return []
    inquiry.notes += troubles(runs, works)
    return inquiry.reading(lambda code: [*flaky(code, works), *failing(code, inquiry, works)])


RESEARCHER = Researcher(
    "dogfooding",
    research,
    prior=0.9,
    reads_checks=True,
    needs_consumer=True,
    kinds_by_rule={"failing-test": "defect", "failing-check": "defect"},
)
