"""A claim that the code does not bear out."""

from typing import NamedTuple

from outrider.index.gaps import GapCheck
from outrider.index.locations import Location

BROKEN_LINK = "doc-broken-link"
MISSING_PATH = "doc-missing-path"
MISSING_COMMAND = "doc-missing-command"
BROKEN_EXAMPLE = "doc-example-missing-name"
MISSING_NAME = "doc-missing-name"
UNMET_CRITERION = "spec-unmet-criterion"


class Miss(NamedTuple):
    rule: str  # one of the names above
    name: str  # as the document spells it; misses of one name or path are one finding
    where: Location
    title: str  # it follows the document's path
    detail: str
    instead: str = ""  # what the writer may have meant
    paths: tuple[str, ...] = ()  # where the missing file would be
    word: str = ""  # the missing name, as the code would spell it
    needs_history: bool = False  # it counts only if git shows that the thing existed
    prose: str = ""  # its line, if that is prose, which unlike a link or an example may speak of what is gone
    gap_check: GapCheck | None = None
    next_step: str = ""
    confidence: float | None = None  # if it is not that of its rule
    program: str = ""  # whose subcommand or task it would be
