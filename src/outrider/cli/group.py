"""The `outrider` command. Its commands are imported only when they run."""

import importlib

import click

from outrider.cli.output import exit_on_failure

# Each is the function of that name in the module given.
_COMMANDS = {
    "find": "find", "symbol": "symbol", "index": "index",
    "explore": "explore", "explorations": "explorations", "plan": "explorations",
    "request": "issues", "discover": "discover", "dismiss": "ledger", "ledger": "ledger",
    "findings": "findings", "constitution": "constitution",
    "specialists": "specialists", "style": "style", "trends": "trends",
    "validate": "validate", "repositories": "repositories",
    "issues": "issues", "queue": "issues",
    "loop": "loop", "fix": "loop", "run": "loop", "status": "loop", "stop": "loop", "resume": "loop",
    "sandbox": "sandbox", "qa": "sandbox", "promote": "sandbox", "reject": "sandbox", "discard": "sandbox",
    "fleet": "fleet", "worker": "fleet",
    "mcp": "serve", "dashboard": "serve", "install": "skills", "update": "skills", "uninstall": "skills",
    "completion": "setup", "doctor": "setup", "init": "setup", "trust": "setup",
}  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"outrider.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        with exit_on_failure():
            super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="outrider", prog_name="outrider")
def outrider() -> None:
    """Outrider goes ahead of you into a codebase and says what to read."""
