"""Running a program with a deadline and capped output. However it ends, none of its descendants is left."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from outrider.base.keeper import PASSED_ON
from outrider.base.text import decode

Cut = Literal["", "deadline", "stopped", "output"]

_LONGEST_LINE = 16 * 1024 * 1024
_ERRORS_KEPT = 8192
_POLL_SECONDS = 0.05


class Program(NamedTuple):
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    stdin: bytes = b""


class Ended(NamedTuple):
    status: int  # 128 + the signal, if one ended it
    errors: str  # the end of its standard error
    cut: Cut  # why Outrider ended it, if it did


def run(
    program: Program,
    on_line: Callable[[bytes], None],
    *,
    scratch: Path,
    deadline: float,
    most_bytes: int,
    should_stop: Callable[[], bool] = lambda: False,
    on_error_line: Callable[[bytes], None] = lambda line: None,
) -> Ended:
    """`deadline` is by `time.monotonic`. `scratch` is removed if Outrider is killed, and else left to the caller."""
    their_end, lifeline = os.pipe()
    keeper = [sys.executable, "-P", "-m", "outrider.base.keeper", str(their_end), str(scratch), str(program.folder)]
    with open(their_end, "rb"), open(lifeline, "wb", buffering=0) as orders:
        process = subprocess.Popen(
            [*keeper, *program.command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd="/",
            env=os.environ | {PASSED_ON + name: value for name, value in program.environment.items()},
            pass_fds=[their_end],
            start_new_session=True,
        )
        with process, selectors.DefaultSelector() as selector:
            try:
                pipes = _Pipes(process, selector, program.stdin, on_line, on_error_line)
                cut: Cut = ""
                while not cut and pipes.pump():
                    is_too_much = pipes.received > most_bytes or pipes.longest_unended() > _LONGEST_LINE
                    is_late = time.monotonic() > deadline
                    if is_too_much:
                        cut = "output"
                    elif should_stop():
                        cut = "stopped"
                    elif is_late:
                        cut = "deadline"
            finally:
                orders.write(b"!")
                process.wait()
    return Ended(process.returncode, decode(pipes.errors), cut)


class _Pipes:
    def __init__(
        self,
        process: subprocess.Popen[bytes],
        selector: selectors.BaseSelector,
        stdin: bytes,
        on_line: Callable[[bytes], None],
        on_error_line: Callable[[bytes], None],
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._selector, self._input, self._unsent = selector, process.stdin, memoryview(stdin)
        self._error_pipe = process.stderr.fileno()
        self._unended = {process.stdout.fileno(): bytearray(), self._error_pipe: bytearray()}
        self.received, self.errors = 0, b""
        os.set_blocking(process.stdin.fileno(), False)
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, on_line)
        selector.register(process.stderr, selectors.EVENT_READ, on_error_line)

    def longest_unended(self) -> int:
        return max(map(len, self._unended.values()), default=0)

    def pump(self) -> bool:
        """Moves what is ready. False once the output has ended."""
        for ready, _ in self._selector.select(_POLL_SECONDS):
            if ready.fileobj is self._input:
                self._send()
            else:
                self._receive(ready.fd, ready.data)
        return bool(self._unended)

    def _send(self) -> None:
        sent = len(self._unsent)  # a program may end without reading it all
        with suppress(BrokenPipeError):
            sent = self._input.write(self._unsent) or 0
        self._unsent = self._unsent[sent:]
        if not self._unsent:
            self._selector.unregister(self._input)
            self._input.close()

    def _receive(self, pipe: int, on_line: Callable[[bytes], None]) -> None:
        data, unended = os.read(pipe, 1 << 16), self._unended[pipe]
        self.received += len(data)
        if pipe == self._error_pipe:
            self.errors = (self.errors + data)[-_ERRORS_KEPT:]
        unended += data
        if not data:
            self._selector.unregister(pipe)
            if self._unended.pop(pipe):
                on_line(bytes(unended))
        elif b"\n" in data:
            *lines, unended[:] = bytes(unended).split(b"\n")
            for line in lines:
                on_line(line)
