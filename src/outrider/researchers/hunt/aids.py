"""What Outrider brings to a hunt that the project may lack: libraries to explore with, and a type checker."""

from contextlib import suppress
from pathlib import Path
from posixpath import join, normpath
from typing import NamedTuple

import msgspec
from msgspec import Struct

from outrider.base.errors import OutriderError
from outrider.base.files import replace_file
from outrider.base.fingerprints import digest
from outrider.base.text import shorten
from outrider.discover.ground import Ground
from outrider.ecosystems.hunting import Supply, TypeChecker
from outrider.ecosystems.records import Part
from outrider.index.roles import role
from outrider.researchers.hunt.leads.records import Complaint
from outrider.researchers.hunt.probes.subjects import subjects_of
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Runner
from outrider.workbench.suite import Suite

_MESSAGE_KEPT = 300


class Aids(NamedTuple):
    advice: tuple[str, ...] = ()  # for a hunter's prompt: what it can explore with, and how
    preamble: str = ""  # shell lines that come before each command of a hunter's, and make that available
    complaints: tuple[Complaint, ...] = ()
    notes: tuple[str, ...] = ()  # for the user: what could not be had or run, and why


class _Remembered(Struct, frozen=True):
    tree: str
    circumstances: str
    aids: Aids


def aids_for(ground: Ground, internet: bool) -> Aids:
    """Without `internet` nothing is installed, and only what an earlier hunt has installed is used."""
    bench, commands, head = ground
    tree, circumstances = bench.objects.tree_of(head), digest([commands, bench.surroundings(commands)])
    last = _remembered(bench)
    may_get_more = bool(last and last.aids.notes and internet)
    if last and (last.tree, last.circumstances) == (tree, circumstances) and not may_get_more:
        return last.aids
    try:
        with Suite(bench, commands, head) as suite:
            if failure := suite.prepare(head):
                return Aids(notes=(f"No type checker or library to explore with was tried, since {failure.why}",))
            aids = _Gathering(ground, suite.runner, internet).aids()
        replace_file(_file(bench), msgspec.json.encode(_Remembered(tree, circumstances, aids)).decode())
    except (OutriderError, OSError) as error:
        return Aids(notes=(f"No type checker or library to explore with could be had: {error}",))
    return aids


def last_complaints(bench: Workbench, head: str) -> tuple[Complaint, ...] | None:
    """Those of the last hunt, in files that have not changed since. It runs none of the repository's code."""
    last = _remembered(bench)
    if not last or not bench.objects.has_tree(last.tree):
        return None
    changed = {change.path for change in bench.objects.changes(last.tree, head)}
    return tuple(complaint for complaint in last.aids.complaints if complaint.path not in changed)


class _Gathering:
    def __init__(self, ground: Ground, runner: Runner, internet: bool) -> None:
        self._ground, self._runner, self._internet = ground, runner, internet
        self._notes: list[str] = []
        self._has: dict[Supply, bool] = {}

    def aids(self) -> Aids:
        explorers, complaints = [], set[Complaint]()
        for subject in subjects_of(self._ground):
            site = subject.site(self._runner)
            if (explorer := subject.ecosystem.explorer(site)) and self._get(explorer.supply, subject.part):
                explorers.append(explorer)
            if (checker := subject.ecosystem.type_checker(site)) and self._get(checker.supply, subject.part):
                complaints.update(self._complaints(checker, subject.part))
        advice = tuple(dict.fromkeys(explorer.advice for explorer in explorers))
        preamble = "".join(dict.fromkeys(f"{explorer.preamble}\n" for explorer in explorers if explorer.preamble))
        return Aids(advice, preamble, tuple(sorted(complaints)), tuple(dict.fromkeys(self._notes)))

    def _get(self, supply: Supply, part: Part) -> bool:
        if supply not in self._has:
            if why := self._why_missing(supply, part):
                self._notes.append(f"The hunt goes without {supply.name}, which {why}")
            self._has[supply] = not why
        return self._has[supply]

    def _why_missing(self, supply: Supply, part: Part) -> str:
        if not supply.check or not self._runner.offline(supply.check, part).status:
            return ""
        if not supply.install:
            return "is not installed."
        if not self._internet:
            return "a hunt with the internet would install."
        ran = self._runner.install(supply.install, part)
        if not ran.status:
            ran = self._runner.offline(supply.check, part)
        return f"could not be installed: {ran.last_words}" if ran.status else ""

    def _complaints(self, checker: TypeChecker, part: Part) -> list[Complaint]:
        ran = self._runner.offline(checker.command, part)
        if ran.fault or ran.status not in checker.statuses:
            self._notes.append(f"{checker.supply.name} could not check {part.folder or '.'}: {ran.last_words}")
        tracked = self._ground.bench.objects.paths(self._ground.head)
        found = (
            Complaint(normpath(join(part.folder, path)), line, shorten(message, _MESSAGE_KEPT))
            for path, line, message in checker.read(ran.output)
        )
        return [complaint for complaint in found if complaint.path in tracked and role(complaint.path) == "source"]


def _file(bench: Workbench) -> Path:
    return bench.repository.loop_cache / "aids.json"


def _remembered(bench: Workbench) -> _Remembered | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_file(bench).read_bytes(), type=_Remembered)
    return None
