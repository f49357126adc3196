"""Keeping the machine from sleeping while a run goes on."""

import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from outrider.base.progress import Say
from outrider.base.text import decode, shorten

# Each holds its lock while the command after it runs. Neither keeps the screen from locking.
_SYSTEMD = ("systemd-inhibit", "--what=sleep", "--mode=block", "--who=Outrider", "--why=A run is under way")
_MACOS = ("caffeinate", "-i", "-s")
# This ends with its standard input, which the system closes however Outrider ends.
_UNTIL_INPUT_ENDS = ("/bin/sh", "-c", "read -r line; exit 0")
_PATIENCE_SECONDS = 5


def inhibitor() -> tuple[str, ...]:
    return _MACOS if sys.platform == "darwin" else _SYSTEMD


@contextmanager
def kept_awake(is_wanted: bool, say: Say) -> Iterator[None]:
    """A machine without the program, such as a container, gets no word of it; `doctor` has that."""
    if not is_wanted or not shutil.which(inhibitor()[0]):
        yield
        return
    try:
        holder = _start()
    except OSError as error:
        say(f"The machine may sleep during the run, as {inhibitor()[0]} can't be started ({error.strerror}).")
        yield
        return
    assert holder.stdin and holder.stderr
    errors, is_released = holder.stderr, threading.Event()

    def report_an_early_end() -> None:
        with errors:
            said = shorten(decode(errors.read()), 200)
        if not is_released.is_set():
            say(f"The machine may sleep during the run, as {inhibitor()[0]} failed: {said or 'it gave no reason'}")

    threading.Thread(target=report_an_early_end, daemon=True).start()
    try:
        yield
    finally:
        is_released.set()
        holder.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            holder.wait(_PATIENCE_SECONDS)
        holder.kill()
        holder.wait()


def refusal() -> str:
    """Takes the lock and gives it back at once. "" if that works."""
    try:
        with _start() as holder:
            try:
                errors = holder.communicate(timeout=_PATIENCE_SECONDS)[1]
            finally:
                holder.kill()
    except (OSError, subprocess.TimeoutExpired):
        return "it does not start or answer"
    return (shorten(decode(errors), 200) or f"it ended with status {holder.returncode}") if holder.returncode else ""


def _start() -> subprocess.Popen[bytes]:
    """In a session of its own, it outlasts a Ctrl-C while the run winds up, and can't ask for a password."""
    return subprocess.Popen(
        [*inhibitor(), *_UNTIL_INPUT_ENDS],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd="/",
        start_new_session=True,
    )
