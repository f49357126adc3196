"""The command line, called without the cost of starting Python."""

import contextlib
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from outrider.base.secrets.variables import secret_values
from outrider.cli import run

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_in_process(folder, arguments, stdin):
    """Its streams are real files, since the command line opens them again by their numbers."""
    secret_values.cache_clear()
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
        files[0].write_bytes(stdin)
        with contextlib.chdir(folder), streams(*files), signals_restored():
            try:
                run(arguments)
                status = 0
            except SystemExit as ending:
                status = ending.code or 0
        return subprocess.CompletedProcess(arguments, status, *(file.read_bytes().decode() for file in files[1:]))


@contextlib.contextmanager
def streams(stdin, stdout, stderr):
    before = sys.stdin, sys.stdout, sys.stderr
    with stdin.open() as given, stdout.open("w") as output, stderr.open("w", errors="backslashreplace") as errors:
        sys.stdin, sys.stdout, sys.stderr = given, output, errors
        try:
            yield
        finally:
            sys.stdout.close()
            sys.stderr.close()
            sys.stdin, sys.stdout, sys.stderr = before


@contextlib.contextmanager
def signals_restored():
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
