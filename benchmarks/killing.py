"""What the parts of the crash benchmark share: killing, counting, and looking for what a kill has left."""

import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
from night import Night

LONGEST_RUN = 600  # seconds


@dataclass
class Killer:
    chance: random.Random
    kills_left: int = 0
    tally: Counter[str] = field(default_factory=Counter)

    def outlasts(self, process: subprocess.Popen[bytes], longest: float) -> bool:
        """Waits for a random time up to `longest`, and says whether it still runs. With no kills left, it may end."""
        with suppress(subprocess.TimeoutExpired):
            process.wait(self.chance.uniform(0, longest) if self.kills_left else LONGEST_RUN)
        if process.poll() is None and not self.kills_left:
            self.kill(process)
            raise TimeoutError(f"{process.args!r} hangs")
        return process.returncode is None

    def kill(self, process: subprocess.Popen[bytes], with_descendants: bool = False) -> bool:
        """False if it had ended by itself. Its descendants go with it in a power failure, or with their container."""
        descendants: list[psutil.Process] = []
        if with_descendants and process.poll() is None:
            own = psutil.Process(process.pid)
            own.suspend()  # so that it starts no more
            descendants = own.children(recursive=True)
        process.kill()
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
        return process.wait() < 0

    def count(self, command: str, place: str) -> None:
        self.kills_left -= 1
        self.tally.update(["kills", f"{command}: kills", f"{command}: kills {place}"])


def processes_left(night: Night) -> Iterator[str]:
    """All that it starts inherit its temporary folder, or one inside it."""
    deadline, temporary = time.monotonic() + 10, night.environment["TMPDIR"]
    while True:
        environments = ((each, each.info["environ"] or {}) for each in psutil.process_iter(["environ", "cmdline"]))
        found = [each for each, own in environments if own.get("TMPDIR", "").startswith(temporary)]
        if not found or time.monotonic() > deadline:
            break
        time.sleep(0.05)
    yield from (f"left running: {each.info['cmdline']}" for each in found)


def leftovers(night: Night) -> Iterator[str]:
    """Once a command has come to its end."""
    yield from (f"a worktree is left: {each}" for each in night.git("worktree", "list").splitlines()[1:])
    yield from (f"a ref is left: {each}" for each in night.git("for-each-ref", "refs/outrider").splitlines())
    yield from processes_left(night)
    yield from ["it printed a traceback"] * ("Traceback" in night.log)
    night.git("fsck", "--no-dangling")


def has_a_slot(night: Night, since: float) -> bool:
    """Whether it had opened a worktree for an agent or the tests since that time, and had not closed it."""
    slots = {path.name for path in night.home.glob("cache/loops/*/slots/outrider-*")}
    return any(path.name in slots and path.stat().st_mtime > since for path in night.root.glob(".git/worktrees/*"))
