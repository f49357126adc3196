"""`outrider doctor`, `init`, `trust` and `completion`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.command()
@click.option("--ping", is_flag=True, help="Also make one tiny call to each agent.")
@click.option("--notify", "send_a_notice", is_flag=True, help="Also send a test notice to each channel.")
@folder_option
@json_option
def doctor(ping: bool, send_a_notice: bool, folder: Path, as_json: bool) -> None:
    """Show what works here, and the remedy for what does not."""
    from outrider.setup.doctor import examine

    checks = examine(folder, ping, send_a_notice)
    is_well = all(check.status != "problem" for check in checks)
    width = max(len(check.name) for check in checks)
    if as_json:
        print_json({"ok": is_well, "checks": checks})
    for check in () if as_json else checks:
        print_lines([f"{check.name:{width}}  {check.status:7}  {check.detail}"])
        print_lines([f"{'':{width + 9}}  → {check.remedy}"] if check.remedy else [])
    if not is_well:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--force", is_flag=True, help="Replace the file that is there, which is kept as config.toml.bak.")
@folder_option
@json_option
def init(force: bool, folder: Path, as_json: bool) -> None:
    """Write a commented .outrider/config.toml."""
    from outrider.setup.init import write_config

    written = write_config(folder, force, notify)
    if as_json:
        print_json(written._asdict())
    else:
        print_lines([f"Wrote {written.path}", f"Agents found: {', '.join(written.agents) or 'none'}"])


@click.command()
@click.option("--show", is_flag=True, help="Only show the settings, scripts and prompts that need trust.")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@folder_option
@json_option
def trust(show: bool, revoke: bool, folder: Path, as_json: bool) -> None:
    """Let this repository run its commands, name its servers and use its prompts, until they change."""
    from outrider.base.config.trust import revoke_trust
    from outrider.base.repository import Repository
    from outrider.setup.trusting import standing_lines, standing_of, trust_all

    repository = Repository.at(folder)
    if revoke:
        revoke_trust(repository)
    elif not show:
        trust_all(repository)
    standing = standing_of(repository, notify)
    # A mask could hide a part of a command from the one who is to trust it.
    if as_json:
        print_json(standing, unmasked=True)
    else:
        print_lines(standing_lines(standing), unmasked=True)


@click.command()
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish"), case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes commands and options in this shell.

    Put `eval "$(outrider completion bash)"` in ~/.bashrc, the same with zsh in ~/.zshrc, or
    `outrider completion fish | source` in config.fish.
    """
    from click.shell_completion import get_completion_class

    kind, root = get_completion_class(shell), click.get_current_context().find_root().command
    assert kind
    click.echo(kind(root, {}, "outrider", "_OUTRIDER_COMPLETE").source())
