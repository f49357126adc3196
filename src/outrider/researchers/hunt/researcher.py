"""The hunt as a researcher of the loop."""

from outrider.base.errors import OutriderError
from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.researchers.hunt.records import SOURCE, Quest
from outrider.tracker.choice import tracker_for


def _research(inquiry: Inquiry) -> list[Proposal]:
    # Every cycle imports this module, and only a loop's needs the workbench.
    from outrider.researchers.hunt.book import Book
    from outrider.researchers.hunt.party import Party
    from outrider.researchers.hunt.scope import Scope

    ground, panel = inquiry.ground, inquiry.agents()
    assert ground
    if not ground.commands.test:
        raise Skipped("no test command is known")
    areas, internet = ground.bench.settings.hunt.areas_per_round, inquiry.settings.internet
    quest = Quest(inquiry.prompt, since=inquiry.since, areas=areas, internet=internet)
    scope = Scope(inquiry.root, quest, inquiry.settings.exclude)
    book = Book(scope.files, tracker_for(ground.bench.repository, inquiry.tracker, internet=internet), scope.excluded)
    party = Party(ground, panel, scope, book, quest)
    party.look_at_earlier_findings()
    ready = [found for found in book.open() if found.agent and found.verdict == "survived"]
    if sum(map(scope.is_in_the_change, ready)) >= inquiry.most:
        inquiry.notes.append("Earlier findings fill this round.")
        return party.new
    report = party.hunt()
    inquiry.notes += report.notes
    if report.status == "failed" and not party.areas:
        raise OutriderError(report.reason)
    return party.new


RESEARCHER = Researcher(
    SOURCE,
    _research,
    asks_agents=True,
    runs_code=True,
    why_turned_off=lambda reach, settings: "" if settings.hunt.areas_per_round else "hunt.areas_per_round is 0",
    prior=0.9,
    # Of the checks that need no agent. No test can show these.
    kinds_by_rule={
        "clean-install": "config",
        "newest-dependencies": "config",  # its mend is a bound in the manifest, not the version that it names
        "doc-examples": "docs",
        "test-order": "config",  # its mend kills no mutant
    },
)
