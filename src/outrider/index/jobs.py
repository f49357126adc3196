"""One file to analyse, in this process or in a worker."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from outrider.index.content import Content, analyse
from outrider.index.files import LeftOut, read_source


class Job(NamedTuple):
    path: str
    language: str
    size: int
    parse_it: bool = True


Result = Content | str  # or the reason why the file is left out after all
Results = Iterator[tuple[Job, Result]]


def run_job(root: Path, job: Job) -> Result:
    try:
        return analyse(job.path, read_source(root, job.path), job.language, job.parse_it)
    except LeftOut as reason:
        return str(reason)
