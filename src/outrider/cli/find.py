"""`outrider find`."""

import sys
from typing import Any

import click

from outrider.cli.arguments import query_argument
from outrider.cli.finding import find_and_print
from outrider.cli.options import folder_option, json_option
from outrider.find.request import LEVELS, Request

_GLOB_OPTIONS = ("--scope", "--exclude")


class _Find(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Adds two things to click: several globs after one option, and a sentence that begins with a dash."""
        with_value = {
            name for parameter in self.params for name in parameter.opts if not getattr(parameter, "is_flag", False)
        }
        options: list[str] = []
        words: list[str] = []
        for at, word in enumerate(args):
            if word == "--":
                words += args[at + 1 :]
                break
            is_option = word.startswith("-") and word != "-" and len(word.partition("=")[0].split()) == 1
            if is_option or (at and options[-1:] == [args[at - 1]] and args[at - 1] in with_value):
                options.append(word)
            elif (words or "--diff" in args) and len(options) > 1 and options[-2] in _GLOB_OPTIONS:
                options += [options[-2], word]
            else:
                words.append(word)
        return super().parse_args(ctx, [*options, "--", *words] if words else options)


@click.command(cls=_Find)
@click.argument("words", nargs=-1, metavar="QUERY")
@click.option(
    "--level", type=click.Choice(LEVELS, case_sensitive=False), help="How far to go; by default the query tells."
)
@click.option("--scope", multiple=True, metavar="GLOB…", help="List and follow only these paths.")
@click.option("--exclude", multiple=True, metavar="GLOB…", help="Never list or follow these paths.")
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="Trim the output from the bottom to fit.")
@click.option("--code", is_flag=True, help="Print the ranges' text too.")
@click.option("--flat", is_flag=True, help="Print only the best files, as path:line: text.")
@click.option("-k", type=click.IntRange(min=1), default=10, metavar="N", help="How many files --flat prints (10).")
@click.option(
    "--diff",
    is_flag=False,
    flag_value="HEAD",
    metavar="[BASE[..END]]",
    help="In place of a query: what a reviewer of the changes since BASE (HEAD), or of a range, should read.",
)
@click.option("--ask", is_flag=True, help="Have an agent choose the files and explain them, in one or two calls.")
@folder_option
@json_option
def find(words: tuple[str, ...], **options: Any) -> None:
    """Say what to read for a question, a name, an error message or a bug report.

    A QUERY of - is read from standard input. The first query builds the index.
    """
    sys.exit(find_and_print(Request(query_argument(words), **options)))
