"""`quality-resilience`: tests that can't fail, and saved state that a kill would destroy."""

from collections import Counter
from collections.abc import Iterator

from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.index.syntax import FAMILIES
from outrider.researchers.quality_resilience import no_assertion, vacuous
from outrider.researchers.quality_resilience.assertions import Assertions
from outrider.researchers.quality_resilience.callees import Callees
from outrider.researchers.quality_resilience.cases import Case, cases_in, is_script, may_hold_cases
from outrider.researchers.quality_resilience.rewrites import Rewrites
from outrider.researchers.quality_resilience.shadowed import shadowed

_MANY_TESTS = 150


def research(inquiry: Inquiry) -> list[Proposal]:
    return inquiry.reading(lambda code: _look(code, inquiry.notes))


def _look(code: Code, notes: list[str]) -> Iterator[Proposal]:
    assertions, rewrites = Assertions(Callees(code)), Rewrites()
    verdicts: list[Proposal | None] = []  # one for each test
    for path in code.paths("test", "source"):
        is_source = code.role(path) == "source"
        if not is_source and not may_hold_cases(path):
            continue
        tree = code.tree(path)
        if not is_source or tree.family == "rust":
            cases = list(cases_in(tree))
            yield from shadowed(tree, cases)
            if not is_script(tree, cases):
                verdicts += [_fault(case, assertions) for case in cases if not case.is_skipped]
        if is_source:
            rewrites.add(tree)
    yield from _believable(verdicts, notes)
    yield from rewrites.findings()


def _fault(case: Case, assertions: Assertions) -> Proposal | None:
    """One is enough for one test, and the more particular one comes first."""
    return vacuous.check(case, assertions) or no_assertion.check(case, assertions)


def _believable(verdicts: list[Proposal | None], notes: list[str]) -> list[Proposal]:
    """A rule that faults much of a large suite has more likely misread how that suite asserts."""
    counts = Counter(proposal.rule for proposal in verdicts if proposal)
    doubted = {rule for rule, count in counts.items() if count > max(_MANY_TESTS, len(verdicts) // 5)}
    notes += [f"{rule} was left out: it fits {counts[rule]} of {len(verdicts)} tests." for rule in sorted(doubted)]
    return [proposal for proposal in verdicts if proposal and proposal.rule not in doubted]


RESEARCHER = Researcher("quality-resilience", research, prior=0.95, cap=100, languages=FAMILIES, needs_consumer=True)
