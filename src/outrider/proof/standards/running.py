"""Running one tool on one tree, confined and offline."""

import math
import shlex
import time
from collections.abc import Collection, Sequence
from posixpath import join, normpath
from typing import NamedTuple

from outrider.ecosystems.protocol import Site
from outrider.ecosystems.standards import UNFORMATTED, Complaint
from outrider.proof.gate import Gate
from outrider.proof.standards.choosing import Duty
from outrider.proof.standards.programs import Program, on_the_path, program_for

_NOT_FOUND = 127


class Look(NamedTuple):
    """What a tool made of a tree."""

    complaints: tuple[Complaint, ...] = ()  # with paths from the root
    fault: str = ""  # why it could not look
    is_missing: bool = False
    command: str = ""  # as an agent would type it at the root
    program: str = ""  # likewise
    output: str = ""  # with a fault


class Looks:
    """All that were taken for one change, so that none is taken twice."""

    def __init__(self) -> None:
        self.taken: dict[tuple[object, ...], Look] = {}
        self.failed_installs: dict[str, str] = {}  # why, by command


class Looker:
    def __init__(self, gate: Gate, base: str, change: str, looks: Looks) -> None:
        self._bench, self._suite, self._objects = gate.bench, gate.suite, gate.bench.objects
        self._base, self._change, self._looks = base, change, looks
        self._held = ""  # the tree that the slot has
        self.seconds = 0.0

    def look(self, duty: Duty, tree: str, paths: Sequence[str]) -> Look | None:
        """At those of these files that the tree has. None if that leaves nothing to look at."""
        project = self._suite.project(tree, duty.part)
        files = [file for file in map(duty.inside, paths) if file in project.paths]
        targets = duty.tool.targets(project, files) if files or duty.tool.is_whole else None
        if targets is None:
            return None
        changes = self._objects.changes(self._base, tree)
        key = (duty.title, *targets, *(change for change in changes if change.path in duty.paths))
        if key not in self._looks.taken:
            began = time.monotonic()
            self._looks.taken[key] = self._run(duty, tree, targets)
            self.seconds += time.monotonic() - began
        return self._looks.taken[key]

    def _run(self, duty: Duty, tree: str, targets: list[str]) -> Look:
        if fault := self._hold(tree):
            return Look(fault=fault)
        if duty.shell_command:
            return self._run_configured(duty, tree)
        tool, places = duty.tool, self._suite.runner.places(duty.part)
        site = Site(self._suite.project(tree, duty.part), duty.part, places)
        program, why_missing = program_for(duty, site, self._objects.paths(tree)), "it is not installed"
        if program.install and (why := self._install(duty, program)):
            program, why_missing = on_the_path(duty), why
        if fault := self._hold(tree):
            return Look(fault=fault)
        arguments = shlex.join([*tool.command[1:], *tool.options_at(site), *targets])
        command, began = f"{program.start} {arguments}", time.time()
        if tool.cache_variable:
            cache = places.builds / "standards" / self._suite.slot.name / duty.part.folder / tool.name
            command = f"{tool.cache_variable}={shlex.quote(str(cache))} {command}"
        look = self._read(duty, tree, command, program)
        if tool.cache_variable:  # a cache may tell files apart by their size and second, so the next tree must wait
            time.sleep(max(0, math.ceil(began) - time.time()))
        shown = duty.part.from_the_root(f"{program.shown} {shlex.join([*tool.command[1:], *targets])}")
        return look._replace(command=shown, program=program.shown, fault=why_missing if look.is_missing else look.fault)

    def _run_configured(self, duty: Duty, tree: str) -> Look:
        """It may rewrite files, which then count as unformatted."""
        look = self._read(duty, tree, duty.shell_command, Program("", ""))
        rewritten = [Complaint(path, 0, UNFORMATTED) for path in self._suite.worktree.modified()]
        self._held = ""
        return look._replace(complaints=(*look.complaints, *rewritten), command=duty.shell_command)

    def _read(self, duty: Duty, tree: str, command: str, program: Program) -> Look:
        ran = self._suite.runner.also_reading(program.lent).offline(command, duty.part)
        tracked = self._objects.paths(tree)
        complaints = tuple(
            complaint._replace(path=_from_the_root(complaint.path, duty, tracked))
            for complaint in duty.tool.read(ran.output)
        )
        if ran.fault or ran.status not in duty.tool.statuses or (ran.status and not complaints):
            return Look(fault=ran.last_words, is_missing=ran.status == _NOT_FOUND, output=ran.output)
        return Look(complaints)

    def _hold(self, tree: str) -> str:
        fault = "" if tree == self._held else self._suite.prepare_variant(self._change, tree)
        self._held = "" if fault else tree
        return fault

    def _install(self, duty: Duty, program: Program) -> str:
        """Gives why it is still missing. The slot holds the base meanwhile, as nothing unreviewed has the network."""
        if not (self._bench.may_fetch_tools and self._bench.settings.discover.internet):
            return "it is not installed, and this run fetches no tools"
        failed = self._looks.failed_installs
        if program.install not in failed:
            self._held = ""
            if failure := self._suite.prepare(self._base):
                return failure.why
            if not (ran := self._suite.runner.install(program.install, duty.part)).status:
                return ""
            failed[program.install] = f"it could not be installed: {ran.last_words}"
        return failed[program.install]


def _from_the_root(path: str, duty: Duty, tracked: Collection[str]) -> str:
    """A tool names a file from its own folder, or in full, which the runner has made one from the root."""
    meanings = [normpath(join(duty.part.folder, path)), normpath(path)]
    return next((meant for known in (duty.paths, tracked) for meant in meanings if meant in known), meanings[0])
