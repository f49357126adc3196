"""Routing a fleet's findings as `outrider repositories` does, and filing them there."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from outrider.discover.organisation.families import Names
from outrider.discover.organisation.records import Listed, Organisation, Reported, Routing
from outrider.discover.organisation.routing import route
from outrider.discover.records import Proposal
from outrider.fleet.records import Harvest, Member, Orders
from outrider.index.manifests import reader_for
from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.records import Manifest
from outrider.workbench.objects import Objects

_README_KEPT = 3000


def described(name: str, objects: Objects) -> Listed:
    """By the files at its root. Whether it is archived, only its host knows."""
    paths = objects.word("ls-tree", "-z", "--name-only", "HEAD").split("\0")
    readme = min((path for path in paths if path.lower().partition(".")[0] == "readme"), key=len, default="")
    manifests = list(_manifests(paths, lambda path: objects.read("HEAD", path)))
    return Listed(
        name,
        pushed_at=objects.word("log", "-1", "--format=%cI", "HEAD"),
        readme=objects.read("HEAD", readme)[:_README_KEPT] if readme else "",
        packages=tuple(sorted({manifest.name for manifest in manifests if manifest.name})),
        dependency_references=tuple(
            sorted(
                {dependency.name for manifest in manifests for dependency in manifest.dependencies if dependency.direct}
            )
        ),
    )


def _manifests(paths: Sequence[str], read: Callable[[str], str]) -> Iterator[Manifest]:
    for path in paths:
        if (reader := reader_for(path)) and "lock" not in path:
            with suppress(ValueError, SyntaxError, RecursionError):  # `dependency-health` reports that
                yield from filter(None, [reader(ManifestText(path, read(path)))])


def is_archived(member: Member, orders: Orders) -> bool:
    told = _told(member, orders.organisation, Names(orders.organisation))
    return bool(told and not told.takes_issues)


def routing_of(members: Sequence[Member], harvests: Mapping[str, Harvest], orders: Orders) -> Routing:
    """One that could not be cloned can't be filed in, so it is no target."""
    names, listed, findings = Names(orders.organisation), [], []
    for member in members:
        if not (own := (harvest := harvests[member.key]).listed):
            continue
        if told := _told(member, orders.organisation, names):
            own = replace(own, **{name: value for name in told.__struct_fields__ if (value := getattr(told, name))})
        listed.append(replace(own, name=member.name))
        findings += [
            Reported(member.name, proposal.fingerprint, proposal.title, proposal.evidence)
            for proposal in harvest.proposals
        ]
    return route(Organisation(tuple(listed), tuple(findings)))


def to_be_filed(
    routing: Routing, members: Sequence[Member], harvests: Mapping[str, Harvest]
) -> dict[str, list[Proposal]]:
    """What was found in surveys, by the key of the member that it is routed to."""
    named, found = {member.name: member for member in members}, defaultdict(list)
    for routed in routing.routed_findings:
        origin, target = named[routed.repository], named[routed.target_repository]
        proposal = next(found for found in harvests[origin.key].proposals if found.fingerprint == routed.fingerprint)
        if not origin.is_tried and (origin is target or not proposal.adopts):
            found[target.key].append(proposal if origin is target else _from_elsewhere(proposal, origin))
    return found


def _from_elsewhere(proposal: Proposal, origin: Member) -> Proposal:
    """Its places and its gap are in other files, so only a failing test can show that it holds here too."""
    evidence = "; ".join(instance.evidence for instance in proposal.instances or (proposal,))
    evidence = f"Found in {origin.name}, which this repository stands for: {evidence}"
    return replace(proposal, evidence=evidence[:20_000], locations=(), gap_check=None, instances=(), gap_checks=())


def _told(member: Member, organisation: Sequence[Listed], names: Names) -> Listed | None:
    places = (names.find(name) for name in (member.name, member.typed))
    return next((organisation[at] for at in places if at is not None), None)
