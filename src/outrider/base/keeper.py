"""Runs one program for Outrider, and leaves none of its descendants alive.

It is a process of its own so that it can still do that after Outrider was killed. Outrider holds the other end of its
lifeline, a pipe: a byte asks it to end the program, and the pipe's closing says that Outrider is gone.

It is not confined, so it runs in Outrider's own environment: the program's may lead Python to an agent's files.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

PASSED_ON = "OUTRIDER_PASSED_ON_"  # before the name of each of the program's variables

_PR_SET_CHILD_SUBREAPER = 36
_MARK = "OUTRIDER_KEEPER"


def main(lifeline: int, scratch: str, folder: str, command: list[str]) -> int:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become children of this process
    mark = os.urandom(12).hex()
    environment = {
        name.removeprefix(PASSED_ON): value for name, value in os.environ.items() if name.startswith(PASSED_ON)
    }
    try:
        program = subprocess.Popen(command, cwd=folder, env=environment | {_MARK: mark}, start_new_session=True)
    except OSError as error:
        print(f"{command[0]} can't be started: {error.strerror}", file=sys.stderr)
        return 127
    os.close(0)
    is_abandoned = threading.Event()

    def watch() -> None:
        if not os.read(lifeline, 1):
            is_abandoned.set()
        program.kill()

    threading.Thread(target=watch, daemon=True).start()
    for signals in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(signals, lambda *_: program.kill())
    status = program.wait()
    if sys.platform == "linux":
        _end_adopted()
    else:
        end_marked(mark)
    if is_abandoned.is_set():
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    return status if status >= 0 else 128 - status


def _end_adopted() -> None:
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                import psutil

                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()
                os.wait()


def end_marked(mark: str) -> None:
    """Where orphans can't be adopted, they are known by a variable that they inherited."""
    import psutil

    for _ in range(3):  # one may start another in between
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARK) == mark:
                    process.kill()


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:]))
