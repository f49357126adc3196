"""The files to analyse, and whether that is worth starting workers for."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from outrider.index.content import Content, analyse
from outrider.index.files import LeftOut, read_source

_BYTES_FOR_A_WORKER = 300_000  # less than this is analysed sooner than a worker starts
_MOST_WORKERS = 8


class Job(NamedTuple):
    path: str
    language: str
    size: int
    parse_it: bool = True


Result = Content | str  # or the reason why the file is left out after all
Results = Iterator[tuple[Job, Result]]


def analysing(root: Path, jobs: list[Job]) -> AbstractContextManager[Results]:
    """The work starts at once, so the caller may do something else before it takes the results."""
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(jobs), sum(job.size for job in jobs) // _BYTES_FOR_A_WORKER)
    if not count:
        return nullcontext((job, run_job(root, job)) for job in jobs)
    from outrider.index.workers import working

    return working(root, jobs, count)


def run_job(root: Path, job: Job) -> Result:
    try:
        return analyse(read_source(root, job.path), job.language, job.parse_it)
    except LeftOut as reason:
        return str(reason)
