"""A hunt, and its leads, in words and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.agents.money import dollars
from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Discovery, Dropped, Proposal, Research
from outrider.discover.render import Line, filed_line, finding_lines
from outrider.discover.sarif import sarif
from outrider.discover.wire import proposal_json
from outrider.index.disk_files import Files
from outrider.researchers.hunt.leads.records import Lead
from outrider.researchers.hunt.records import SOURCE, Hunted

_DROPPED_AS = {
    "format": "invalid",
    "place": "about no line of the source",
    "exclude": "excluded",
    "known": "with a known cause",
    "quotation": "misquoted",
    "test": "with no test that fails every time",
    "mock": "with the accused code replaced",
    "executes": "with a test that misses the accused code",
    "verify": "refuted",
    "since": "outside the change",
}


def hunted_json(found: Hunted) -> dict[str, Any]:
    def whole(proposal: Proposal) -> dict[str, Any]:
        place = proposal.locations[0]
        own = {"id": proposal.fingerprint[:ID_LENGTH], "path": place.path, "line": place.start}
        return own | {"is_new": proposal.fingerprint in found.new} | proposal_json(proposal)

    rest: dict[str, Any] = msgspec.to_builtins(replace(found, findings=(), waiting=()))
    del rest["new"]
    return rest | {"findings": list(map(whole, found.findings)), "waiting": list(map(whole, found.waiting))}


def hunted_sarif(found: Hunted, files: Files) -> dict[str, Any]:
    reports = {"hunters": found.hunters, **found.checks}
    notices = [f"{name} {_fared(report, '')}" for name, report in reports.items() if report.status != "ok"]
    if found.definitions_left:
        notices.append(f"Not yet hunted: {counted(found.definitions_left, 'definition')}.")
    unruled = tuple(Dropped("no-verdict", "", waiting.title, SOURCE) for waiting in found.waiting)
    return sarif(
        Discovery(proposals=found.findings, researchers=reports, dropped=unruled, warnings=tuple(notices)), files
    )


def hunted_lines(found: Hunted, files: Files, explain: bool) -> Iterator[Line]:
    new = found.new_findings
    for number, proposal in enumerate(new, 1):
        place = proposal.locations[0]
        is_unedited = "\n".join(files.excerpt(place.path, place.start, place.end)).startswith(place.code)
        yield from finding_lines(number, proposal, files if is_unedited else None)
        yield Line()
    yield from _listed("Found earlier, and still failing:", [old for old in found.findings if old not in new])
    yield from _listed("Reproduced, but no skeptic has ruled on these:", found.waiting)
    if not found.findings and not found.waiting:
        yield from (Line(_why_empty(found), "title"), Line())
    if explain and found.dropped:
        yield Line("Dropped:", "title")
        for drop in found.dropped:
            yield from (Line(f"- {drop.title or '(no title)'}"), Line(f"    {drop.filter}: {drop.reason}", "aside"))
        yield Line()
    yield from _account(found, explain)
    yield from (Line(filed_line(filed)) for filed in found.filed)
    if found.findings:
        yield Line("Mend one with `outrider fix ID`, run it again with `outrider findings run ID`, or `dismiss ID`.")


def lead_lines(leads: Sequence[Lead], total: int) -> Iterator[Line]:
    for number, lead in enumerate(leads, 1):
        yield Line(f"{number:2}. {lead.path}:{lead.start}-{lead.end} {lead.name}".rstrip(), "place")
        yield Line(f"    {lead.reason}")
    yield Line(f"{len(leads)} of {counted(total, 'definition')}. A lead is a place to look, and no finding.", "aside")


def _listed(heading: str, proposals: Sequence[Proposal]) -> Iterator[Line]:
    if proposals:
        yield Line(heading, "title")
        for proposal in proposals:
            place = proposal.locations[0]
            title = shorten(proposal.title, 150)
            yield Line(f"{proposal.fingerprint[:ID_LENGTH]}  {title} ({proposal.severity}, {place.path}:{place.start})")
        yield Line()


def _why_empty(found: Hunted) -> str:
    if found.all_failed:
        return "Nothing is known, since the hunt failed."
    if found.hunters.status == "skipped":
        return "No bug was reproduced, but no hunter has read the code."
    if found.definitions_left:
        return "No bug was reproduced in what has been hunted so far."
    return "No bug was reproduced."


def _account(found: Hunted, explain: bool) -> Iterator[Line]:
    reports = {**found.checks, "hunters": found.hunters}
    width = max(map(len, reports))
    for name, report in reports.items():
        yield Line(f"{name:{width}}  {_fared(report, 'claim' if name == 'hunters' else 'fault')}", "aside")
        yield from (Line(f"    {shorten(note, 300)}", "aside") for note in report.notes)
    if found.hunters.status == "skipped":
        return
    counts = Counter(drop.filter for drop in found.dropped)
    if gone := ", ".join(f"{counts[name]} {words}" for name, words in _DROPPED_AS.items() if counts[name]):
        yield Line(f"Dropped: {gone}{'' if explain else ' (--explain says which)'}.")
    if found.areas:
        spent = f"{found.tokens:,} tokens" + ("" if found.cost_usd is None else f" ({dollars(found.cost_usd)})")
        yield Line(f"Hunted {counted(found.areas, 'area')}, with {counted(found.calls, 'call')} and {spent}.")
    if found.definitions_left:
        left = f"{found.definitions_left:,} of {counted(found.definitions, 'definition')}"
        yield Line(f"Not yet hunted: {left}. The next hunt goes on with those.")
    elif found.definitions:
        yield Line(f"All {counted(found.definitions, 'definition')} in scope are hunted; --again tries another lens.")
    elif found.hunters.status == "ok":
        yield Line("There is no function in scope to hunt.")


def _fared(report: Research, noun: str) -> str:
    return counted(report.count, noun) if report.status == "ok" else f"{report.status}: {report.reason}"
