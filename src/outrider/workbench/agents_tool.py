"""The one way in which an editing agent runs a command: in its worktree, as the gate would."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from outrider.workbench.running import BUILDS_OF_AGENTS, Halted
from outrider.workbench.suite import Suite

_OUTPUT_KEPT = 16_000


class AgentsTool:
    """`suite` has lent its worktree, with the files of `tree`."""

    def __init__(self, suite: Suite, tree: str) -> None:
        self._suite, self._tree = suite, tree
        self._built_at = time.time_ns() if suite.is_built_for(tree) else 0
        self._is_first = True

    def __call__(self, command: str, should_stop: Callable[[], bool]) -> tuple[int, str]:
        if self._is_first:
            self._is_first = False
            self._suite.slot.copy_built(self._tree)
            self._copy_the_build_cache()
        try:
            notice = self._rebuild()
            ran = self._suite.runner.for_an_agent(command, should_stop, _OUTPUT_KEPT)
        except Halted:
            return 1, "It was stopped."
        output = f"(only its end)\n{ran.output}" if len(ran.output) > _OUTPUT_KEPT - 10 else ran.output
        return ran.status, "".join(f"{text}\n" for text in (notice, output, ran.fault and f"It {ran.fault}.") if text)

    def _copy_the_build_cache(self) -> None:
        """Once for a repository. Agents have one of their own, which would else begin with the standard library."""
        checks = self._suite.runner.places(self._suite.commands.projects[0]).builds
        if not (agents := checks.with_name(BUILDS_OF_AGENTS)).exists():
            with suppress(OSError), tempfile.TemporaryDirectory(dir=checks.parent) as scratch:
                os.rename(shutil.copytree(checks, f"{scratch}/copy", symlinks=True), agents)

    def _rebuild(self) -> str:
        """What set-up has built from files that the agent has changed since. Gives a notice if that fails."""
        prepared, folder = self._suite.slot.prepared, os.fsencode(self._suite.worktree.folder)
        files = (
            [os.path.join(folder, name) for name in prepared.read] if prepared and prepared.read is not None else None
        )
        if files is not None and all(
            os.path.lexists(file) and os.lstat(file).st_ctime_ns < self._built_at for file in files
        ):
            return ""
        parts, runner = self._suite.commands.projects, self._suite.runner
        faults = [runner.set_up(part, part.rebuild, network=False) for part in parts]
        self._built_at = time.time_ns()
        fault = next(filter(None, faults), "")
        return fault and f"Your changes may not be in what was built, since without the network {fault}\n"
