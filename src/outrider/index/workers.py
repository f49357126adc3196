"""Analysing many files on all cores.

The workers are plain subprocesses: `multiprocessing` would fork a caller's threads or run its main script again.
A worker ends by itself when its parent is gone, since its next write fails.
"""

import gc
import os
import selectors
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from outrider.base.errors import OutriderError
from outrider.index.content import Content, analyse
from outrider.index.files import LeftOut, read_source

_BYTES_FOR_A_WORKER = 300_000  # less than this is analysed sooner than a worker starts
_MOST_WORKERS = 8
_MOST_CRASHES = 10
_HEADER = 4  # bytes that give a result's length


class Job(NamedTuple):
    path: str
    language: str
    size: int
    parse_it: bool = True


Result = Content | str  # or the reason why the file is left out after all


def analyse_all(root: Path, jobs: list[Job]) -> Iterator[tuple[Job, Result]]:
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(jobs), sum(job.size for job in jobs) // _BYTES_FOR_A_WORKER)
    if not count:
        yield from ((job, _run(root, job)) for job in jobs)
        return
    jobs = sorted(jobs, key=lambda job: (job.language, -job.size))
    crashed: list[str] = []
    with selectors.DefaultSelector() as selector:

        def start(share: list[Job]) -> None:
            worker = _Worker(root, share)
            selector.register(worker.output, selectors.EVENT_READ, worker)

        try:
            for number in range(count):
                start(jobs[number::count])
            while selector.get_map():
                for ready, _ in selector.select():
                    worker: _Worker = ready.data
                    if received := os.read(ready.fd, 1 << 20):
                        yield from worker.results(received)
                    else:
                        selector.unregister(ready.fileobj)
                        worker.end()
                        if worker.waiting:
                            start(_after_crash(worker.waiting, crashed))
        finally:
            for key in selector.get_map().values():
                key.data.end()


def _after_crash(waiting: deque[Job], crashed: list[str]) -> list[Job]:
    """A file that crashes its grammar is still searchable as text."""
    culprit, *others = waiting
    crashed.append(culprit.path)
    if not culprit.parse_it or len(crashed) > _MOST_CRASHES:
        raise OutriderError(
            f"Indexing keeps crashing, last at {culprit.path}: check free memory, or let git ignore the file."
        )
    return [culprit._replace(parse_it=False), *others]


def _run(root: Path, job: Job) -> Result:
    try:
        return analyse(read_source(root, job.path), job.language, job.parse_it)
    except LeftOut as reason:
        return str(reason)


class _Worker:
    def __init__(self, root: Path, jobs: list[Job]) -> None:
        # -P keeps the current folder, which may be the repository, off the import path.
        command = [sys.executable, "-P", "-m", __name__, str(root)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self.output: IO[bytes] = self._process.stdout
        self.waiting = deque(jobs)
        self._received = bytearray()
        with self._process.stdin as orders:
            orders.write(msgspec.msgpack.encode(jobs))

    def results(self, received: bytes) -> Iterator[tuple[Job, Result]]:
        self._received += received
        while len(self._received) >= (end := _HEADER + int.from_bytes(self._received[:_HEADER])):
            yield self.waiting.popleft(), msgspec.msgpack.decode(self._received[_HEADER:end], type=Result)
            del self._received[:end]

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self.output.close()


def _serve(root: Path) -> None:
    gc.set_threshold(1_000_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        jobs = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[Job])
    except msgspec.DecodeError:  # the parent was killed while it gave its orders
        return
    for job in jobs:
        result = msgspec.msgpack.encode(_run(root, job))
        sys.stdout.buffer.write(len(result).to_bytes(_HEADER) + result)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
