"""The command line: it parses, calls and presents."""

import atexit
import gc
import io
import sys


def main() -> None:
    gc.set_threshold(100_000)  # a short run makes many objects and few cycles
    atexit.register(gc.freeze)  # nor need they be searched for cycles at the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if sys.argv[1:2] == ["find"]:
        from outrider.cli.finding import find_if_plain

        find_if_plain(sys.argv[2:])
    from outrider.cli.group import outrider

    outrider(prog_name="outrider")
