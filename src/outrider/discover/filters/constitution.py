"""The constitution's fixed rules, and the file that holds the rules for judgment."""

import re
from pathlib import Path

from outrider.agents.prompts import BUILT_IN
from outrider.base.config.prompt_files import CONSTITUTION, constitutions, read_if_trusted
from outrider.base.errors import UsageError
from outrider.base.files import replace_file
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.discover.records import Proposal

_LARGEST_FILE = 32 * 1024
# Nothing but the marker, and perhaps where it stands.
_BARE_MARKER = re.compile(
    r"chore(?:\([^)]*\))?: *(?:address|resolve|handle|fix)\b[\w ]{0,20}?\b(?:TODO|FIXME|XXX|HACK)s?\b"
    r"(?:/\w+)*(?: (?:comment|marker|note)s?)?(?: (?:in|at|on|from) .*|\W*\d*\W*| \S+)$",
    re.IGNORECASE,
)


def fixed_objection(proposal: Proposal, least_confidence: float) -> str:
    if not proposal.evidence.strip():
        return "D1: its evidence is empty"
    if proposal.confidence < least_confidence:
        return f"D2: its confidence of {proposal.confidence:g} is below {least_confidence:g}"
    return "D3: it only says to address a marker" if _BARE_MARKER.match(proposal.title) else ""


def constitution_file(repository: Repository) -> Path:
    """The one in force."""
    return _in_force(repository)[0]


def constitution_text(repository: Repository) -> str:
    path, data = _in_force(repository)
    if len(data) > _LARGEST_FILE or b"\0" in data:
        raise UsageError(f"{path} must be UTF-8 text of at most {_LARGEST_FILE >> 10} KB: correct or remove it.")
    return decode(data).replace("\r\n", "\n").strip() + "\n"


def write_constitution(repository: Repository) -> tuple[Path, bool]:
    """The file, and whether it is new. One that exists is left as it is, trusted or not."""
    if existing := constitutions(repository):
        return existing[0], False
    repository.prepare()
    replace_file(repository.own(CONSTITUTION), constitution_text(repository), 0o644)
    return repository.own(CONSTITUTION), True


def _in_force(repository: Repository) -> tuple[Path, bytes]:
    """The repository's own, if it has one that is trusted."""
    for path in constitutions(repository):
        data = read_if_trusted(repository, path)
        if data is not None:
            return path, data
    return BUILT_IN / CONSTITUTION, (BUILT_IN / CONSTITUTION).read_bytes()
