"""The command line: it parses, calls and presents. Commands are imported only when they run."""

import atexit
import gc
import importlib
import io
import os
import sys

import click

from outrider.base.errors import OutriderError
from outrider.base.text import printable

# Each is the function of that name in the module given.
_COMMANDS = {
    "find": "find", "symbol": "symbol", "index": "index",
    "explore": "explore", "explorations": "explorations", "plan": "explorations",
    "request": "issues", "discover": "discover", "dismiss": "ledger", "ledger": "ledger", "constitution": "ledger",
    "specialists": "specialists", "style": "style", "trends": "trends", "validate": "sweeps", "repositories": "sweeps",
    "issues": "issues", "queue": "issues",
    "loop": "loop", "fix": "loop", "run": "loop", "status": "loop", "stop": "loop", "resume": "loop",
    "sandbox": "sandbox", "qa": "sandbox", "promote": "sandbox", "reject": "sandbox", "discard": "sandbox",
    "mcp": "serve", "dashboard": "serve", "install": "skills", "update": "skills", "uninstall": "skills",
    "completion": "setup", "doctor": "setup", "init": "setup", "trust": "setup",
}  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except OutriderError as error:
            click.echo(f"outrider: {printable(str(error))}", err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            # The reader has all that it wants. Python flushes once more at exit, so that must go somewhere.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="outrider", prog_name="outrider")
def outrider() -> None:
    """Outrider goes ahead of you into a codebase and says what to read."""


def main() -> None:
    gc.set_threshold(100_000)  # a short run makes many objects and few cycles
    atexit.register(gc.freeze)  # nor need they be searched for cycles at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    outrider(prog_name="outrider")
