"""`outrider install`, `update` and `uninstall`."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.cli.options import folder_option, json_option, stacked
from outrider.cli.output import notify, print_json, print_lines, progress_bar
from outrider.setup.harnesses.table import HOSTS

if TYPE_CHECKING:
    from outrider.setup.harnesses.installing import Change, Command

_options = stacked(
    click.option(
        "--harness",
        "names",
        multiple=True,
        metavar="NAME…",
        shell_complete=lambda context, option, typed: [name for name in HOSTS if name.startswith(typed)],
        help=f"Only these of {', '.join(HOSTS)}, whether or not they are found.",
    ),
    click.option("--project", is_flag=True, help="In this repository's files, to be committed, and not in your own."),
    click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing."),
    folder_option,
    json_option,
)
_MORE_NAMES = {"allow_extra_args": True}


@click.command(context_settings=_MORE_NAMES)
@_options
def install(**options: Any) -> None:
    """Add Outrider's three skills and its MCP server to each agent CLI and editor that is found."""
    _apply("install", **options)


@click.command(context_settings=_MORE_NAMES)
@_options
def update(**options: Any) -> None:
    """Write the installed skills again, and show the difference. One that you edited is backed up first."""
    _apply("update", **options)


@click.command(context_settings=_MORE_NAMES)
@_options
def uninstall(**options: Any) -> None:
    """Take out of the agent CLIs and editors what `install` put there, and nothing else."""
    _apply("uninstall", **options)


def _apply(
    command: "Command", names: tuple[str, ...], project: bool, dry_run: bool, folder: Path, as_json: bool
) -> None:
    from outrider.base.repository import Repository
    from outrider.setup.harnesses.installing import apply, upgrade_advice

    typed = " ".join([*names, *click.get_current_context().args]).lower().replace(",", " ").split()
    if names and not typed:
        raise click.UsageError("--harness needs a name.")
    if folder != Path() and not project:
        raise click.UsageError("-C names a repository, so it needs --project.")
    changes = apply(command, typed, Repository.at(folder) if project else None, dry_run)
    if as_json:
        print_json({"dry_run": dry_run, "changes": changes})
    else:
        print_lines(line for change in changes for line in _change_lines(change, dry_run))
        print_lines([_closing(changes, project, dry_run)])
        if command == "update":
            print_lines([upgrade_advice()])
    if command == "install" and not shutil.which("outrider"):
        notify("The skills run `outrider`, which is not on PATH: run `uv tool install .` in its clone.")
    if failed := [change.path for change in changes if change.action == "failed"]:
        notify(f"Mend {', '.join(failed)}, and run this again.")
        raise click.exceptions.Exit(1)
    if command == "install" and not dry_run:
        _offer_meaning(folder, as_json)


def _offer_meaning(folder: Path, as_json: bool) -> None:
    from outrider.base import git
    from outrider.index.meaning.model import is_fetched

    if is_fetched():
        return
    what = "fetches a model of about 25 MB, once, with which `find` understands questions in plain words"
    is_at_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    # It also indexes the folder, and `install` is often run from one that is no project.
    if as_json or not is_at_terminal or not git.locate(folder).git_folder:
        notify(f"In a repository, `outrider index --meaning` {what}.")
    elif _agrees(f"`outrider index --meaning` {what}. Run it now in this repository?"):
        from outrider.index.meaning.setup import prepare

        with progress_bar("Making vectors") as progress:
            count = prepare(folder, progress=progress)
        notify(f"Source files with vectors: {count:,}.")


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, default=False)
    except click.Abort:  # the installation itself is done
        return False


def _change_lines(change: "Change", dry_run: bool) -> list[str]:
    line = f"{change.harness:8}  {change.item:16}  {change.action:9}  {change.path}"
    if change.detail:
        line += f" ({change.detail})"
    if change.backup:
        line += f" (your version {'would go to' if dry_run else 'is in'} {change.backup})"
    return [line, *change.diff.splitlines()]


def _closing(changes: "list[Change]", project: bool, dry_run: bool) -> str:
    from outrider.setup.harnesses.installing import PROJECT_HINT

    if not changes:
        return "Nothing is installed." if project else f"Nothing is installed.{PROJECT_HINT}"
    if not any(change.action in ("added", "updated", "removed") for change in changes):
        return "Nothing changed."
    return "This was a dry run: nothing changed." if dry_run else "Restart your agent for this to take effect."
