"""Who explores, and who synthesizes."""

import re
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from outrider.agents.provider import Provider
from outrider.agents.providers.table import preferred_synthesizers, usual_explorers
from outrider.agents.roster import Roster
from outrider.base.config.reading import AGENT_NAME
from outrider.base.config.settings import MOST_EXPLORERS, Participant, Tier
from outrider.base.errors import UsageError
from outrider.base.text import shorten

BUILT_IN = "index"
_TIERS: dict[str, Tier] = {"a": "A", "b": "B", "default": "default"}


class Member(NamedTuple):
    key: str
    provider: str
    tier: Tier
    agent: Provider | None  # None for the built-in explorer, and for a missing agent
    absence: str = ""  # why it is skipped


def participants(named: str, configured: dict[str, Participant], roster: Roster) -> dict[str, Participant]:
    """`named` is what `--agents` was given."""
    chosen = _parse(named, configured) if named.strip() else configured
    wanted = {name: participant for name, participant in chosen.items() if participant.count}
    if (count := sum(participant.count for participant in wanted.values())) > MOST_EXPLORERS:
        source = "--agents" if named.strip() else "[explore.agents] in the config"
        raise UsageError(f"{source} asks for {count} explorers, and the limit is {MOST_EXPLORERS}: lower a count.")
    if wanted:
        return wanted
    # A count of 0 alone takes an agent out of the usual team.
    names = usual_explorers([name for name in roster.in_use if name not in chosen])
    return dict.fromkeys(names[:MOST_EXPLORERS], Participant()) or {BUILT_IN: Participant(tier="default")}


def members(chosen: dict[str, Participant], roster: Roster) -> list[Member]:
    team: list[Member] = []
    for name, participant in chosen.items():
        absence = "" if name == BUILT_IN else roster.why_not(name)
        for _ in range(1 if name == BUILT_IN else participant.count):
            key = next_key(name, [*(member.key for member in team), *(other for other in chosen if other != name)])
            team.append(Member(key, name, participant.tier, roster.in_use.get(name), absence))
    return team


def again(finished: Sequence[Member], count: int, taken: Sequence[str]) -> list[Member]:
    """Further explorers, from the providers that have shown that they work."""
    team: list[Member] = []
    for member in islice(cycle(finished), count):
        team.append(member._replace(key=next_key(member.provider, [*taken, *(other.key for other in team)])))
    return team


def next_key(name: str, taken: Sequence[str]) -> str:
    # An explorer's notes are explore-KEY.md, so "report" would take the report's place.
    keys = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 3)))
    return next(key for key in keys if key not in (*taken, "report"))


def synthesizers(roster: Roster, done: Sequence[Member]) -> list[Provider]:
    """In the order to try them: the preferred one, then the others as they finished. None after the index alone."""
    finished = [member.agent for member in done if member.agent]
    if not finished:
        return []
    preferred = [roster.in_use[name] for name in preferred_synthesizers() if name in roster.in_use]
    return list(dict.fromkeys([*preferred, *finished]))


def _parse(named: str, configured: dict[str, Participant]) -> dict[str, Participant]:
    chosen: dict[str, Participant] = {}
    for item in filter(None, map(str.strip, named.lower().split(","))):
        match = re.fullmatch(rf"({AGENT_NAME.pattern})(?: *: *(\d{{1,4}}))?(?: *: *(a|b|default))?", item)
        if not match:
            raise UsageError(f"--agents can't take {shorten(item, 40)!r}: write NAME, NAME:COUNT or NAME:COUNT:TIER.")
        name, usual = match[1], configured.get(match[1], Participant())
        count = int(match[2] or 1) + (chosen[name].count if name in chosen else 0)
        chosen[name] = Participant(count, _TIERS[match[3]] if match[3] else usual.tier)
    return chosen
