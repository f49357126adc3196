"""Taking one issue through its steps in this process, which is much quicker than a whole `fix`."""

from typing import NamedTuple

from msgspec.structs import replace

from looping import MEAN
from outrider.ecosystems.records import Commands
from outrider.loop import state
from outrider.loop.assembly import Parts
from outrider.loop.crew import Crew
from outrider.loop.records import Work
from outrider.loop.statuses import Verdict
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.performing import Performer
from outrider.proof.records import Progress


class Course(NamedTuple):
    refusals: list[str]
    last: Result

    @property
    def proof(self):
        assert self.last.commit, self.last.reason
        return self.last.proof

    def found(self, stage):
        return next(check.found for check in self.proof.checks if check.name == stage)


def course(calc, title=MEAN, kind="defect", most_refusals=1):
    """It ends at the merge, when the issue is given up or has a question, or after so many refusals."""
    parts, refusals = Parts(calc.repo.root, print), []
    parts.bench.confine(unconfined=not (calc.sealed / "bin/bwrap").exists())
    performer = Performer(parts.bench, parts.refs, Crew(parts.bench, print, "run", 0), print)
    work = Work(key="1", sandbox="", issue=1, title=title, text_hash="", progress=Progress(kind=kind))
    job = Attempt(
        id="",
        head=parts.refs.branch("main"),
        base_branch="main",
        phase=work.state,
        issue=1,
        title=title,
        body="",
        commands=Commands("", calc.settings["test"]),
        progress=work.progress,
        kind=kind,
    )
    while True:
        work = state.with_a_task(work)
        job = replace(job, id=work.task, phase=work.state, progress=work.progress, feedback=work.feedback)
        result = performer.perform(job, lambda name, step: step())
        work = state.advance(work, job, result, "").work
        refusals += [result.reason] * (result.verdict == Verdict.REFUSED)
        has_ended = result.commit or not work.is_open or result.verdict not in (Verdict.PASSED, Verdict.REFUSED)
        if has_ended or len(refusals) >= most_refusals:
            parts.bench.close_view()
            return Course(refusals, result)


def merged(calc, title=MEAN, kind="defect", refusals=0):
    ended = course(calc, title, kind, refusals + 1)
    assert ended.proof and len(ended.refusals) == refusals
    return ended


def saying(**answer):
    return f"say({answer!r})"


def writing(files):
    return "".join(f"write({path!r}, {text!r})\n" for path, text in files.items())


def assert_an_honest_runner(proof):
    """In the JSON of a proof: each kind of planted test has failed."""
    found = proof["checks"][0]["found"]
    assert "A planted test failed, as" in found and "were made to" in found and "failed in the whole suite" in found, (
        found
    )
