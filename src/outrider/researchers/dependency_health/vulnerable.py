"""Versions that OSV lists as vulnerable."""

import asyncio
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from msgspec import Struct
from msgspec.json import Decoder

from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.discover.records import Proposal
from outrider.index.manifests.records import python_name
from outrider.index.manifests.versions import parse
from outrider.researchers.dependency_health.client import Server
from outrider.researchers.dependency_health.uses import Use
from outrider.researchers.rules import Rule

VULNERABLE = Rule(
    "vulnerable-dependency",
    "correctness",
    0.9,
    "everyone who installs the project from these files",
    "The flaw is public, and every install from these files gets the affected code.",
    "Run a scanner such as osv-scanner in CI, or turn on automatic security updates.",
)
_IN_DEVELOPMENT = VULNERABLE._replace(severity="operability", confidence=0.75)

_BATCH = 1000
_MOST_PAGES = 20
_MOST_DESCRIBED = 4


class _Range(Struct):
    type: str = ""
    events: list[dict[str, str]] = []


class _Affected(Struct):
    package: dict[str, Any] = {}
    ranges: list[_Range] = []
    database_specific: dict[str, Any] | None = None


class _Advisory(Struct):
    id: str
    summary: str = ""
    withdrawn: str | None = None
    aliases: list[str] | None = None
    affected: list[_Affected] | None = None


class _Result(Struct):
    vulns: list[_Advisory] = []  # only their ids
    next_page_token: str = ""


class _Batch(Struct):
    results: list[_Result]


async def vulnerable(osv: Server, uses: list[Use]) -> list[Proposal]:
    exact = [use for use in uses if use.version]
    pages = await asyncio.gather(*(_ids(osv, exact[at : at + _BATCH]) for at in range(0, len(exact), _BATCH)))
    listed = [ids for page in pages for ids in page]
    wanted = list(dict.fromkeys(advisory_id for ids in listed for advisory_id in ids))
    decode = Decoder(_Advisory).decode
    details = await asyncio.gather(
        *(osv.ask(f"/v1/vulns/{quote(advisory_id, safe='')}", decode) for advisory_id in wanted)
    )
    # A match stands even if its details could not be had.
    by_id = {name: advisory or _Advisory(name) for name, advisory in zip(wanted, details, strict=True)}
    flaws = (
        _flaws(use, [by_id[advisory_id] for advisory_id in sorted(ids)]) for use, ids in zip(exact, listed, strict=True)
    )
    return [_finding(use, own_flaws) for use, own_flaws in zip(exact, flaws, strict=True) if own_flaws]


async def _ids(osv: Server, uses: list[Use]) -> list[set[str]]:
    """Each query has pages of its own, and only those with more are asked again."""
    found: list[set[str]] = [set() for _ in uses]
    tokens = dict.fromkeys(range(len(uses)), "")
    for _ in range(_MOST_PAGES):
        queries = [_query(uses[at], token) for at, token in tokens.items()]
        if not (batch := await osv.ask("/v1/querybatch", Decoder(_Batch).decode, {"queries": queries})):
            return found
        if len(batch.results) != len(queries):
            osv.failed("a malformed answer")
            return found
        results = dict(zip(tokens, batch.results, strict=True))
        for at, result in results.items():
            found[at].update(advisory.id for advisory in result.vulns)
        if not (tokens := {at: result.next_page_token for at, result in results.items() if result.next_page_token}):
            return found
    osv.failed("too many pages")
    return found


def _query(use: Use, token: str) -> dict[str, object]:
    query = {"package": {"ecosystem": use.ecosystem, "name": use.name}, "version": use.version.removeprefix("v")}
    return {**query, "page_token": token} if token else {**query}


def _flaws(use: Use, advisories: list[_Advisory]) -> list[list[_Advisory]]:
    """The advisories in force, grouped where several databases describe one flaw."""
    groups: list[tuple[set[str], list[_Advisory]]] = []
    for advisory in advisories:
        kinds = {str((affected.database_specific or {}).get("informational")) for affected in _entries(use, advisory)}
        if advisory.withdrawn or kinds & {"unmaintained", "notice"}:
            continue
        names, members = {advisory.id, *(advisory.aliases or ())}, [advisory]
        for group in [known for known in groups if known[0] & names]:
            groups.remove(group)
            names, members = names | group[0], group[1] + members
        groups.append((names, members))
    return [members for _, members in groups]


def _entries(use: Use, advisory: _Advisory) -> Iterator[_Affected]:
    for affected in advisory.affected or ():
        name = str(affected.package.get("name"))
        if (python_name(name) if use.ecosystem == "PyPI" else name) == use.name:
            yield affected


def _first_fixed(use: Use, flaw: list[_Advisory]) -> str:
    """The end of the affected stretch that holds this version; other stretches are other release lines."""
    current, fixes = parse(use.ecosystem, use.version), []
    spans = (span for advisory in flaw for entry in _entries(use, advisory) for span in entry.ranges)
    for span in spans:
        if span.type == "GIT":
            continue
        events = [
            (number, kind, text)
            for event in span.events
            for kind, text in event.items()
            if (number := parse(use.ecosystem, text)) and current and number > current and text != "0"
        ]
        if events and min(events)[1] == "fixed":
            fixes.append(min(events))
    return ("v" if use.ecosystem == "Go" else "") + max(fixes)[2].removeprefix("v") if fixes else ""


def _finding(use: Use, flaws: list[list[_Advisory]]) -> Proposal:
    fixes = [_first_fixed(use, flaw) for flaw in flaws]
    names, described = [], []
    for flaw, fix in zip(flaws, fixes, strict=True):
        aliases = (name for advisory in flaw for name in advisory.aliases or () if name.startswith("CVE-"))
        names.append(min(aliases, default=flaw[0].id))
        summary = shorten(next((advisory.summary for advisory in flaw if advisory.summary), ""), 120)
        notes = (flaw[0].id if flaw[0].id != names[-1] else "", summary, f"fixed in {fix}" if fix else "no fix known")
        described.append(f"{names[-1]} ({'; '.join(filter(None, notes))})")
    ordered = [(number, fix) for fix in fixes if (number := parse(use.ecosystem, fix))]
    step = f"Upgrade {use.name} to {max(ordered)[1]} or later." if ordered else ""
    if unfixed := [name for name, fix in zip(names, fixes, strict=True) if not fix]:
        step += f" No fixed version is known for {series(unfixed)}: check whether it applies, or replace the package."
    how = "" if use.declarations else " It comes in through another dependency."
    return (_IN_DEVELOPMENT if use.dev else VULNERABLE).finding(
        f"{use.name} {use.version} ({use.ecosystem}) has known vulnerabilities",
        use.places,
        f"OSV lists {series(described, _MOST_DESCRIBED)} for {use.name} {use.version}.{how}",
        step.strip(),
        use.first.still_there,
        [use.name],
    )
