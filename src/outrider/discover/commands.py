"""Running the program of a researcher, a skeptic or a style prover."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from outrider.agents.panel import Panel
from outrider.base import process
from outrider.base.files import replace_file
from outrider.base.text import shorten
from outrider.discover.records import Proposal
from outrider.discover.tuning import for_commands
from outrider.discover.wire import MOST_BYTES, proposal_json


class CommandFailed(Exception):
    """The message says how."""


def output_of(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: bytes, seconds: float, panel: Panel
) -> bytes:
    lines: list[bytes] = []
    ended = process.run(
        process.Program(command, folder, environment, stdin),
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
        raise CommandFailed(f"it ended with status {ended.status}" + f": {said}" * bool(said))
    return b"\n".join(lines)


def run_on_proposals(
    command: str, proposals: Sequence[Proposal], folder: Path, seconds: float, panel: Panel, **settings: str
) -> None:
    """A user's shell command, which reads the proposals from one file and answers in files of its own."""
    given = panel.workspace.scratch() / "proposals.json"
    replace_file(given, json.dumps({"proposals": list(map(proposal_json, proposals))}))
    output_of(["/bin/sh", "-c", command], folder, for_commands(DEDUPED_IN=str(given), **settings), b"", seconds, panel)
