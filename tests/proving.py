"""A change between two commits of a real repository, put to one kind of proof without running any test."""

from contextlib import contextmanager

from looping import PLAIN
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.proof.gate import Gate, Subject
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal
from outrider.proof.table import PROOFS
from outrider.workbench.suite import Suite


@contextmanager
def gate_for(repo, kind, before, after, title, commands):
    """In `after`, None deletes a file, and a pair replaces its first text by its second."""
    base = repo.write(before).commit().git("rev-parse", "HEAD").strip()
    for path, change in after.items():
        file = repo.root / path
        if change is None:
            file.unlink()
        elif isinstance(change, tuple):
            old, new = (text.encode() for text in change)
            assert old in file.read_bytes()
            file.write_bytes(file.read_bytes().replace(old, new))
        else:
            repo.write({path: change})
    draft = repo.commit().git("rev-parse", "HEAD").strip()
    bench = Parts(repo.root, print).bench
    bench.get_ready(is_confined=False)
    try:
        with Suite(bench, commands, base) as suite:
            title, _, body = title.partition("\n")
            progress = Progress(kind=kind, base=base, frozen=base, draft=draft)
            yield Gate(bench, suite, Subject(title, body, kind), base), progress
    finally:
        bench.close()


def verdict(repo, kind, before, after, title="Tidy up", commands=None):
    """What the proof shows, or else "REFUSED" and why."""
    with gate_for(repo, kind, before, after, title, commands or Commands("", PLAIN)) as (gate, progress):
        try:
            PROOFS[kind].inspect_change(gate, progress)
            return "\n".join(PROOFS[kind].show(gate, progress))
        except Refusal as refusal:
            return f"REFUSED {refusal}"
