"""What a caller asks of `discover`."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.discover.lineup import Lineup
from outrider.workbench.validation.records import Checked

if TYPE_CHECKING:
    from outrider.discover.ground import Ground

STAGES = ("dedup", "finalize", "full")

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
    unconfined: bool = False
    ground: "Ground | None" = None  # a loop's; without it, none of the repository's code runs
    budget_usd: float | None = None
    deadline: float = math.inf  # by the monotonic clock; no agent starts after it

    def check(self) -> None:
        self.reach.lineup.check()
        check_prompt(self.prompt)
        if (self.most or 0) < 0 or (self.budget_tokens is not None and self.budget_tokens < 1):
            raise UsageError("The cap must be at least 0, and the budget at least 1.")
        if self.stage == "finalize" and not self.deduped_in:
            raise UsageError("--stage finalize goes on from a file: name it with --deduped-in.")
        if self.stage != "finalize" and self.deduped_in:
            raise UsageError("--deduped-in is read only by --stage finalize: add that, or leave it out.")
        if self.stage == "dedup" and self.file:
            raise UsageError("--stage dedup stops before anything can be filed: leave --file out.")


def check_prompt(prompt: str) -> None:
    if len(prompt) > _LONGEST_PROMPT or "\0" in prompt:
        raise UsageError(f"The prompt must be text of at most {_LONGEST_PROMPT:,} characters: shorten it.")


def names_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower().replace(",", " ").split()))


def hosts_in(typed: Iterable[str]) -> tuple[str, ...]:
    """An address stands for its host."""
    hosts = []
    for name in names_in(",".join(typed)):
        if not (found := re.fullmatch(r"(?:https?://)?(?:\*?\.)?([\w.-]*\w|\[[\da-f:]+\])\.?(?::\d+)?/?", name)):
            raise UsageError(f"{shorten(name, 60)!r} in the internet allowlist is no host: write it as example.org.")
        hosts.append(found[1].strip("[]"))
    return tuple(hosts)
