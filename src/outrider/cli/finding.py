"""Running `find` and printing its list. A plain query does without click, which would add a tenth to its time."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from outrider.cli.arguments import query_argument
from outrider.cli.output import exit_on_failure, notify, print_json, print_lines, progress_bar, status_line
from outrider.find.request import Request
from outrider.index.scanner import Scanner

if TYPE_CHECKING:
    from outrider.find.guide import Guide
    from outrider.find.records import ReadingList

_SWITCHES = ("--json", "--flat", "--code")


def find_if_plain(arguments: list[str]) -> None:
    """Words and switches need no parser. With anything else this returns, having done nothing."""
    words = tuple(argument for argument in arguments if argument not in _SWITCHES)
    if not words or any(word.startswith("-") and word != "-" for word in words):
        return
    as_json, flat, code = (switch in arguments for switch in _SWITCHES)
    status = 0
    with exit_on_failure():
        status = find_and_print(Request(query_argument(words), Path(), as_json=as_json, flat=flat, code=code))
    os._exit(status)  # nothing is left to write, and freeing all objects takes a while


def find_and_print(request: Request) -> int:
    """Gives the exit status."""
    request.check()
    guide = _asked(request) if request.ask else None
    with closing(Scanner(request.folder).scan(is_last=True)) as scan, progress_bar() as progress:
        from outrider.find.answer import answer  # while the files are listed

        found = answer(request, scan, progress, guide=guide)
    _present(found, request, scan.tree.root)
    if found.research_file:
        notify(f"Research log: {found.research_file}")
    return 0 if found.files else 1


def _asked(request: Request) -> "Guide":
    from outrider.cli.signals import interruptible
    from outrider.explore.ask import ask_alone

    interruptible()
    with status_line() as status:
        return ask_alone(request, notify, status)


def _present(found: "ReadingList", request: Request, root: Path) -> None:
    from outrider.find.render import flat_lines, json_object, text_lines

    if request.as_json:
        print_json(json_object(found))
        return
    if request.flat and found.doubt:
        notify(f"Weak match: {found.doubt}")
    lines = flat_lines(found) if request.flat else text_lines(found)
    if sys.stdout.isatty():
        from outrider.cli.terminal import print_styled

        print_styled(lines, [entry.path for entry in found.files], root)
    else:
        print_lines(lines)
    for note in found.notes if request.flat else ():
        notify(note)
