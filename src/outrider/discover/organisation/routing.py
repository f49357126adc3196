"""Where findings are to be filed. All filing across repositories goes through here."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import asdict

from outrider.discover.organisation.families import Names, families_of
from outrider.discover.organisation.records import Organisation, Reported, Routed, Routing, Unrouted


def route(organisation: Organisation) -> Routing:
    repositories, names = organisation.repositories, Names(organisation.repositories)
    families = families_of(repositories, names)
    targets = {name: family.target for family in families for name in family.members}
    merged: defaultdict[tuple[str, str], list[Reported]] = defaultdict(list)
    unrouted = []
    for finding in organisation.findings:
        if (at := names.find(finding.repository)) is None:
            unrouted.append(Unrouted(**asdict(finding), reason="its repository is not in the list"))
        elif target := targets[repositories[at].name]:
            merged[target, finding.fingerprint].append(finding)
        else:
            unrouted.append(Unrouted(**asdict(finding), reason="its repository is archived, and has no live successor"))
    return Routing(
        canonical_targets=tuple(sorted(family.target for family in families if family.target)),
        do_not_file_by_default=tuple(sorted(listed.name for listed in repositories if not listed.takes_issues)),
        routed_findings=tuple(_routed(target, findings, names) for (target, _), findings in merged.items()),
        unrouted_findings=tuple(unrouted),
        families=tuple(families),
    )


def family_lines(routing: Routing) -> Iterator[str]:
    for family in routing.families:
        if len(family.members) < 2:
            continue
        others = ", ".join(member for member in family.members if member != family.target)
        yield f"{family.target or '(none is live)'} stands for {others}: {'; '.join(family.reasons[:3])}"


def _routed(target: str, findings: list[Reported], names: Names) -> Routed:
    """The target's own finding leads, since its evidence is about the files that will be changed."""
    first = min(findings, key=lambda finding: names.find(finding.repository) != names.find(target))
    return Routed(target, first.repository, first.fingerprint, first.title, first.evidence, tuple(findings))
