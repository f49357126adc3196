"""A tool that takes long, in a process of its own.

It reads its arguments from the first line of standard input. It prints lines of JSON: strings, which are its progress,
and then its reply. When standard input closes, because the call was cancelled or the server is gone, it unwinds as
after Ctrl-C, which ends its agents.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.discover.records import Discovery
from outrider.explore.records import Exploration
from outrider.find.budget import tokens_in
from outrider.serve.mcp.arguments import USUAL_BUDGET, Discover, Explore
from outrider.serve.mcp.replies import Explored, Reply

Say = Callable[[str], None]

_BRIEF_FINDINGS = 5


def _explore(given: Explore, folder: Path, say: Say) -> Reply:
    from outrider.explore.report import report_lines, summary_lines
    from outrider.explore.run import Order, prepare

    def watch(exploration: Exploration) -> None:
        done = sum(explorer.status == "done" for explorer in exploration.explorers.values())
        say(f"{exploration.id} is {exploration.status}: {done} of {len(exploration.explorers)} explorers are done")

    say("Consulting the index")
    options = (given.focus or None, given.from_id or None, given.level or None, given.agents)
    found = prepare(Order(given.goal, folder, *options, given.budget_tokens or None)).finish(watch)
    text = decode(Path(found.report).read_bytes()) if found.report else ""
    own = Repository.at(folder).own("explore", found.id)
    lines = report_lines(found, own, text)
    if tokens_in(lines) > (given.budget or USUAL_BUDGET):  # a cut would take the report's answer, which is at its end
        lines = list(summary_lines(found, own))
    rest = f"All is in {found.report or own}"
    surest = found.highlights[:_BRIEF_FINDINGS]
    others = found.other_findings[: _BRIEF_FINDINGS - len(surest)]
    brief = summary_lines(replace(found, highlights=surest, other_findings=others), own)
    return Reply.of(lines, Explored(**asdict(found), report_text=text), found.status == "failed", rest, brief)


def _discover(given: Discover, folder: Path, say: Say) -> Reply:
    from outrider.discover.cycle import Cycle
    from outrider.discover.order import Order, names_in
    from outrider.discover.render import render
    from outrider.index.disk_files import Files
    from outrider.researchers.table import RESEARCHERS

    limits = (given.max_findings or None, not given.no_internet, given.since or None, given.budget_tokens or None)
    cycle = Cycle(Order(given.prompt, folder, names_in(",".join(given.research_sources)), *limits), RESEARCHERS)
    say("Indexing")
    cycle.index()
    found = cycle.run(say)
    lines = [line.text for line in render(found, Files(Repository.at(folder).root), explain=False)]
    rest = "The tool `findings` lists them all, and shows each."
    # Warnings come first, where no budget reaches them.
    brief = [*found.warnings, *(_headlines(found) if found.proposals else lines)]
    return Reply.of([*found.warnings, *lines], replace(found, dropped=()), found.all_failed, rest, brief)


def _headlines(found: Discovery) -> Iterator[str]:
    for name, research in found.researchers.items():
        if research.status == "failed":
            yield f"{name} failed: {shorten(research.reason, 160)}"
    for number, proposal in enumerate(found.proposals, 1):
        verdict = "verified" if proposal.verdict == "survived" else "unverified"
        yield f"{number}. {proposal.title}"
        yield f"   {proposal.severity} · {verdict} · {shorten(proposal.evidence, 160)}"


def _send(message: str | Reply) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def _interrupt_when_abandoned(main_thread: int) -> None:
    os.read(0, 1)
    signal.pthread_kill(main_thread, signal.SIGINT)


def main(tool: str, folder: Path) -> None:
    for signals in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signals, signal.default_int_handler)
    given, said = sys.stdin.buffer.readline(), [""]
    threading.Thread(target=_interrupt_when_abandoned, args=(threading.get_ident(),), daemon=True).start()

    def say(step: str) -> None:
        if step != said[0]:
            said[0] = step
            with suppress(BrokenPipeError):
                _send(step)

    try:
        if tool == "explore":
            _send(_explore(msgspec.json.decode(given, type=Explore), folder, say))
        else:
            _send(_discover(msgspec.json.decode(given, type=Discover), folder, say))
    except OutriderError as error:
        _send(Reply.refusal(str(error)))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        main(sys.argv[1], Path(sys.argv[2]))
    os._exit(0)  # the server now closes standard input, which must not interrupt Python's own ending
