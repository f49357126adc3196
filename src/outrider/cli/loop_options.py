"""The flags of the commands that do work: the loop's, and the fleet's."""

import os
import re
from collections.abc import Callable
from typing import Any

import click

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.cli.arguments import text_argument
from outrider.cli.options import HOURS, SECONDS, Command, stacked
from outrider.discover.tuning import setting


def _tokens(context: click.Context, parameter: click.Parameter, typed: str) -> int:
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)([km]?)", re.sub("[_,]", "", typed.strip().lower()))
    if not found or not (count := round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2]])):
        raise click.BadParameter(f"{shorten(typed, 40)!r} is no count of tokens, such as 500000, 500k or 10M.")
    return count


def _dollars(context: click.Context, parameter: click.Parameter, typed: str | None) -> float | None:
    """A comma may only part thousands, since 2,50 must not become 250."""
    if typed is None:
        return None
    if not typed.strip():
        raise click.BadParameter("it is empty. A shell takes $5 for a variable, so write 5 or '$5'.")
    found = re.fullmatch(r"\$? ?((?:[0-9]{0,9}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2})(?:\.[0-9]+)?)", typed.strip())
    if not found or not (amount := float(found[1].replace(",", "") or 0)):
        raise click.BadParameter(f"{shorten(typed, 40)!r} is no amount of dollars above 0, such as 5, 2.50 or '$5'.")
    return amount


def budgets(tokens: str, hours: int) -> Callable[[Command], Command]:
    """With these defaults."""
    return stacked(
        click.option(
            "--budget-tokens",
            default=tokens,
            callback=_tokens,
            metavar="N",
            show_default=True,
            help="Stop at this many tokens.",
        ),
        click.option(
            "--budget-hours",
            type=HOURS,
            default=hours,
            metavar="H",
            show_default=True,
            help="Start no agent after this long.",
        ),
        click.option(
            "--budget-usd", callback=_dollars, metavar="DOLLARS", help="Stop once the agents have cost this much."
        ),
    )


budget_options = budgets("10M", 24)
base_option = click.option(
    "--base", default="", metavar="BRANCH", help="What it starts from; by default the default branch."
)
no_fetch_option = click.option("--no-internet", is_flag=True, help="Contact no forge and no remote machine.")
slug_option = click.option(
    "--sandbox-slug", "slug", default="", metavar="S", help="The sandbox; the same slug reuses its branch."
)
sandbox_options = stacked(slug_option, base_option)
rounds_option = click.option(
    "--max-iterations", type=click.IntRange(min=0), metavar="N", help="Stop after this many rounds."
)
handoff_options = stacked(
    click.option("--no-initial-handoff", is_flag=True, help="Do not turn the prompt itself into issues first."),
    click.option("--handoff-timeout-sec", type=SECONDS, metavar="S", help="For each of its two steps; 900 unless set."),
)
stop_options = stacked(
    click.option("--graceful", is_flag=True, help="Let the round finish. This is the default."),
    click.option("--immediate", is_flag=True, help="End the agents at once, and keep their work."),
)


def handoff_from(is_off: bool, seconds: float | None) -> dict[str, Any]:
    """The run's options, by these flags and by autospec's variables."""
    is_off |= _variable("SKIP_INITIAL_HANDOFF").lower() not in ("", "0", "false", "no", "off")
    try:
        return {"handoff": not is_off, "handoff_seconds": seconds or SECONDS(_variable("HANDOFF_TIMEOUT_SEC") or 900)}
    except click.BadParameter as error:
        raise UsageError(f"HANDOFF_TIMEOUT_SEC must be a number of seconds: {error.message}") from None


def prompt_from(words: tuple[str, ...]) -> str:
    return text_argument(words).strip()


def require_one_way(graceful: bool, immediate: bool) -> None:
    if graceful and immediate:
        raise UsageError("--graceful can't go with --immediate: choose one.")


def _variable(name: str) -> str:
    return setting(name) or os.environ.get(name, "").strip()
