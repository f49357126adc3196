"""What the languages' checks share."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outrider.index.facts import Import
from outrider.index.snapshot import Snapshot

# Code that is run by hand or by other tools, in an environment that the manifest does not describe.
_ASIDE = re.compile(
    r"(^|/)(\.[^/]+|_?(scripts?|examples?|samples?|demos?|docs?|bench(marks?|es)?|evals?|evaluations?|experiments?)"
    r"|notebooks?|cookbooks?|recipes|hack|ci|dev|devtools|skills|snippets|assets|static|public|dist|testing)/"
    r"|^(tools|tooling|misc|extras?|contrib|build|tasks|playground|research)/"
)


class UndeclaredImport(NamedTuple):
    manifest: str
    package: str
    module: str  # as it is imported
    path: str
    line: int


def is_aside(path: str, project_folder: str) -> bool:
    return bool(_ASIDE.search(path.removeprefix(project_folder).lstrip("/")))


def unresolved(index: Snapshot, path: str) -> Iterator[Import]:
    """The file's imports that lead to nothing in the repository."""
    linked = {position for (position,) in index.db.execute("SELECT position FROM links WHERE path = ?", (path,))}
    return (imported for position, imported in enumerate(index.outline(path).imports) if position not in linked)


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())
