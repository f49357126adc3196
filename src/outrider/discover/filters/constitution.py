"""The constitution's fixed rules, and the file that holds the rules for judgment."""

import re
from pathlib import Path

from outrider.agents.prompts import BUILT_IN
from outrider.base.errors import UsageError
from outrider.base.files import replace_file
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.discover.records import Proposal

FILE_NAME = "explore-constitution.md"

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
    """The repository's own, if it has one."""
    places = (repository.own(FILE_NAME), repository.inside(repository.primary / ".autospec" / FILE_NAME))
    return next(filter(Path.exists, places), BUILT_IN / FILE_NAME)


def constitution_text(repository: Repository) -> str:
    path = constitution_file(repository)
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"{path} can't be read ({error.strerror}): correct or remove it.") from None
    if len(data) > _LARGEST_FILE or b"\0" in data:
        raise UsageError(f"{path} must be UTF-8 text of at most {_LARGEST_FILE >> 10} KB: correct or remove it.")
    return decode(data).replace("\r\n", "\n").strip() + "\n"


def write_constitution(repository: Repository) -> tuple[Path, bool]:
    """The file, and whether it is new. One that exists is left as it is."""
    if (path := constitution_file(repository)).parent != BUILT_IN:
        return path, False
    repository.prepare()
    replace_file(repository.own(FILE_NAME), constitution_text(repository), 0o644)
    return repository.own(FILE_NAME), True
