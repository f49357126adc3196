"""The command line: it parses, calls and presents."""

import atexit
import gc
import sys

from outrider.cli.output import exit_on_failure, prepare_streams


def main() -> None:
    gc.set_threshold(100_000)  # a short run makes many objects and few cycles
    atexit.register(gc.freeze)  # nor need they be searched for cycles at the end
    if sys.argv[1:2] == ["find"]:
        from outrider.cli.finding import find_if_plain

        prepare_streams()
        find_if_plain(sys.argv[2:])
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    prepare_streams()
    from outrider.cli.group import outrider

    with exit_on_failure():  # --help and --version print before any command runs
        outrider(arguments, prog_name="outrider")
