"""A cycle's result in words. Each line comes with the kind of text that it is, which a terminal may colour."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import PROOF_KEY, Discovery, Filed, Proposal, Reproduction, single_findings
from outrider.discover.unexamined import unexamined_notice
from outrider.index.disk_files import Files
from outrider.index.locations import Location

_WIDTH = 110
_INSTANCES_WITH_CODE, _INSTANCES_LISTED = 3, 12
_LINES_ALONE, _LINES_OF_INSTANCE, _CONTEXT = 12, 6, 2
_OTHER_PLACES = 5
_LINES_OF_OUTPUT, _LINES_OF_TEST = 10, 30
_STACK_FRAME = re.compile(r"(?m)^[ \t]+at .*:\d+\)?$\n?")
_GROUNDS = {"docs": "The docs say", "sibling": "Its sibling has", "regression": "Before, it was"}
DROPPED_AS = {
    "format": "invalid",
    "exclude": "excluded",
    "since": "outside the change",
    "researcher-cap": "past their source's cap",
    "dedup": "repeated or settled",
    "gap-check": "failed the gap check",
    "evidence": "with false evidence",
    "saturation": "held back for variety",
    "constitution": "against the constitution",
    "style-proof": "with no proof in a browser",
    "verify": "not verified",
    "no-verdict": "with no verdict",
    "waiting": "waiting for a skeptic",
    "roi": "with no consumer",
    "judgment": "dropped on judgment",
    "cap": "past the cap",
}
_MEANINGS = {
    "silent-wrong": "It gives a wrong result, and no sign of that.",
    "correctness": "It behaves wrongly.",
    "stability": "It can crash, hang or lose data.",
    "operability": "It makes the project harder to run or to work on.",
    "feature": "Something that is wanted is missing.",
    "nicety": "It is a small blemish.",
}
_ADMISSIONS = {"pass": "and admitted", "hold": "but held for approval", "block": "but blocked", "error": "unreviewed"}


class Line(NamedTuple):
    text: str = ""
    kind: str = ""  # title, place, code, aside, or a severity


def render(found: Discovery, files: Files, explain: bool) -> Iterator[Line]:
    for number, proposal in enumerate(found.proposals, 1):
        yield from finding_lines(number, proposal, files)
        yield Line()
    if not found.proposals:
        yield from (Line(_why_empty(found), "title"), Line())
    if explain and found.dropped:
        yield Line("Dropped:", "title")
        for drop in found.dropped:
            name = f"{drop.fingerprint[:ID_LENGTH]} " if drop.fingerprint else ""
            yield Line(f"- {name}{shorten(drop.title, 200) or '(no title)'} ({drop.source})")
            yield Line(f"    {drop.filter}: {drop.reason}", "aside")
        yield Line()
    yield from _account(found, explain)


def filed_line(filed: Filed) -> str:
    if filed.issue is None:
        return f"Not filed ({filed.reason}): {filed.title}"
    if not filed.admission:
        why = f" ({filed.reason})" if filed.reason else ""
        return f"Filed before, as issue {filed.issue}{why}: {filed.title}"
    why = f" (it {filed.reason})" if filed.admission in ("hold", "block") else ""
    return f"Issue {filed.issue}, filed {_ADMISSIONS[filed.admission]}{why}: {filed.title}"


def finding_lines(
    number: int | None, proposal: Proposal, files: Files | None, is_whole: bool = False
) -> Iterator[Line]:
    """With no `files`, the code is as it was cited. With `is_whole`, every instance is shown with its code."""
    if proposal.reproduction:
        yield from _reproduced_lines(number, proposal, proposal.reproduction, files, is_whole)
        return
    verdict = "verified" if proposal.verdict == "survived" else "unverified"
    facts = [proposal.severity, verdict, proposal.source, proposal.rule, f"id {proposal.fingerprint[:ID_LENGTH]}"]
    yield Line(proposal.title if number is None else f"{number}. {proposal.title}", "title")
    yield Line(f"   {' · '.join(filter(None, facts))}", proposal.severity)
    is_group = len(proposal.instances) > 1
    with_code = len(proposal.instances) if is_whole else _INSTANCES_WITH_CODE
    for instance in proposal.instances[:with_code] or (proposal,):
        yield Line()
        yield from _evidence(instance, files, is_group)
    rest = proposal.instances[with_code:]
    if rest:
        yield Line()
    for instance in rest[:_INSTANCES_LISTED]:
        yield Line(f"   {shorten(instance.evidence, 160)} (id {instance.fingerprint[:ID_LENGTH]})")
    if len(rest) > _INSTANCES_LISTED:
        yield Line(f"   and {len(rest) - _INSTANCES_LISTED} more, which --json lists", "aside")
    yield Line()
    yield from _wrapped("Why it matters: ", why_it_matters(proposal))
    yield from _wrapped("Skeptic: ", "" if is_group else proposal.reason)
    yield from _wrapped("Next: ", proposal.next_step or "Read the cited code; then file the finding, or dismiss it.")
    yield from _wrapped("Guard: ", proposal.guard if proposal.instances else "")


def why_it_matters(proposal: Proposal) -> str:
    consumer = f" It affects {proposal.named_consumer}." if proposal.named_consumer else ""
    return proposal.why or _MEANINGS[proposal.severity] + consumer


def _reproduced_lines(
    number: int | None, proposal: Proposal, reproduction: Reproduction, files: Files | None, is_whole: bool
) -> Iterator[Line]:
    place, expectation = proposal.locations[0], reproduction.expectation
    standing = "reproduced" if proposal.verdict != "unverified" else "reproduced, but waits for a skeptic"
    yield Line(proposal.title if number is None else f"{number}. {proposal.title}", "title")
    yield Line(f"   {proposal.severity} · {standing} · id {proposal.fingerprint[:ID_LENGTH]}", proposal.severity)
    yield from (Line(), Line(f"   {_cited(place)}", "place"))
    yield from _code(place, files, _LINES_ALONE)
    yield Line()
    yield from _wrapped("Expected: ", proposal.why)
    if expectation and expectation.quote:
        version = f" at {expectation.commit[:12]}" if expectation.commit else ""
        cited = f"{expectation.path}:{expectation.line}{version}"
        yield from _wrapped(f"{_GROUNDS.get(expectation.kind, 'The code has')}: ", f'"{expectation.quote}" ({cited})')
    if (happens := proposal.evidence.removeprefix(f"{place.path}:{place.start}: ")) != proposal.title:
        yield from _wrapped("Happens: ", happens)
    if reproduction.test:
        yield from _block(
            f"The test, {reproduction.test_file}:", reproduction.test, None if is_whole else _LINES_OF_TEST
        )
    else:
        yield from _block("The command:", reproduction.command, None)
    output = reproduction.output if is_whole else _STACK_FRAME.sub("", reproduction.output)
    yield from _block("It fails so:", output, None if is_whole else _LINES_OF_OUTPUT)
    if is_whole and reproduction.mend:
        yield from _block("It passed with this trial change, which nobody has reviewed:", reproduction.mend, None)
    if reproduction.test and proposal.reason:
        yield Line()
        yield from _wrapped("Skeptic: ", proposal.reason)


def _block(heading: str, text: str, most: int | None) -> Iterator[Line]:
    lines = text.strip("\r\n").expandtabs(4).splitlines()
    yield from (Line(), Line(f"   {heading}"))
    yield from (Line(f"     {line}".rstrip(), "code") for line in lines[:most])
    if most and len(lines) > most:
        yield Line(f"     … and {counted(len(lines) - most, 'more line')}", "aside")


def _evidence(proposal: Proposal, files: Files | None, is_instance: bool) -> Iterator[Line]:
    evidence = proposal.evidence
    for place in proposal.locations[:1]:
        evidence = evidence.removeprefix(f"{place.path}:{place.start}: ")
        own_id = f" (id {proposal.fingerprint[:ID_LENGTH]})" if is_instance else ""
        yield Line(f"   {_cited(place)}{own_id}", "place")
        yield from _code(place, files, _LINES_OF_INSTANCE if is_instance else _LINES_ALONE)
    yield from _wrapped("", shorten(evidence, 1200))
    if others := [
        _cited(location) for location in proposal.locations[1:] if f"{location.path}:{location.start}" not in evidence
    ]:
        if len(others) > _OTHER_PLACES:
            others = [*others[:_OTHER_PLACES], "…"]
        yield from _wrapped("See also: ", ", ".join(others))
    yield from _wrapped("Proof: ", str(proposal.extra.get(PROOF_KEY, "")))
    yield from _wrapped("Fix: ", proposal.next_step if is_instance else "")


def _code(place: Location, files: Files | None, most: int) -> Iterator[Line]:
    """The cited lines are marked, and a few have their neighbours with them."""
    if files:
        around = _CONTEXT if place.end - place.start < _CONTEXT else 0
        first, last = max(1, place.start - around), min(place.end + around, place.start + most - 1)
        lines = files.excerpt(place.path, first, last)
    else:
        lines = place.code.split("\n")[:most]
        first, last = place.start, place.start + len(lines) - 1
    text = textwrap.dedent("\n".join(lines).expandtabs(4))
    first += len(text) - len(text.lstrip("\n"))
    for at, line in enumerate(text.strip("\n").split("\n") if text.strip() else (), first):
        is_cited = place.start <= at <= place.end
        yield Line(
            f"   {'>' if is_cited else ' '} {at:{len(str(last))}} | {line}".rstrip(), "code" if is_cited else "aside"
        )
    if last < place.end:
        yield Line(f"     {'…':>{len(str(last))}}", "aside")


def _cited(place: Location) -> str:
    return f"{place.path}:{place.start}" + (f"-{place.end}" if place.end > place.start else "")


def _wrapped(label: str, text: str) -> Iterator[Line]:
    first, later = f"   {label}", "     " if label else "   "
    wrapper = textwrap.TextWrapper(_WIDTH, first, later, break_long_words=False, break_on_hyphens=False)
    return map(Line, wrapper.wrap(" ".join(text.split())))


def _why_empty(found: Discovery) -> str:
    if found.all_failed:
        return "Nothing is known: every researcher failed."
    if found.failclosed:
        return "Nothing is shown: the run is unattended, and there is no skeptic."
    if found.undecided:
        return "Nothing is shown, but the skeptic did not get through all proposals."
    if any(drop.filter == "cap" for drop in found.dropped):
        return "Nothing is shown, since the cap is 0."
    if found.unexamined:
        return "Nothing was found, but not all of the code was examined."
    return "Nothing worth doing was found."


def _account(found: Discovery, explain: bool) -> Iterator[Line]:
    for name, report in found.researchers.items():
        what = counted(report.count, "proposal") if report.status == "ok" else f"{report.status}: {report.reason}"
        yield Line(f"{name:{max(map(len, found.researchers))}}  {what}", "aside")
        yield from (Line(f"    {shorten(note, 300)}", "aside") for note in report.notes[: None if explain else 2])
    if found.unexamined:
        yield Line(unexamined_notice(found.unexamined))
    if found.proposals_from_store:
        yield Line(f"Kept from earlier cycles: {counted(found.proposals_from_store, 'proposal')}", "aside")
    counts = Counter(drop.filter for drop in found.dropped)
    shown = len(single_findings(*found.proposals))
    summary = f"{shown} of {counted(found.proposals_total, 'proposal')} shown"
    summary += f", as {counted(len(found.proposals), 'finding')}" if shown != len(found.proposals) else ""
    gone = ", ".join(f"{counts[name]} {words}" for name, words in DROPPED_AS.items() if counts[name])
    spent = f" Tokens: {found.tokens:,}." if found.tokens else ""
    if gone:
        summary += f"; {gone}" if explain else f"; {gone} (--explain says which)"
    yield Line(f"{summary}.{spent}")
    if found.more_kept:
        more = "1 more finding is" if found.more_kept == 1 else f"{found.more_kept:,} more findings are"
        yield Line(f"{more} kept: see `outrider findings list`.")
