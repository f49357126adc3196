"""Running what the agent asks for, one command at a time."""

import shlex
import threading
from collections.abc import Callable
from pathlib import Path

from outrider.agents.records import RunCommand
from outrider.agents.run_tool.client import NOT_RUN
from outrider.base.secrets import masked

_LONGEST_COMMAND = 100_000  # bytes; Linux takes no argument of over 128 KiB


class Commands:
    def __init__(self, run_command: RunCommand, root: Path) -> None:
        self._run_command, self._root = run_command, root.resolve()
        self._turn = threading.Lock()

    def run(self, command: object, folder: object, should_stop: Callable[[], bool]) -> tuple[int, str]:
        """The exit status and the output. `command` and `folder` are as the agent sent them."""
        if not isinstance(command, str) or not command.strip() or "\0" in command:
            return _not_run("`command` must be a shell command line")
        if len(command.encode(errors="replace")) > _LONGEST_COMMAND:
            return _not_run(f"it is longer than {_LONGEST_COMMAND:,} bytes, so put it in a file and run that")
        with self._turn:
            if should_stop():
                return _not_run("it was stopped")
            try:
                status, output = self._run_command(self._entering(folder) + command, should_stop)
            except Exception as error:  # the agent's call goes on, whatever became of one command
                return _not_run(masked(str(error) or type(error).__name__))
        return (status if status >= 0 else 128 - status), output

    def _entering(self, folder: object) -> str:
        """A first line that leads to the folder, if that lies below the root."""
        if not isinstance(folder, str) or self._root not in Path(folder).parents:
            return ""
        return f"cd {shlex.quote(f'./{Path(folder).relative_to(self._root)}')} || exit\n"


def _not_run(why: str) -> tuple[int, str]:
    return NOT_RUN, f"Outrider could not run the command: {why.rstrip('.')}.\n"
