"""Versions that their publisher withdrew, and direct dependencies that are far behind."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from outrider.base.text import shorten
from outrider.discover.records import Proposal
from outrider.index.manifests.versions import ceiling, parse
from outrider.researchers.dependency_health.client import Server
from outrider.researchers.dependency_health.registries import Release, releases
from outrider.researchers.dependency_health.uses import Use
from outrider.researchers.rules import Rule

YANKED = Rule(
    "yanked-dependency",
    "stability",
    0.92,
    "everyone who installs the project from these files",
    "Publishers withdraw a release when it is broken or unsafe, yet a pin goes on installing it.",
    "Fail CI when a pinned version is yanked or retracted.",
)
DEPRECATED = Rule(
    "deprecated-dependency",
    "operability",
    0.8,
    "maintainers, and everyone who sees the warning on install",
    "Its publisher has stopped supporting this version, and every install prints a warning.",
    "Fail CI when a direct dependency is deprecated.",
)
OUTDATED = Rule(
    "outdated-dependency",
    "nicety",
    0.65,
    "maintainers, who will need its fixes",
    "Fixes seldom reach a release this old, and the upgrade gets harder the longer it waits.",
    "Turn on scheduled dependency updates, such as Dependabot's or Renovate's.",
    "medium",
)

_FAR_MAJORS = 3
_FAR_YEARS = 3
_WITHDRAWALS = {"npm": (DEPRECATED, "deprecated"), "Go": (YANKED, "retracted")}


async def release_findings(servers: Mapping[str, Server], uses: list[Use]) -> list[Proposal]:
    by_package = defaultdict(list)
    for use in uses:
        # Nearly every npm tree holds deprecated packages that only their dependents can replace.
        if use.declarations or use.ecosystem != "npm":
            by_package[use.ecosystem, use.name].append(use)

    async def check(same: list[Use]) -> list[Proposal]:
        listed = await releases(servers[same[0].ecosystem], same)
        return [found for use in same for found in _findings(use, listed)]

    return [proposal for found in await asyncio.gather(*map(check, by_package.values())) for proposal in found]


def _findings(use: Use, listed: list[Release]) -> Iterator[Proposal]:
    good = [release for release in listed if release.withdrawn is None and not release.number.is_prerelease]
    if use.version:
        number = parse(use.ecosystem, use.version)
        same = [release for release in listed if release.number == number]
        # Semantic pre-releases can share a number, so their text decides.
        fitting = [release for release in same if use.ecosystem == "PyPI" or release.version == use.version]
    else:
        top = ceiling(use.ecosystem, use.first.wanted)
        allowed = [release for release in listed if top and release.number < top and not release.number.is_prerelease]
        fitting = [release for release in allowed if release.withdrawn is None] or allowed
    if not fitting:
        return
    current = fitting[-1]
    newer = [release for release in good if release.number > current.number]
    if current.withdrawn is not None:
        yield _withdrawn(use, current, newer or good[-1:])
    elif newer and _may_move(use) and (distance := _distance(current, newer)):
        held = f"is at {use.version}" if use.version else f"is held to {current.version} by `{use.first.wanted}`"
        yield OUTDATED.finding(
            f"{use.name} {use.version or use.first.wanted} ({use.ecosystem}) is far behind its latest release",
            use.places,
            f"{use.name} {held}; the latest release, {newer[-1].version}, is {distance} ahead.",
            f"Upgrade {use.name} towards {newer[-1].version}, or say beside the requirement why it is held back.",
            use.first.still_there,
            [use.name],
        )


def _withdrawn(use: Use, current: Release, others: list[Release]) -> Proposal:
    rule, word = _WITHDRAWALS.get(use.ecosystem, (YANKED, "yanked"))
    reason = f': "{shorten(current.withdrawn, 200)}"' if current.withdrawn else ""
    return rule.finding(
        f"{use.name} {use.version or use.first.wanted} ({use.ecosystem}) is {word}",
        use.places,
        f"The publisher of {use.name} {word} {current.version}{reason}.",
        f"Move to {others[0].version}, the nearest release that is not {word}."
        if others
        else f"Replace {use.name}: all its releases are {word}.",
        use.first.still_there,
        [use.name],
    )


def _may_move(use: Use) -> bool:
    """The versions of type stubs follow what they describe, such as the oldest Node that is supported."""
    is_free = not any(dependency.held for dependency in use.pins) and any(
        not dependency.held for dependency in use.declarations
    )
    return is_free and not use.name.startswith(("@types/", "types-"))


def _distance(current: Release, newer: list[Release]) -> str:
    """How far behind it is, in words; "" if not far."""
    latest = newer[-1]
    years = (latest.date - current.date).days // 365 if latest.date and current.date else None
    majors = latest.number.major - current.number.major
    if _is_calendar(latest):
        years, majors = (majors if years is None and _is_calendar(current) and majors < 100 else years), 0
    # Some projects raise the major version every few weeks.
    if (majors >= _FAR_MAJORS and years != 0) or (majors == 2 and (years or 0) >= 2):
        return f"{majors} major versions"
    features = [release for release in newer if release.number.release[:2] != current.number.release[:2]]
    # A package that woke up last month has not been ignored for years.
    available = min((release.date for release in features if release.date), default=None)
    is_news = len(features) < 3 and available and (datetime.now(UTC) - available).days < 365
    return f"{years} years" if years and years >= _FAR_YEARS and features and not is_news else ""


def _is_calendar(release: Release) -> bool:
    major = release.number.major
    return 1990 < major < 2100 or major > 19900000 or bool(release.date and major == release.date.year % 100)
