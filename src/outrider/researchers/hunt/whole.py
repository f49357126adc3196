"""One hunt outside a loop: the checks that need no agent, then the hunters, and which findings it then shows."""

from contextlib import suppress

from msgspec.structs import replace

from outrider.agents.panel import Panel
from outrider.discover.filters.rank import ranked
from outrider.discover.ground import Ground
from outrider.discover.records import Dropped, Proposal, Research
from outrider.discover.store.records import Finding
from outrider.researchers.hunt.book import Book
from outrider.researchers.hunt.party import Party
from outrider.researchers.hunt.probing import Prober
from outrider.researchers.hunt.records import SOURCE, Hunted, Quest
from outrider.researchers.hunt.scope import Scope
from outrider.tracker.base import Tracker
from outrider.workbench.running import Halted

_NO_WRITER = "no agent that can edit files is in use; `outrider doctor` shows how to add one"
_OUTSIDE = "it is kept, but is not about the change"


def hunt_once(ground: Ground, panel: Panel, scope: Scope, tracker: Tracker, quest: Quest, why_no_tests: str) -> Hunted:
    book = Book(scope.files, tracker, scope.excluded)
    prober, party = Prober(ground, scope, book, quest), Party(ground, panel, scope, book, quest)
    has_a_writer = any("write" in agent.accesses for agent in panel.agents)
    hunters = Research("failed", reason=why_no_tests or "it was stopped")
    with suppress(Halted):
        prober.run_all()
        if not why_no_tests:
            party.look_at_earlier_findings()
            hunters = party.hunt() if has_a_writer else hunters
    of_hunters = {proposal.fingerprint for proposal in party.new}  # a cause may lie outside the files that were named
    new = of_hunters | {proposal.fingerprint for proposal in prober.new}

    def is_wanted(proposal: Proposal) -> bool:
        is_in_scope = proposal.fingerprint in of_hunters or scope.has_file(proposal.locations[0].path)
        return is_in_scope and _has_failed_here(proposal, ground)

    def is_about_the_change(proposal: Proposal) -> bool:
        if proposal.agent:
            return scope.is_in_the_change(proposal)
        return (proposal.rule, *proposal.subjects) not in prober.older_than_the_change

    wanted = ranked(filter(is_wanted, map(_as_shown, book.standing())))
    shown = list(filter(is_about_the_change, wanted))
    outside = [found for found in wanted if found.fingerprint in new and found not in shown]
    return Hunted(
        findings=tuple(found for found in shown if found.verdict == "survived"),
        new=tuple(sorted(new)),
        waiting=tuple(found for found in shown if found.verdict != "survived"),
        dropped=(*party.dropped, *(Dropped("since", _OUTSIDE, old.title, SOURCE, old.fingerprint) for old in outside)),
        hunters=hunters if has_a_writer else Research("skipped", reason=_NO_WRITER),
        checks=prober.reports,
        areas=party.areas,
        definitions=party.definitions,
        definitions_left=party.definitions_left,
    )


def _as_shown(finding: Finding) -> Proposal:
    """A skeptic is needed neither for one that has become an issue, nor for one that no model had a part in."""
    proposal = finding.proposal
    if finding.issue or (not proposal.agent and proposal.verdict != "survived"):
        return replace(proposal, verdict="survived", reason=finding.detail)
    return proposal


def _has_failed_here(proposal: Proposal, ground: Ground) -> bool:
    """One that could not be run again on these files is kept, but is not said to fail."""
    objects, commit = ground.bench.objects, proposal.reproduction.commit if proposal.reproduction else ""
    return objects.has_tree(commit) and objects.tree_of(commit) == objects.tree_of(ground.head)
