"""`outrider schedule`."""

import contextlib
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json

if TYPE_CHECKING:
    from outrider.setup.schedule.records import Schedule

_COMMANDS = ("loop", "run", "fix", "resume", "hunt", "fleet")
_OWN_OPTIONS = ("--at", "--days", "--format", "--name", "--script")


def _without_own_options(context: click.Context, parameter: click.Parameter, typed: tuple[str, ...]) -> tuple[str, ...]:
    """Else click would say that an option is missing, or does not exist, which the user has just typed."""
    for word in takewhile(lambda word: word != "--", typed):
        if (option := word.partition("=")[0]) in _OWN_OPTIONS:
            raise UsageError(f"{option} is an option of schedule: put it before the command that is to run.")
    return typed


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("typed", nargs=-1, required=True, callback=_without_own_options, metavar="COMMAND [ARGS]...")
@click.option("--at", required=True, metavar="TIME", help="The local time of day, such as 22:30 or 10:30pm.")
@click.option("--days", default="daily", metavar="DAYS", help="Such as mon-fri or sat,sun; daily unless set.")
@click.option(
    "--format",
    "scheduler",
    type=click.Choice(("systemd", "launchd"), case_sensitive=False),
    help="By default launchd on macOS, and systemd elsewhere.",
)
@click.option("--name", default="", metavar="NAME", help="Of the unit; by default after the command and the folder.")
@click.option("--script", "as_script", is_flag=True, help="Print a shell script that saves and installs the files.")
@folder_option
@json_option
def schedule(
    typed: tuple[str, ...],
    at: str,
    days: str,
    scheduler: str | None,
    name: str,
    as_script: bool,
    folder: Path,
    as_json: bool,
) -> None:
    """Print a systemd timer or a launchd agent that starts a run at a time of day. It installs nothing.

    COMMAND is loop, run, fix, resume, hunt or fleet. All that follows it is its own, and is checked now:
    `outrider schedule --at 22:30 loop "harden the parser" --budget-hours 6`.
    """
    from outrider.setup.schedule.checking import checked_settings
    from outrider.setup.schedule.planning import name_for, plan
    from outrider.setup.schedule.records import script_lines
    from outrider.setup.schedule.times import times_from

    if as_script and as_json:
        raise UsageError("--script can't go with --json: choose one.")
    times, folder = times_from(at, days), folder.resolve()
    words = list(typed[1:] if typed[0] == "outrider" and typed[1:] else typed)
    with contextlib.chdir(folder):
        parsed = _parsed(words)
        command, prompt = parsed.command_path.partition(" ")[2], " ".join(parsed.params.get("words", ())).strip()
        settings = checked_settings(command, parsed.params, prompt, notify)
        name = name or name_for(command, (parsed.params.get("repos_file") or parsed.params["folder"]).resolve())
    scheduler = scheduler or ("launchd" if sys.platform == "darwin" else "systemd")
    found = plan(words, folder, times, settings, scheduler, name)
    # No secret has got this far, and a mask could only break the files.
    if as_json:
        print_json(found, unmasked=True)
        return
    if as_script:
        sys.stdout.write("".join(f"{line}\n" for line in script_lines(found)))
    elif len(found.files) == 1:
        sys.stdout.write(found.files[0].text)
    else:
        sys.stdout.write("\n".join(f"# {file.path}\n{file.text}" for file in found.files))
    sys.stdout.flush()
    for line in _advice(found, as_script):
        notify(line)


def _parsed(words: list[str]) -> click.Context:
    """By the command's own parser, so a mistake gets the error that it would get at night."""
    if words[0] not in _COMMANDS or (words[0] == "fleet" and words[1:2] not in (["loop"], ["discover"])):
        raise UsageError(
            f"{shorten(words[0], 60)!r} can't be scheduled: after schedule's own options, give loop, run, fix, resume, "
            "hunt, fleet loop or fleet discover, with each of its arguments as a word of its own."
        )
    context, rest = click.get_current_context().find_root(), list(words)
    while isinstance(group := context.command, click.Group):
        command = group.get_command(context, name := rest.pop(0))
        assert command
        if isinstance(command, click.Group):
            context = click.Context(command, context, name)
        else:
            context = command.make_context(name, rest, context)
    flags = context.params
    if flags.get("words") == ("-",) or Path("-") in (flags.get("repos_file"), flags.get("organisation")):
        raise UsageError("A scheduled run has no standard input: in place of -, give the text or a file.")
    return context


def _advice(found: "Schedule", as_script: bool) -> Iterator[str]:
    if not as_script:
        yield ""
        yield "Nothing is installed yet. Run this again as `outrider schedule --script … | sh`, or save it as:"
        yield from (f"  {file.path}" for file in found.files)
        yield "and run:"
        yield from (f"  {line}" for line in found.install)
    yield f"To try it now: {found.start}"
    yield f"To read its output: {found.log}"
    yield "To remove it:"
    yield from (f"  {line}" for line in found.remove)
    if found.left_out:
        yield f"These variables are left out, as they may hold secrets: {', '.join(found.left_out)}."
    yield from found.notes
