"""Running the program of a researcher, a skeptic or a style prover. All but Outrider's own researchers are confined."""

import json
import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from outrider.agents.panel import Panel
from outrider.base import process
from outrider.base.command_lines import words_in
from outrider.base.config.settings import ResearcherSettings, StyleSettings
from outrider.base.confinement import Allowance, Profile, confined
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.installed import installed_for
from outrider.base.confinement.trees import View, view_of
from outrider.base.confinement.variables import inherited
from outrider.base.confinement.withheld import likely_withheld
from outrider.base.files import replace_file
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.discover.records import Proposal
from outrider.discover.tuning import for_commands
from outrider.discover.wire import MOST_BYTES, proposal_json

NEEDS_THE_FLAG = (
    "it runs the repository's code, which can't be confined here: see `outrider doctor`, or give --unconfined"
)


class CommandFailed(Exception):
    """The message says how."""

    def __init__(self, how: str, errors: str = "") -> None:
        super().__init__(how)
        self.errors = errors


class OutsideCommand(NamedTuple):
    """One that the user has configured."""

    command: Sequence[str]
    root: Path  # of the tree that it runs in
    seconds: float
    table: str = "confinement"  # in the config, with `settings`
    settings: ResearcherSettings | StyleSettings = ResearcherSettings()
    variables: Mapping[str, str] = {}
    stdin: bytes = b""
    files: Profile = Profile()  # that it is given, or answers in
    starts: str = ""  # a shell command that it runs in turn
    runs_the_app: bool = False  # so it gets the installed dependencies, and a copy that it can build in

    @property
    def words(self) -> list[str]:
        is_script = list(self.command[:2]) == ["/bin/sh", "-c"]
        return [*(words_in(self.command[2]) if is_script else self.command), *words_in(self.starts)]


def output_of(program: process.Program, seconds: float, panel: Panel) -> bytes:
    lines: list[bytes] = []
    ended = process.run(
        program,
        lines.append,
        scratch=panel.workspace.folder,
        deadline=time.monotonic() + seconds,
        most_bytes=MOST_BYTES,
        should_stop=lambda: panel.halted.is_set() or panel.workspace.should_stop(),
    )
    if ended.cut:
        raise CommandFailed("it printed too much" if ended.cut == "output" else f"it timed out after {seconds:g} s")
    if ended.status:
        said = shorten(ended.errors.strip().rpartition("\n")[2], 300)
        raise CommandFailed(f"it ended with status {ended.status}" + (f": {said}" if said else ""), ended.errors)
    return b"\n".join(lines)


def confined_output_of(outside: OutsideCommand, panel: Panel) -> bytes:
    workspace, checkout = panel.workspace, Repository.at(outside.root).primary
    if not workspace.may_run_code and _runs_the_repositorys_code(outside, checkout):
        raise CommandFailed(NEEDS_THE_FLAG)
    allowance = Allowance.of(outside.table, checkout, workspace.settings, outside.settings)
    (temporary := (scratch := workspace.scratch()) / "tmp").mkdir()
    environment = inherited(allowance.variables) | {"TMPDIR": str(temporary), **outside.variables}
    program = process.Program(outside.command, outside.root, environment, outside.stdin)
    profile = None
    if workspace.is_confined:
        view = _view_for(outside, panel)
        named = named_by(outside.words, checkout, relative=outside.root == checkout)
        profile = view.profile + named + outside.files + allowance.profile
        if sys.platform == "linux":  # it has its own, and a browser's socket needs a short path
            program = program._replace(environment=environment | {"TMPDIR": "/tmp"})
        program = confined(program._replace(folder=view.folder), profile, scratch, network=True)
    try:
        return output_of(program, outside.seconds, panel)
    except CommandFailed as error:
        if withheld := error.errors and likely_withheld(
            error.errors, outside.words, environment, profile, outside.table
        ):
            raise CommandFailed(f"{error}. {withheld.removesuffix('.')}") from None
        raise


def run_on_proposals(outside: OutsideCommand, proposals: Sequence[Proposal], panel: Panel, **settings: str) -> None:
    """It reads the proposals from one file, and answers in files of its own."""
    given = panel.workspace.scratch() / "proposals.json"
    replace_file(given, json.dumps({"proposals": list(map(proposal_json, proposals))}))
    variables = for_commands(DEDUPED_IN=str(given), **settings)
    confined_output_of(outside._replace(variables=variables, files=outside.files + Profile(readable=(given,))), panel)


def _runs_the_repositorys_code(outside: OutsideCommand, checkout: Path) -> bool:
    named = (Path(os.path.normpath(outside.root / word)) for word in outside.words)
    own = (path for path in named if path.is_relative_to(outside.root) or path.is_relative_to(checkout))
    return bool(outside.starts) or any(map(os.path.isfile, own))


def _view_for(outside: OutsideCommand, panel: Panel) -> View:
    if not outside.runs_the_app:
        return panel.workspace.view(outside.root)
    view = view_of(outside.root, panel.workspace.scratch() / outside.root.name, writable=True)
    return view._replace(profile=view.profile + installed_for(outside.root))
