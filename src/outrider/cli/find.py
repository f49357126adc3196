"""`outrider find`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outrider.cli.options import folder_option, json_option, text_argument
from outrider.cli.output import notify, print_json, print_lines, progress_bar
from outrider.find.request import LEVELS, Request
from outrider.index.scanner import Scanner

if TYPE_CHECKING:
    from outrider.find.records import ReadingList

_GLOB_OPTIONS = ("--scope", "--exclude")


class _Find(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Adds two things to click: several globs after one option, and a sentence that begins with a dash."""
        with_value = {name for each in self.params for name in each.opts if not getattr(each, "is_flag", False)}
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
    metavar="[BASE]",
    help="In place of a query: what a reviewer of the changes since BASE (HEAD) should read.",
)
@folder_option
@json_option
def find(words: tuple[str, ...], **options: Any) -> None:
    """Say what to read for a question, a name, an error message or a bug report.

    A QUERY of - is read from standard input. The first query builds the index.
    """
    request = Request(text_argument(words), **options)
    request.check()
    scan = Scanner(request.folder).scan()
    from outrider.find.answer import answer  # while the files are listed

    with progress_bar() as progress:
        found = answer(request, scan, progress)
    _present(found, request, scan.tree.root)
    if found.research_file:
        notify(f"Research log: {found.research_file}")
    if not found.files:
        sys.exit(1)


def _present(found: "ReadingList", request: Request, root: Path) -> None:
    from outrider.find.render import flat_lines, json_object, text_lines

    if request.as_json:
        print_json(json_object(found))
        return
    lines = flat_lines(found) if request.flat else text_lines(found)
    if sys.stdout.isatty():
        from outrider.cli.terminal import print_styled

        print_styled(lines, [entry.path for entry in found.files], root)
    else:
        print_lines(lines)
    for note in found.notes if request.flat else ():
        notify(note)
