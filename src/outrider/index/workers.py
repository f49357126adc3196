"""Analysing many files on all cores.

The workers are plain subprocesses: `multiprocessing` would fork a caller's threads or run its main script again.
A worker ends by itself when its parent is gone, since its next write fails.

They share a mapped file: a byte for each job, which a worker sets when it takes that job, and then the jobs. Each
starts at its own place in the list, so that it meets few grammars and vocabularies, and goes round until none is left.
Two may take the same job at the same moment, which only costs time.
"""

import gc
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from bisect import bisect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain
from pathlib import Path
from queue import Empty, Queue
from typing import IO

import msgspec

from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder
from outrider.index.jobs import Job, Result, Results, run_job

_MOST_ROUNDS = 5
_MOST_WAITING = 2000  # results that the parent has yet to store
_HEADER = 4  # bytes that give a result's length


_decode_result = msgspec.msgpack.Decoder(tuple[int, Result]).decode


@contextmanager
def working(root: Path, jobs: list[Job], count: int) -> Iterator[Results]:
    def results(crew: _Crew) -> Results:
        for _ in range(_MOST_ROUNDS):
            yield from crew.results()
            crashed, untouched = crew.unfinished()
            if not crashed and not untouched:
                return
            # A file that crashes its grammar is still searchable as text.
            crew = _Crew(root, [*(job._replace(parse_it=False) for job in crashed), *untouched], count, stack)
        path = (crashed or untouched)[0].path
        raise OutriderError(f"Indexing keeps crashing, last at {path}: check free memory, or let git ignore the file.")

    with ExitStack() as stack:
        yield results(_Crew(root, sorted(jobs, key=lambda job: (job.language, -job.size)), count, stack))


class _Crew:
    """Workers on one list of jobs. They are ended when `stack` closes."""

    def __init__(self, root: Path, jobs: list[Job], count: int, stack: ExitStack) -> None:
        self._waiting = dict(enumerate(jobs))
        self._received: Queue[bytes] = Queue(_MOST_WAITING)
        self._count, self._job_count = count, len(jobs)
        self._board = stack.enter_context(tempfile.TemporaryFile(dir=cache_folder()))  # noqa: SIM115
        self._board.write(bytes(len(jobs)) + msgspec.msgpack.encode(jobs))
        self._board.flush()
        bytes_before = list(accumulate(job.size for job in jobs))
        for number in range(count):
            first = bisect(bytes_before, bytes_before[-1] * number // count)
            # -P keeps the current folder, which may be the repository, off the import path.
            command = [sys.executable, "-P", "-m", __name__, str(root), str(len(jobs)), str(first)]
            worker = subprocess.Popen(command, stdin=self._board, stdout=subprocess.PIPE, bufsize=1 << 16)
            reader = threading.Thread(target=self._read, args=(worker.stdout,), daemon=True)
            reader.start()
            stack.callback(self._end, worker, reader)

    def results(self) -> Results:
        for _ in range(self._count):
            for number, result in map(_decode_result, iter(self._received.get, b"")):
                if job := self._waiting.pop(number, None):
                    yield job, result

    def unfinished(self) -> tuple[list[Job], list[Job]]:
        """Once the results have ended: the jobs that a worker died at, and those that none took."""
        taken = os.pread(self._board.fileno(), self._job_count, 0)
        waiting = self._waiting.items()
        return [job for number, job in waiting if taken[number]], [job for number, job in waiting if not taken[number]]

    def _read(self, output: IO[bytes]) -> None:
        """Passes on one worker's results, and then an empty one."""
        with output:
            while (size := int.from_bytes(output.read(_HEADER))) and len(result := output.read(size)) == size:
                self._received.put(result)
        self._received.put(b"")

    def _end(self, worker: subprocess.Popen[bytes], reader: threading.Thread) -> None:
        worker.kill()
        worker.wait()
        while reader.is_alive():
            try:
                self._received.get_nowait()
            except Empty:
                reader.join(0.01)


def _serve(root: Path, job_count: int, first: int) -> None:
    gc.disable()  # the work makes millions of objects, and next to no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    board = mmap.mmap(sys.stdin.fileno(), 0)
    jobs = msgspec.msgpack.decode(board[job_count:], type=list[Job])
    for number in chain(range(first, job_count), range(first)):
        if not board[number]:
            board[number] = 1
            result = msgspec.msgpack.encode((number, run_job(root, jobs[number])))
            sys.stdout.buffer.write(len(result).to_bytes(_HEADER) + result)
            sys.stdout.buffer.flush()
    os._exit(0)  # freeing the known words one by one would keep the parent waiting


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
