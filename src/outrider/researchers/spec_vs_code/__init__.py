"""`spec-vs-code`: what the documents promise and the code lacks."""

from collections.abc import Iterable, Iterator

from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.index.claims import commands, paths, symbols
from outrider.index.claims.documents import describes_the_present, documents, is_manual
from outrider.index.claims.misses import UNMET_CRITERION, Miss
from outrider.index.claims.project import Project
from outrider.index.gaps import GapCheck
from outrider.index.syntax import FAMILIES
from outrider.researchers.spec_vs_code import criteria
from outrider.researchers.spec_vs_code.history import confirmed
from outrider.researchers.spec_vs_code.misses import proposals, with_doubt_of_crowds


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    return proposals(confirmed(inquiry, with_doubt_of_crowds(inquiry.reading(_misses))))


def _misses(code: Code) -> Iterator[Miss]:
    project = Project(code.index)
    for_manuals = (
        paths.check_spans,
        commands.Commands(project).check,
        symbols.Symbols(project).check,
    )
    for document in documents(project):
        if document.boxes:
            yield from criteria.check(project, document)
        if describes_the_present(document):
            for check in (paths.check_links, *for_manuals) if is_manual(document) else (paths.check_links,):
                for miss in check(project, document):
                    yield miss._replace(gap_check=_still_said(document.text, miss))


def _still_said(text: str, miss: Miss) -> GapCheck | None:
    needle = next((spelling for spelling in (miss.name, miss.word) if spelling and spelling in text), "")
    return GapCheck("present", needle, miss.where.path) if needle else None


RESEARCHER = Researcher(
    "spec-vs-code", research, prior=1.0, languages=FAMILIES, kinds_by_rule={UNMET_CRITERION: "feature"}
)
