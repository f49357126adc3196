"""Kept findings in words and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Proposal
from outrider.discover.render import Line, finding_lines
from outrider.discover.store.records import Finding
from outrider.discover.store.shelf import Named
from outrider.discover.wire import proposal_json
from outrider.index.disk_files import Files

_WIDEST_TITLE = 150


def finding_json(named: Named) -> dict[str, Any]:
    finding = named.first
    return proposal_json(named.proposal) | {
        "id": named.fingerprint[:ID_LENGTH],
        "state": finding.state,
        "detail": finding.detail,
        "issue": finding.issue,
        "found_at": finding.kept.found_at,
    }


def listed_json(findings: Sequence[Finding], with_all: bool) -> list[dict[str, Any]]:
    listed = (finding for finding in findings if with_all or finding.state == "open")
    return [finding_json(Named(finding.proposal.fingerprint, [finding])) for finding in listed]


def list_lines(findings: Sequence[Finding], with_all: bool) -> Iterator[Line]:
    """Two lines for each, then a count."""
    listed = [finding for finding in findings if with_all or finding.state == "open"]
    for finding in listed:
        proposal = finding.proposal
        facts = [proposal.severity, _standing(finding), _place(proposal), proposal.source]
        yield Line(f"{proposal.fingerprint[:ID_LENGTH]}  {shorten(proposal.title, _WIDEST_TITLE)}", "title")
        yield Line(f"{'':{ID_LENGTH}}  {' · '.join(filter(None, facts))}", proposal.severity)
    if listed:
        yield Line()
    yield from _summary(findings, with_all)


def show_lines(named: Named, files: Files) -> Iterator[Line]:
    finding, name = named.first, named.fingerprint[:ID_LENGTH]
    is_located = all(part.is_in_the_files for part in named.standing or named.findings)
    yield from finding_lines(None, named.proposal, files if is_located else None, is_whole=True)
    yield Line()
    yield Line(f"Found on {finding.kept.found_at[:10]}; {_standing(finding)}.")
    if named.standing and named.proposal.reproduction:
        yield Line(f"`outrider findings run {name}` runs it again, `fix {name}` mends it, `dismiss {name}` hides it.")
    elif named.standing:
        flag = "" if named.proposal.verdict == "survived" else " --allow-unverified"
        yield Line(f"File it with `outrider findings file {name}{flag}`, or hide it with `outrider dismiss {name}`.")


def _summary(findings: Sequence[Finding], with_all: bool) -> Iterator[Line]:
    if not findings:
        yield Line("No findings are kept: `outrider hunt` and `outrider discover` look for some.")
        return
    open_ones = [finding for finding in findings if finding.state == "open"]
    verified = sum(finding.is_verified for finding in open_ones)
    summary = counted(len(open_ones), "open finding")
    if open_ones:
        summary += f", {verified:,} verified"
    others = Counter(finding.state for finding in findings if finding.state != "open")
    if others:
        summary += "; " + ", ".join(f"{count:,} {state}" for state, count in others.most_common())
        summary += "" if with_all else " (--all lists those)"
    yield Line(f"{summary}.")
    if open_ones:
        yield Line("Read one with `outrider findings show ID`; then `fix ID`, `findings file ID` or `dismiss ID`.")


def _standing(finding: Finding) -> str:
    word: str = finding.state
    if finding.state == "open":
        word = "verified" if finding.is_verified else "unverified"
    return f"{word} ({shorten(finding.detail, 300).removesuffix('.')})" if finding.detail else word


def _place(proposal: Proposal) -> str:
    return f"{proposal.locations[0].path}:{proposal.locations[0].start}" if proposal.locations else ""
