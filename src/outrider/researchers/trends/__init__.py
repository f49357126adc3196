"""The four sources of trends: what recurs in the ledger, and bears on this repository."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice

import msgspec

from outrider.base.config.settings import Settings
from outrider.base.globs import matcher
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.order import Reach
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.discover.tuning import least_recurrence
from outrider.find.query import topic_terms
from outrider.index.disk_files import Files
from outrider.index.gaps import WHOLE_REPOSITORY, GapCheck
from outrider.index.locations import Location
from outrider.researchers.internet.instructions import instructions_in
from outrider.researchers.internet.text import plain
from outrider.researchers.locating import locate
from outrider.researchers.specialists.lexicon import terms_in
from outrider.researchers.specialists.scan import Scanned, scan
from outrider.researchers.trends.ledger import Trend, read_trends, trend_ledger
from outrider.researchers.trends.tools import TOOLS, names, setup_of
from outrider.researchers.trends.userspace import usage_kind
from outrider.tracker.safety import is_blocked

_MOST_LOOKED_AT, _MOST_PROPOSED = 200, 10
_WANT = re.compile(
    r"(?i)\b(support\w*|add(?:ing)?|need\w*|want\w*|wish\w*|miss\w*|lack\w*|no way|should|please|request\w*|option"
    r"|feature|still|again|anyone|would|like|really|users?)\b"
)


def research(inquiry: Inquiry) -> Iterable[Proposal]:
    trends, source = read_trends(), inquiry.researcher
    inquiry.notes += trends.problems
    # The ledger is a plain file, so what was checked on its way in is checked again.
    own = [trend for trend in trends.recurring(least_recurrence()) if trend.source == source and _is_harmless(trend)]
    matching = _Matching(inquiry, own[:_MOST_LOOKED_AT])
    return inquiry.reading(lambda code: islice(matching.proposals(code), _MOST_PROPOSED)) if own else []


def _is_harmless(trend: Trend) -> bool:
    shown = f"{trend.summary}\n{trend.evidence_ref}"
    return not is_blocked(shown) and not instructions_in(f"{shown}\n{trend.sanitized_excerpt}")


class _Matching:
    def __init__(self, inquiry: Inquiry, trends: list[Trend]) -> None:
        self._repository, self._files, self._trends = Repository.at(inquiry.root), Files(inquiry.root), trends

    def proposals(self, code: Code) -> Iterator[Proposal]:
        for trend in self._trends:
            make = {"userspace-usage": self._question, "userspace-env": self._tool}.get(trend.source, self._topic)
            yield from make(code, trend)

    @cached_property
    def _domains(self) -> dict[str, Scanned]:
        return {domain.name: domain for domain in scan(self._files, self._repository.primary.name)}

    def _topic(self, code: Code, trend: Trend) -> Iterator[Proposal]:
        """It is about one of the repository's domains, or about code of its own that lacks one of its words."""
        summary = shorten(plain(trend.summary), 120)
        subject = _WANT.sub("", summary)
        words = [word for word in re.findall(r"[^\W\d]\w{2,}", subject) if topic_terms(f"{word} x") != ["x"]]
        lacking = max((word for word in words if not code.index.containing(word)), key=len, default="")
        domain = next(
            (self._domains[term.domain] for term, _ in terms_in(summary) if term.domain in self._domains), None
        )
        place = locate(code, subject.replace(lacking, "") if lacking else subject)
        if domain:
            hit = domain.hits[0]
            place, how = place or Location(hit.path, hit.line), f"this repository is about {domain.name} too"
        elif place and lacking:
            how = "this code is closest to it"
        else:
            return
        first = shorten(plain(trend.evidence_ref), 200)
        lack = f" No file mentions “{lacking}”." if lacking else ""
        where = "your notes" if trend.source == "userspace-corpus" else "the feeds that you follow"
        yield _proposal(
            trend,
            f"Keeps coming up: {summary}",
            place,
            f"{how}. It came up {trend.recurrence} times in {where}, first in {first} .{lack}",
            "Decide whether this project should do it. If so, begin with a test that shows the lack.",
            GapCheck("absent", lacking, WHOLE_REPOSITORY) if lacking else None,
        )

    def _question(self, code: Code, trend: Trend) -> Iterator[Proposal]:
        if trend.kind != usage_kind(self._repository) or not (place := locate(code, trend.summary)):
            return
        wanted = set(topic_terms(trend.summary))
        docs = [path for path, file in code.index.files.items() if file.role == "docs"]
        if not any(wanted <= set(topic_terms(" ".join(code.index.source(path).split()))) for path in docs):
            detail = f"this code answers a question that was explored {trend.recurrence} times, and no document does."
            next_step = "Write the answer down in the docs; `outrider explorations list` has the reports."
            yield _proposal(trend, f"Document: {trend.summary}", place, detail, next_step, None)

    def _tool(self, code: Code, trend: Trend) -> Iterator[Proposal]:
        if not (tool := TOOLS.get(name := trend.summary)):
            return
        setup = setup_of(self._files.root)
        served = [
            file for file in filter(matcher(tool.serves), code.index.files) if code.role(file) in ("source", "config")
        ]
        if served and not any(names(setup, checker) for checker in (name, *tool.rivals)):
            detail = (
                f"you use {name} in {trend.recurrence} other repositories, and nothing here looks for {tool.catches}."
            )
            check = GapCheck("absent", name, WHOLE_REPOSITORY)
            yield _proposal(
                trend, f"Run {name} here too", Location(served[0], 1), detail, f"Add {name} to the checks.", check
            )


def _proposal(
    trend: Trend, title: str, place: Location, detail: str, next_step: str, check: GapCheck | None
) -> Proposal:
    return Proposal(
        title=title,
        evidence=f"{place.path}:{place.start}: {detail}",
        estimated_complexity="medium" if trend.source in ("internet-forums", "userspace-corpus") else "small",
        confidence=round(0.7 - 0.6 / (1 + trend.recurrence), 3),
        named_consumer="whoever raised it" if trend.source == "internet-forums" else "the maintainer",
        gap_check=msgspec.to_builtins(check),
        why="It keeps coming up.",
        next_step=next_step,
        subjects=(trend.norm_key,),
        locations=(place,),
        foreign=trend.source == "internet-forums",
    )


def _has_a_ledger() -> bool:
    return trend_ledger().exists()


def _why_userspace_is_off(reach: Reach, settings: Settings) -> str:
    is_off = not reach.userspace or settings.discovery.userspace.opt_out
    return "userspace sources are turned off" if is_off else ""


_of_trends = partial(Researcher, research=research, is_usual=_has_a_ledger, kind="feature")
RESEARCHERS = (
    _of_trends("internet-forums", prior=0.4),
    _of_trends("userspace-usage", prior=0.6, why_turned_off=_why_userspace_is_off),
    _of_trends("userspace-env", prior=0.5, why_turned_off=_why_userspace_is_off),
    _of_trends("userspace-corpus", prior=0.5, why_turned_off=_why_userspace_is_off),
)
