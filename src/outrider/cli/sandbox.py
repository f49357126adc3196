"""`outrider sandbox`, `qa`, `promote`, `reject` and `discard`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.base.errors import UsageError
from outrider.cli.loop_options import base_option, no_fetch_option
from outrider.cli.options import folder_option, json_option, sandbox_option, unconfined_option
from outrider.cli.output import notify, print_json, print_lines
from outrider.cli.signals import interruptible
from outrider.cli.tracking import issue_number

if TYPE_CHECKING:
    from outrider.loop.assembly import Parts
    from outrider.loop.promotion import Promotion
    from outrider.loop.records import Sandbox

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@click.command()
@click.option("--slug", required=True, metavar="S", help="Its name; the same slug reuses its branch.")
@base_option
@no_fetch_option
@folder_option
@json_option
def sandbox(slug: str, base: str, no_internet: bool, folder: Path, as_json: bool) -> None:
    """Make a sandbox branch, or return to one, and print its name."""
    from outrider.loop.deciding import in_charge
    from outrider.loop.views import mode_record, write_views

    with in_charge(parts := _parts(folder), "sandbox"):
        if no_internet:
            parts.go_offline()
        write_views(
            parts.reporter, made := parts.sandboxes.establish(parts.sandboxes.chosen(slug, base, not no_internet))
        )
    print_json(mode_record(made)) if as_json else print_lines([made.branch])


@click.command()
@click.option(
    "--qa-gate-pass-on-partial",
    "--pass-on-partial",
    "pass_on_partial",
    is_flag=True,
    help="Let a PARTIAL verdict pass.",
)
@sandbox_option
@unconfined_option
@folder_option
@json_option
def qa(pass_on_partial: bool, name: str, unconfined: bool, folder: Path, as_json: bool) -> None:
    """Run the [qa] checks on the sandbox's head. It exits 1 if the verdict withholds the merge."""
    from outrider.loop.choosing import to_decide_on
    from outrider.loop.deciding import in_charge
    from outrider.loop.qa import gate_record, run_qa
    from outrider.loop.summary import qa_lines
    from outrider.loop.views import write_views

    with in_charge(parts := _parts(folder), "qa"):
        own = to_decide_on(parts.sandboxes, name, may_be_older=True)
        if parts.bench.settings.qa.required or parts.bench.settings.qa.optional:
            parts.bench.confine(unconfined or parts.store.ran_unconfined(own))
        verdict = run_qa(parts.store, parts.branches, parts.bench, notify, own, pass_on_partial)
        found = write_views(parts.reporter, own)
    print_json(gate_record(parts.bench.repository, own, verdict)) if as_json else print_lines(qa_lines(found))
    if not verdict.promotes:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--only", "is_partial", is_flag=True, help="Take only the changes of the issues that follow.")
@click.argument("typed", nargs=-1, metavar="[ISSUE]...")
@click.option("--specs", "with_specs", is_flag=True, help="Also take the rounds' specs in docs/specs/.")
@_yes_option
@click.option("--no-verify", is_flag=True, help="Also take a change whose message your commit-msg hook refused.")
@sandbox_option
@unconfined_option
@folder_option
@json_option
def promote(
    is_partial: bool,
    typed: tuple[str, ...],
    with_specs: bool,
    yes: bool,
    no_verify: bool,
    name: str,
    unconfined: bool,
    folder: Path,
    as_json: bool,
) -> None:
    """Merge the last sandbox into its base. Only promoting writes the base, and it never pushes."""
    from outrider.loop import deciding

    only = [issue_number(part) for part in ",".join(typed).split(",") if part]
    if is_partial != bool(only):
        raise UsageError("--only and the issues go together, as in `outrider promote --only 3 5`.")
    if only and with_specs:
        raise UsageError("A spec is about its whole round: give either --only or --specs.")

    def confirm(own: "Sandbox", ready: "Promotion") -> None:
        what = own.branch if ready.is_whole else "these"
        _confirm(f"Merge {what} into {own.base}?", deciding.change_lines(ready.changes), yes)

    options = deciding.PromoteOptions(name, only, with_specs, not no_verify, unconfined, _has_a_terminal())
    own, done = deciding.promote(_parts(folder), options, confirm)
    if as_json:
        moved = {"base": own.base, "old": done.old, "new": done.new}
        print_json(moved | {"issues": [work.issue for work in done.changes], "specs_left_out": done.specs_left_out})
    else:
        print_lines(deciding.promotion_lines(own, done))


@click.command()
@click.argument("typed", metavar="ISSUE")
@click.option("--reason", required=True, help="Why, for the ledger and the next attempt.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)  # it never asks
@sandbox_option
@unconfined_option
@folder_option
@json_option
def reject(typed: str, reason: str, name: str, unconfined: bool, folder: Path, as_json: bool) -> None:
    """Revert one change on the sandbox, and tell the ledger why."""
    from outrider.loop import deciding

    number = issue_number(typed)
    own, commit = deciding.reject(_parts(folder), name, number, reason, unconfined)
    if as_json:
        print_json({"issue": number, "commit": commit, "sandbox": own.branch})
    else:
        print_lines(deciding.rejection_lines(number, own, commit))


@click.command()
@_yes_option
@sandbox_option
@folder_option
@json_option
def discard(yes: bool, name: str, folder: Path, as_json: bool) -> None:
    """Delete the sandbox branch. A backup ref keeps its commits, and your own issues are open again."""
    from outrider.loop.choosing import to_decide_on
    from outrider.loop.deciding import change_lines, in_charge, renew_views
    from outrider.loop.recovery import clean_up
    from outrider.loop.waiting import shipped, waiting_among

    with in_charge(parts := _parts(folder), "discard"):
        own = to_decide_on(parts.sandboxes, name, may_be_older=True)
        waiting = waiting_among(shipped(parts.store, parts.refs, own))
        _confirm(f"Discard {own.branch}?", change_lines([change.work for change in waiting]), yes)
        clean_up(parts.bench, parts.refs, notify)
        done = parts.discarder.discard(own)
        renew_views(parts)
    if as_json:
        print_json({"sandbox": own.branch, "backup": done.backup or None, "reopened": done.reopened})
        return
    backup = f" Its commits are kept at {done.backup}." if done.backup else ""
    print_lines([f"{own.branch} is discarded.{backup}"])
    if done.reopened:
        print_lines([f"Open again: {', '.join(f'issue {number}' for number in done.reopened)}."])
    if parts.bench.settings.loop.push and own.tracker == "local":
        print_lines(["Its copy on the remote is left as it is."])


def _parts(folder: Path) -> "Parts":
    from outrider.loop.assembly import Parts

    interruptible()
    return Parts(folder, notify)


def _has_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _confirm(question: str, changes: list[str], yes: bool) -> None:
    if yes:
        return
    if not _has_a_terminal():
        raise UsageError(f"{question} There is no terminal to ask at: give --yes.")
    for change in changes:
        notify(change)
    click.confirm(question, abort=True, err=True)
