"""Analysing files, in workers where that is worth starting them."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from outrider.index.jobs import Job, Results, run_job

_BYTES_FOR_A_WORKER = 300_000  # less than this is analysed sooner than a worker starts
_MOST_WORKERS = 8


def analysing(root: Path, jobs: list[Job]) -> AbstractContextManager[Results]:
    """The work starts at once, so the caller may do something else before it takes the results."""
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(jobs), sum(job.size for job in jobs) // _BYTES_FOR_A_WORKER)
    if not count:
        return nullcontext((job, run_job(root, job)) for job in jobs)
    from outrider.index.workers import working

    return working(root, jobs, count)
