"""What a caller asks of `discover`, and the settings that come from the environment."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from outrider.base.confinement import DATABASE_LOGIN
from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.checks.records import Checked
from outrider.discover.specialists.records import Lineup

STAGES = ("dedup", "finalize", "full")
PREFIXES = ("OUTRIDER_", "AUTOSPEC_EXPLORE_")

_LONGEST_PROMPT = 20_000


class Reach(Struct, frozen=True):
    """Who and what a cycle may draw on, beside its researchers."""

    lineup: Lineup = Lineup()
    allowlist: tuple[str, ...] = ()  # empty leaves it to the config
    userspace: bool = True


class Order(NamedTuple):
    prompt: str
    folder: Path
    sources: tuple[str, ...] = ()
    most: int | None = None  # the cap; None leaves it to the config
    internet: bool = True
    since: str | None = None
    budget_tokens: int | None = None
    stage: str = "full"
    deduped_in: Path | None = None
    file: bool = False
    allow_unverified: bool = False
    unattended: bool = False  # nothing unverified comes through
    visit: int = 0  # a loop's count of its rounds; with it, an agent reads no source again that has not changed
    reach: Reach = Reach()
    checks: tuple[Checked, ...] = ()  # of a loop's validation sweep

    def check(self) -> None:
        self.reach.lineup.check()
        if len(self.prompt) > _LONGEST_PROMPT or "\0" in self.prompt:
            raise UsageError(f"The prompt must be text of at most {_LONGEST_PROMPT:,} characters: shorten it.")
        if (self.most or 0) < 0 or (self.budget_tokens is not None and self.budget_tokens < 1):
            raise UsageError("The cap must be at least 0, and the budget at least 1.")
        if self.stage == "finalize" and not self.deduped_in:
            raise UsageError("--stage finalize goes on from a file: name it with --deduped-in.")
        if self.stage != "finalize" and self.deduped_in:
            raise UsageError("--deduped-in is read only by --stage finalize: add that, or leave it out.")
        if self.stage == "dedup" and self.file:
            raise UsageError("--stage dedup stops before anything can be filed: leave --file out.")


class Tuning(NamedTuple):
    """Each is the variable of its name in capitals, after either prefix."""

    gap_claiming_sources: frozenset[str]
    saturation_fraction: float
    min_confidence: float
    verify_cmd: str
    verify_verdicts: str
    autonomous: bool
    style_proof_cmd: str
    trend_min_recurrence: int  # checked with the rest; the researcher that needs it reads it for itself

    @classmethod
    def from_environment(cls) -> "Tuning":
        claiming = setting("GAP_CLAIMING_SOURCES", "source-analysis,self-leverage")
        return cls(
            frozenset(names_in(claiming)),
            _fraction("SATURATION_FRACTION", 0.4),
            _fraction("MIN_CONFIDENCE", 0.3),
            setting("VERIFY_CMD"),
            setting("VERIFY_VERDICTS"),
            setting("AUTONOMOUS").lower() not in ("", "0", "false", "no", "off"),
            setting("STYLE_PROOF_CMD"),
            least_recurrence(),
        )


def setting(name: str, default: str = "") -> str:
    given = [os.environ[prefix + name].strip() for prefix in PREFIXES if prefix + name in os.environ]
    return next(filter(None, given), "") if given else default


def names_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower().replace(",", " ").split()))


def hosts_in(typed: Iterable[str]) -> tuple[str, ...]:
    """An address stands for its host."""
    hosts = []
    for each in names_in(",".join(typed)):
        if not (found := re.fullmatch(r"(?:https?://)?(?:\*?\.)?([\w.-]*\w|\[[\da-f:]+\])\.?(?::\d+)?/?", each)):
            raise UsageError(f"{shorten(each, 60)!r} in the internet allowlist is no host: write it as example.org.")
        hosts.append(found[1].strip("[]"))
    return tuple(hosts)


def for_commands(**settings: str) -> dict[str, str]:
    """The environment, with these settings and those that the user made in both spellings."""
    made = {name.upper(): setting(name.upper()) for name in Tuning._fields if setting(name.upper())}
    both = {prefix + name: value for prefix in PREFIXES for name, value in (made | settings).items()}
    return {name: value for name, value in os.environ.items() if name not in DATABASE_LOGIN} | both


def least_recurrence() -> int:
    typed = setting("TREND_MIN_RECURRENCE") or os.environ.get("AUTOSPEC_TREND_MIN_RECURRENCE", "").strip() or "2"
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", typed):
        raise UsageError(f"OUTRIDER_TREND_MIN_RECURRENCE must be a whole number from 1 up, not {shorten(typed, 40)!r}.")
    return int(typed)


def _fraction(name: str, default: float) -> float:
    try:
        if 0 <= (value := float(setting(name) or default)) <= 1:
            return value
    except ValueError:
        pass
    raise UsageError(f"OUTRIDER_{name} must be a number from 0 to 1, not {shorten(setting(name), 40)!r}.")
