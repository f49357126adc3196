"""Pattern synthesis: findings of one kind become one structural fix."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.agents.records import AgentError
from outrider.base.text import shorten
from outrider.discover.evidence import digest
from outrider.discover.filters.dedup import norm_title
from outrider.discover.filters.rank import COSTS, ranked
from outrider.discover.records import Proposal
from outrider.find.query import topic_terms
from outrider.index.disk_files import Files

_MEMORY = "docs/memory/"
_MANY = 10  # instances that make more than a small job
_MOST_CLUSTERED = 40


class Cluster(Struct):
    members: tuple[int, ...]
    cause: str
    guard: str


class Clusters(Struct):
    clusters: tuple[Cluster, ...]


class _Theme(NamedTuple):
    path: str
    terms: frozenset[str]  # of its name, or of its title
    text: str


def synthesize(
    proposals: Sequence[Proposal], files: Files, panel: Panel, is_minor: Callable[[Proposal], bool]
) -> list[Proposal]:
    """`proposals` are in rank order. An adopted issue stays as it is, and what is minor joins no other rule."""
    by_rule: dict[str, list[Proposal]] = {}
    for proposal in proposals:
        by_rule.setdefault("" if proposal.adopts else proposal.rule.lower(), []).append(proposal)
    groups = [group for rule, group in by_rule.items() if rule and len(group) > 1]
    found = [structural(group) for group in groups]
    alone = [
        proposal
        for proposal in proposals
        if proposal.adopts or not proposal.rule or len(by_rule[proposal.rule.lower()]) == 1
    ]
    free = [proposal for proposal in alone if not proposal.adopts and not is_minor(proposal)]
    for group, cluster in _by_cause(free[:_MOST_CLUSTERED], panel):
        cause, guard = (shorten(files.cleaner.text(text), 400) for text in (cluster.cause, cluster.guard))
        found.append(structural(group, guard, f"They share one cause: {cause}"))
        alone = [proposal for proposal in alone if proposal not in group]
    themes = list(_themes(files))
    return found + [_with_theme(proposal, themes) for proposal in alone]


def structural(instances: Sequence[Proposal], guard: str = "", why: str = "") -> Proposal:
    first, *others = instances = ranked(instances)
    kind = f"every instance of {first.rule}" if first.rule else "every instance"
    guard = guard or next(
        (proposal.guard for proposal in instances if proposal.guard), f"One test or lint rule that fails on {kind}."
    )
    title = shorten(first.title, 200) + (f" (and {len(others)} more of its kind)" if others else "")
    sizes = [proposal.estimated_complexity for proposal in instances]
    fingerprints = tuple(proposal.fingerprint for proposal in instances)
    return Proposal(
        title=title,
        evidence="\n".join(
            [*(proposal.evidence for proposal in instances), f"The guard that would catch them all: {guard}"]
        ),
        estimated_complexity=max([*sizes, "medium"] if len(instances) > _MANY else sizes, key=lambda size: COSTS[size]),
        confidence=min(proposal.confidence for proposal in instances),
        source=first.source,
        severity=first.severity,
        named_consumer=next((proposal.named_consumer for proposal in instances if proposal.named_consumer), ""),
        rule=first.rule if all(proposal.rule.lower() == first.rule.lower() for proposal in others) else "",
        why=why or first.why,
        next_step="Fix each instance, and add the guard." if others else first.next_step,
        guard=guard,
        locations=tuple(place for proposal in instances for place in proposal.locations[:1]),
        foreign=any(proposal.foreign for proposal in instances),
        extra={} if others else first.extra,
        norm_title=norm_title(title),
        fingerprint=digest(*sorted(fingerprints)) if others else first.fingerprint,
        verdict=first.verdict if all(proposal.verdict == first.verdict for proposal in others) else "unverified",
        reason=first.reason,
        instances=tuple(instances),
        fingerprints=fingerprints,
        gap_checks=tuple(proposal.gap_check for proposal in instances if proposal.gap_check is not None),
    )


def _by_cause(proposals: Sequence[Proposal], panel: Panel) -> Iterator[tuple[list[Proposal], Cluster]]:
    if len(proposals) < 2 or not panel.agents:
        return
    listed = "\n".join(
        f"{at}. {proposal.title}\n   {shorten(proposal.evidence, 400)}" for at, proposal in enumerate(proposals, 1)
    )
    try:
        answer, _ = panel.ask(Question("cluster", "B", "none", {}, listed), Clusters)
    except AgentError as error:
        panel.warn(f"Findings were not grouped by root cause ({error}).")
        return
    free = dict(enumerate(proposals, 1))
    for cluster in answer.clusters:
        if len(members := free.keys() & cluster.members) > 1 and cluster.guard.strip():
            yield [free.pop(number) for number in sorted(members)], cluster


def _themes(files: Files) -> Iterator[_Theme]:
    for path in files.paths:
        if path.lower().startswith(_MEMORY) and path.lower().endswith((".md", ".txt")):
            text = "\n".join(files.lines(path)).lower()
            name = re.sub(r"^(?:feedback|lesson|project)[_-]|[\d_-]", " ", path.rpartition("/")[2].rpartition(".")[0])
            for title in (name, *re.findall(r"^(?:#+|name:|title:) +(.+)", text, re.MULTILINE)):
                yield _Theme(path, frozenset(topic_terms(title)), text)


def _with_theme(proposal: Proposal, themes: Sequence[_Theme]) -> Proposal:
    """A note matches if it names the rule, or if most of a title's words are the proposal's too."""
    if proposal.adopts:
        return proposal
    words = set(topic_terms(f"{proposal.title} {proposal.rule}")) if themes else set()
    rule = re.compile(rf"(?<![\w-]){re.escape(proposal.rule.lower())}(?![\w-])")
    for theme in themes:
        shared = len(words & theme.terms)
        is_named = re.search(r"[\d_-]", proposal.rule) and rule.search(theme.text)
        if is_named or (shared >= 2 and 3 * shared >= 2 * len(theme.terms)):
            found = structural([proposal], why=f"{proposal.why} It is a recurring theme: see {theme.path}.".strip())
            return replace(found, evidence=f"{found.evidence}\nThe recurring theme: {theme.path}")
    return proposal
