"""Runs the examples in the docs that state their output."""

from collections.abc import Iterator

from outrider.base.fingerprints import digest
from outrider.base.text import shorten
from outrider.discover.ground import Ground
from outrider.ecosystems.hunting import Mismatch, Unsupported
from outrider.researchers.hunt.probes.protocol import Fault
from outrider.researchers.hunt.probes.subjects import Subject, faults_in, subjects_of
from outrider.researchers.hunt.probes.suites import prepare
from outrider.workbench.suite import Suite

_REPEATS, _SECONDS_FOR_ONE, _MOST_FAULTS = 3, 30, 20


def run(ground: Ground) -> list[Fault]:
    faults = faults_in(ground, subjects_of(ground), lambda subject: _look(ground, subject))
    return list({fault.key: fault for fault in faults}.values())  # a project also has the files of those inside it


def _look(ground: Ground, subject: Subject) -> Iterator[Fault]:
    with Suite(*ground) as suite:
        if not subject.ecosystem.examples(subject.site(suite.runner)):
            return
        prepare(suite, ground.head)
        examples = subject.ecosystem.examples(subject.site(suite.runner))  # now with what set-up has installed
        assert examples
        ran = suite.runner.offline(examples.command, subject.part)
        for number, mismatch in enumerate(examples.read(ran.output)):
            if number == _MOST_FAULTS:
                raise Unsupported(f"only the first {_MOST_FAULTS} examples that differ were followed up")
            # Alone, it owes nothing to the examples before it.
            runs = [suite.runner.offline(mismatch.command, subject.part, _SECONDS_FOR_ONE) for _ in range(_REPEATS)]
            if all(not alone.fault and alone.output.endswith(mismatch.got) for alone in runs):
                yield _fault(subject, mismatch, runs[0].output)
        if ran.status or ran.fault:
            raise Unsupported(f"not all of its examples could be run: {ran.last_words}")


def _fault(subject: Subject, mismatch: Mismatch, output: str) -> Fault:
    place = subject.place(mismatch.path, mismatch.line)
    source, stated, got = (" ".join(text.split()) for text in (mismatch.source, mismatch.stated, mismatch.got))
    return Fault(
        key=f"{place.path}: {digest(source)[:12]}",
        title=f"The example `{shorten(source, 70)}` gives {shorten(got, 90)}, not {shorten(stated, 90)}",
        severity="operability",  # far more often the docs are out of date than the code is wrong
        place=place,
        expected=f"It gives {shorten(stated, 300)}, as {place.path} says.",
        command=subject.typed(subject.part.setup, mismatch.command),
        output=output[-3000:],
    )
