"""`style-normalization`: where a front end has drifted from its own tokens, scale and components."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from outrider.discover.inquiry import Code, Inquiry, Skipped
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.researchers.style.proof import prove


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    # Every cycle imports the table of researchers, and these two bring in coloraide, which is slow to import.
    from outrider.researchers.style.drift import drift_in
    from outrider.researchers.style.inventory import asks_for_one_look, has_front_end, take_stock

    def look(code: Code) -> Iterator[Proposal]:
        if not (inquiry.is_named or asks_for_one_look(inquiry.prompt) or has_front_end(code)):
            raise Skipped("there is no front end")
        for inventory in take_stock(code):
            yield from (_findable(code, proposal) for proposal in drift_in(inventory))

    return inquiry.reading(look)


def _findable(code: Code, proposal: Proposal) -> Proposal:
    """A value may be spelt otherwise in its file, as a bare number or over several lines, and then makes no needle."""
    check = proposal.gap_check
    if check and check["needle"] not in code.index.source(check["haystack"]):
        return replace(proposal, gap_check=None)
    return proposal


RESEARCHER = Researcher(
    "style-normalization",
    research,
    prior=0.85,
    cap=40,
    needs_consumer=True,
    prove=prove,
    kind_of_a_nicety="feature",  # it changes how the app looks
)
