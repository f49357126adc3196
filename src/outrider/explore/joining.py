"""Setting the synthesis' findings beside the explorers': who reached each, and what the synthesis left out."""

from collections.abc import Mapping
from typing import NamedTuple

from outrider.explore.notes import Checked, Notes


class Joined(NamedTuple):
    findings: list[Checked]  # those that more explorers reached come first
    further: list[Checked]  # the explorers' checked facts that no finding stands for
    unverified: list[Checked]


def join(synthesis: Notes, notes: Mapping[str, Notes]) -> Joined:
    def credited(checked: Checked) -> Checked:
        keys = (key for key, own in notes.items() if any(map(checked.overlaps, own.findings)))
        return checked._replace(explorers=tuple(keys))

    def by_support(findings: list[Checked]) -> list[Checked]:
        return sorted(map(credited, findings), key=lambda check: (-len(check.explorers), not check.is_fact))

    findings = [check for check in synthesis.findings if not check.problem]
    facts = [check for check in findings if check.is_fact]
    further: dict[tuple[str, str], Checked] = {}
    unverified: dict[tuple[str, str], Checked] = {}
    for key, own in [*notes.items(), ("synthesis", synthesis)]:
        for check in own.findings:
            same = (check.finding.claim, check.finding.path)
            if check.problem:
                keys = unverified[same].explorers if same in unverified else ()
                unverified[same] = check._replace(explorers=tuple(dict.fromkeys([*keys, key])))
            elif check.is_fact and not any(_stands_for(fact, check) for fact in facts):
                further.setdefault((same[0], f"{same[1]}:{check.finding.start}"), check)
    return Joined(by_support(findings), by_support(list(further.values())), list(unverified.values()))


def _stands_for(fact: Checked, other: Checked) -> bool:
    return fact.overlaps(other) and (
        fact.finding.quote in other.finding.quote or other.finding.quote in fact.finding.quote
    )
