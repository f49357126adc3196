"""One file to analyse, in this process or in a worker."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from outrider.index.content import Content, analyse, first_look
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
        source = read_source(root, job.path)
    except LeftOut as reason:
        return str(reason)
    if job.parse_it:
        return first_look(job.path, source, job.language)
    return analyse(job.path, source, job.language, parse_it=False)
