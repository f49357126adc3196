"""The `outrider` command. Its commands are imported only when they run."""

import importlib
import inspect
from typing import NamedTuple

import click

from outrider.cli.output import exit_on_failure


class _Row(NamedTuple):
    module: str  # in this package; the command is its function of the same name
    summary: str  # one line of `--help` at 80 columns


_BY_JOB = {
    "Read the code": {
        "find": _Row("find", "Say what to read for a question, a name or a bug report."),
        "symbol": _Row("symbol", "Show a name's definition, callers, callees and tests."),
        "explore": _Row("explore", "Send agents through the code, and check what they cite."),
    },
    "Find work": {
        "hunt": _Row("hunt", "Find real bugs, each with a reproduction that was run."),
        "discover": _Row("discover", "Find work worth doing, by reading the code."),
        "findings": _Row("findings", "List, show and rerun what has been found."),
        "dismiss": _Row("ledger", "Never show a finding again."),
    },
    "Fix it": {
        "fix": _Row("loop", "Turn one known bug into one proven commit on a sandbox."),
        "loop": _Row("loop", "Find work, prove each fix, and merge it into a sandbox."),
        "run": _Row("loop", "Work off the admitted issues, with no research."),
        "status": _Row("status", "Show the loop, its sandbox and its issues."),
        "stop": _Row("loop", "Stop this repository's loop."),
        "resume": _Row("loop", "Go on with a run that was stopped, paused or killed."),
        "schedule": _Row("schedule", "Print a systemd or launchd unit that starts a run at night."),
    },
    "Review the fixes": {
        "dashboard": _Row("serve", "Review changes and findings in a browser, and decide."),
        "review": _Row("review", "Do the same in a terminal."),
        "qa": _Row("sandbox", "Run the [qa] checks on the sandbox's head."),
        "promote": _Row("sandbox", "Merge the sandbox into its base."),
        "reject": _Row("sandbox", "Revert one change on the sandbox, and say why."),
        "discard": _Row("sandbox", "Delete the sandbox branch."),
        "sandbox": _Row("sandbox", "Make a sandbox branch, or return to one."),
    },
    "Set up": {
        "doctor": _Row("setup", "Show what works here, and the remedy for what does not."),
        "init": _Row("setup", "Write a commented .outrider/config.toml."),
        "trust": _Row("setup", "Let this repository's config run commands and name servers."),
        "install": _Row("skills", "Add Outrider's skills and MCP server to your agent CLIs."),
        "update": _Row("skills", "Write the installed skills again."),
        "uninstall": _Row("skills", "Take out of the agent CLIs what `install` put there."),
        "mcp": _Row("serve", "Serve Outrider's tools to a coding agent."),
        "completion": _Row("setup", "Print the script that completes commands in a shell."),
        "index": _Row("index", "Bring the index up to date."),
    },
    "Keep issues and explorations": {
        "issues": _Row("issues", "List, file, approve and close issues."),
        "queue": _Row("issues", "Show which issues may be worked on."),
        "explorations": _Row("explorations", "List, show and archive explorations."),
        "plan": _Row("explorations", "Write a spec from an exploration's report."),
        "request": _Row("issues", "File an issue from an exploration's report."),
    },
    "Steer the research": {
        "ledger": _Row("ledger", "Show each proposal's fate, and each source's weight."),
        "constitution": _Row("constitution", "Show the rules that a proposal must meet."),
        "specialists": _Row("specialists", "Name the repository's domains and their specialists."),
        "style": _Row("style", "Take stock of a front end's colours, spacing and type."),
        "trends": _Row("trends", "Show what keeps coming up in your feeds and notes."),
    },
    "Work on many repositories": {
        "fleet": _Row("fleet", "Run the loop on many repositories, with one budget."),
        "worker": _Row("fleet", "Run a fleet's tasks with this machine's agents."),
        "repositories": _Row("repositories", "Group an organisation's repositories into families."),
        "validate": _Row("validate", "Run each repository's and module's own check command."),
    },
}
_COMMANDS = {name: row for rows in _BY_JOB.values() for name, row in rows.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (row := _COMMANDS.get(cmd_name)):
            return None
        command: click.Command = getattr(importlib.import_module(f"outrider.cli.{row.module}"), cmd_name)
        command.short_help = row.summary
        if isinstance(command, click.Group):
            for subcommand in command.commands.values():
                subcommand.short_help = _first_paragraph(subcommand)  # which click then wraps, and does not cut
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for job, rows in _BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), row.summary) for name, row in rows.items()])

    def invoke(self, ctx: click.Context) -> None:
        with exit_on_failure():
            super().invoke(ctx)


def _first_paragraph(command: click.Command) -> str:
    return " ".join(inspect.cleandoc(command.help or "").partition("\n\n")[0].split())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="outrider", prog_name="outrider")
def outrider() -> None:
    """Outrider goes ahead of you into a codebase and says what to read."""
