"""Killing `outrider hunt --file`, and starting it again until it ends by itself."""

import time
from collections.abc import Iterator

from killing import Killer, has_a_slot, leftovers, processes_left
from night import Night

BUGS = 2
TITLES = [f"value_{n} is zero" for n in range(BUGS)]
_PATIENCE = 1.1  # each start gets this much longer, so that one of them ends
HUNT = ("hunt", "--file", "--no-internet")


def survive(night: Night, killer: Killer, longest: float) -> Iterator[str]:
    """The first kill comes up to `longest` seconds after the start. Gives what is wrong."""
    night.plant(0, 0, hidden=BUGS)
    base, kept = night.git("rev-parse", "main"), list[str]()
    while True:
        began, process = time.time(), night.start(*HUNT)
        if not (killer.outlasts(process, longest) and killer.kill(process)):
            break
        longest *= _PATIENCE
        yield from processes_left(night)
        kept_before, kept = kept, _findings(night)
        yield from (f"a finding is lost: {title}" for title in kept_before if title not in kept)
        where = "in a worktree" if has_a_slot(night, began) else "outside a worktree"
        killer.count("hunt", f"{where}, with {len(kept)} of {BUGS} findings kept")
    yield from [f"it ended with status {process.returncode}"] * bool(process.returncode)
    if (kept := _findings(night)) != TITLES:
        yield f"its findings are {kept}"
    if (filed := sorted(issue["title"] for issue in night.json("issues", "list", "--all"))) != TITLES:
        yield f"its issues are {filed}"
    if night.git("rev-parse", "main") != base or night.git("status", "--porcelain"):
        yield "the checkout has changed"
    yield from leftovers(night)
    killer.tally.update({"hunt: hunts": 1, "hunt: bugs filed": len(filed)})


def _findings(night: Night) -> list[str]:
    return sorted(finding["title"] for finding in night.json("findings", "list", "--all"))
