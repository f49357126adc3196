"""`codebase-signals`: bug-class linter results, repeated conditions, dead code and untested core code."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.index.syntax import FAMILIES
from outrider.researchers.codebase_signals import dead, repeated_conditions, ruff_results, sarif, untested
from outrider.researchers.codebase_signals.dead_candidates import Candidate, candidates
from outrider.researchers.codebase_signals.suppressions import Suppressions


def research(inquiry: Inquiry) -> list[Proposal]:
    own = [*ruff_results.findings(inquiry), *inquiry.reading(_from_syntax)]
    taken = {
        (proposal.locations[0].path, proposal.locations[0].start) for proposal in own if proposal.severity != "nicety"
    }
    reported = inquiry.reading(lambda code: sarif.findings(inquiry, code, taken))
    return _merged([*own, *reported, *inquiry.reading(lambda code: untested.findings(inquiry, code))])


def _from_syntax(code: Code) -> Iterator[Proposal]:
    suppressions = Suppressions(code)
    maybe_dead: list[Candidate] = []
    for tree in code.trees("source"):
        yield from repeated_conditions.findings(code, tree, suppressions)
        maybe_dead += candidates(code, tree, suppressions)
    yield from dead.findings(code, maybe_dead)


def _merged(proposals: Iterable[Proposal]) -> list[Proposal]:
    """The same fault twice in one definition is one finding with two places."""
    by_title: dict[str, Proposal] = {}
    for proposal in proposals:
        first = by_title.setdefault(proposal.title, proposal)
        by_title[proposal.title] = replace(first, locations=tuple(dict.fromkeys(first.locations + proposal.locations)))
    return list(by_title.values())


RESEARCHER = Researcher(
    "codebase-signals",
    research,
    prior=0.7,
    languages=FAMILIES,
    minor_rules={dead.DEAD_CODE.name},
    # Stored findings and issues may still name `unreachable-code`.
    kinds_by_rule={dead.DEAD_CODE.name: "removal", "unreachable-code": "removal", untested.UNTESTED_CORE.name: "tests"},
)
