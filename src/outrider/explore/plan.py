"""Giving each explorer an angle, and its own slice of the reading list."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from outrider.explore.survey import Survey
from outrider.explore.team import Member
from outrider.find.records import Entry, UsesListed

_MOST_ENTRIES = 30  # for one explorer


class Angle(NamedTuple):
    role: str
    brief: str
    cues: str  # a pattern for goals that ask for it


TRACING = Angle(
    "symbol and call tracing",
    "Follow the main definitions step by step: what each does, what it calls, and with which values.",
    r"\b(?:where|trace|calls?|why|bug|fails?|crash\w*)\b",
)
ARCHITECTURE = Angle(
    "architecture and data flow",
    "Work out the parts and their boundaries, and how data enters, changes and leaves.",
    r"\b(?:architecture|data.?flow|flows?|interact\w*|structure\w*|design|overview)\b",
)
USAGE = Angle(
    "usage",
    "Find the entry points and callers: who uses this code, how, and what they rely on.",
    r"\b(?:usages?|used|callers|who)\b",
)
TESTS = Angle(
    "tests and config",
    "Find what the tests pin down and what they leave out, and which settings change the behaviour.",
    r"\b(?:tests?|tested|config\w*|settings?)\b",
)
FAILURES = Angle(
    "errors and edge cases",
    "Find what can go wrong: checks on input, errors raised and caught, limits, timeouts, and who is trusted.",
    r"\b(?:security\S*|audit|vulnerab\w+|edge cases?|error handling)\b",
)
STATE = Angle(
    "types and state",
    "Find the types and the stored state: what they hold, who changes them, and what must stay true.",
    r"\b(?:schema|state|data model|concurren\w+|races?)\b",
)
GAPS = Angle("gap filling", "Earlier explorers cited nothing in these files. Find what they add to the goal.", "")
_ANGLES = (TRACING, ARCHITECTURE, USAGE, TESTS, FAILURES, STATE)


class Assignment(NamedTuple):
    member: Member
    angle: Angle
    entries: list[Entry]
    exclusions: list[str]  # the files of the others


def first_wave(members: Sequence[Member], survey: Survey) -> list[Assignment]:
    title = survey.found.query.strip().partition("\n")[0]

    def fit(angle: Angle) -> tuple[bool, bool]:
        return not re.search(angle.cues, survey.viewpoint, re.I), not re.search(angle.cues, title, re.I)

    angles = sorted(_ANGLES, key=fit)[: len(members)]
    slices: dict[Angle, list[Entry]] = {angle: [] for angle in angles}
    required = {entry.path for entry in survey.found.files}
    for entry in survey.entries if angles else ():
        natural = _natural_angle(entry, survey)
        # What only a higher level lists is for the explorer whose angle it is.
        if natural in slices or entry.path in required:
            readers = [angle for angle in angles if angle not in (TESTS, USAGE)] or angles
            least_busy = min(readers, key=lambda reader: len(slices[reader]))
            slices[natural if natural in slices else least_busy].append(entry)
    for own in slices.values():
        if not own and len(largest := max(slices.values(), key=len)) > 1:
            own += largest[-(len(largest) // 2) :]
            del largest[-len(own) :]
    # With fewer files than explorers, the rest look at the core from their own angles.
    core = [entry for entry in survey.found.files if entry.priority == "must"]
    return _assigned(members, [(angle, own or core) for angle, own in slices.items()])


def gap_wave(members: Sequence[Member], uncovered: list[Entry]) -> list[Assignment]:
    return _assigned(members, [(GAPS, uncovered[at :: len(members)]) for at in range(len(members))])


def _natural_angle(entry: Entry, survey: Survey) -> Angle | None:
    if entry.priority == "must":
        return None
    if survey.roles.get(entry.path) in ("test", "config"):
        return TESTS
    return USAGE if isinstance(entry.relation, UsesListed) else None


def _assigned(members: Sequence[Member], slices: list[tuple[Angle, list[Entry]]]) -> list[Assignment]:
    slices = [(angle, own[:_MOST_ENTRIES]) for angle, own in slices]
    everyones = dict.fromkeys(entry.path for _, own in slices for entry in own)
    return [
        Assignment(member, angle, own, [path for path in everyones if all(path != entry.path for entry in own)])
        for member, (angle, own) in zip(members, slices, strict=True)
    ]
