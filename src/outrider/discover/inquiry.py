"""What a built-in researcher is given."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec import Struct

from outrider.base.config.settings import DiscoverSettings, TrackerSettings
from outrider.discover.lineup import Lineup
from outrider.index.graph import Graph
from outrider.index.imports.paths import folder_of, name_of
from outrider.index.roles import Role
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_own_index
from outrider.index.syntax import FAMILIES, Tree
from outrider.workbench.validation.records import Checked

if TYPE_CHECKING:
    from outrider.agents.panel import Panel
    from outrider.discover.ground import Ground

T = TypeVar("T")

_TREES_KEPT = 64
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml")
# Code that is odd on purpose, or that no one wrote.
_NOT_OWN = re.compile(
    r"(^|/)(_*fixtures?_*|test[_-]?(data|cases|fixtures|files|resources)|__snapshots__|[\w-]*[_-]fixtures|golden"
    r"|playgrounds?|assets|_?static|patched|generated|__generated__|dist|[^/]*\{\{[^/]*)/|^(docs?|build)/|\.(pyi|d\.[cm]?ts|ipynb)$"
    r"|[._]gen(erated)?\.\w+$",
    re.IGNORECASE,
)
# Rules leave such source alone, since it is seldom what the project ships. It is no test unless the index says so.
_SCAFFOLDING = re.compile(r"(?<![a-z])(tests?|test(utils?|helpers?|support|lib|kit)|mocks?|e2e)(?![a-z])|^t/", re.I)
_EXAMPLES = re.compile(r"(?<![a-z])(cookbooks?|notebooks|examples?|demos?|scratch|tutorials?)(?![a-z])|^recipes/", re.I)


def is_own(path: str) -> bool:
    """False for fixtures, generated code, templates, stubs and the fragments in documentation."""
    return not _NOT_OWN.search(path)


class Skipped(Exception):
    """The researcher lacks something that it needs. The message says what."""


class Code:
    """The indexed work tree."""

    def __init__(self, index: Snapshot) -> None:
        self.index = index
        self.tree: Callable[[str], Tree] = lru_cache(_TREES_KEPT)(self._parse)

    @cached_property
    def graph(self) -> Graph:
        return self.index.view(Graph)

    def paths(self, *roles: Role, family: str = "") -> list[str]:
        """The files with these roles, in one family of languages or in all that researchers know."""
        families = {family} if family else set(FAMILIES.values())
        known = (path for path, language, _ in self.index.files.values() if FAMILIES.get(language) in families)
        return [path for path in known if self.role(path) in roles]

    def role(self, path: str) -> Role | Literal["left-alone"]:
        """The index's, unless rules are to leave the file alone or to take it for an example."""
        role = self.index.files[path].role
        if not is_own(path) or path.startswith(self._borrowed):
            return "left-alone"
        if role == "source" and _SCAFFOLDING.search(path):
            return "left-alone"
        if role == "source" and _EXAMPLES.search(path):
            return "example"
        return role

    @cached_property
    def _borrowed(self) -> tuple[str, ...]:
        """Inner folders with a licence but no manifest of their own hold someone else's code."""
        names = [(f"{folder_of(path)}/", name_of(path)) for path in self.index.files if "/" in path]
        licensed = {folder for folder, name in names if re.fullmatch(r"(LICEN[SC]E|COPYING)([.-][\w.-]+)?", name)}
        return tuple(licensed - {folder for folder, name in names if name in _MANIFESTS})

    def trees(self, *roles: Role, family: str = "") -> Iterator[Tree]:
        return map(self.tree, self.paths(*roles, family=family))

    def _parse(self, path: str) -> Tree:
        return Tree.of(path, self.index.files[path].language, self.index.source(path))


class Inquiry(Struct):
    folder: str  # the root of the work tree
    prompt: str = ""
    settings: DiscoverSettings = DiscoverSettings()
    notes: list[str] = []  # for the user: what could not be checked, and why
    visit: int = 0  # as in an Order
    checks: tuple[Checked, ...] = ()
    is_named: bool = False  # the researchers were chosen by name
    tracker: TrackerSettings = TrackerSettings()
    lineup: Lineup = Lineup()
    researcher: str = ""  # the name of the one that is asked
    panel: "Panel | None" = None  # only for one that `asks_agents`
    ground: "Ground | None" = None  # only for one that `runs_code`
    since: str | None = None
    most: int = 0  # the findings that the cycle has room for

    @property
    def root(self) -> Path:
        return Path(self.folder)

    def reading(self, look: Callable[[Code], Iterable[T]]) -> list[T]:
        """Updates of the index wait while `look` runs, so it must not wait for a network or another program."""
        return read_own_index(self.root, lambda index: list(look(Code(index))))

    def agents(self) -> "Panel":
        """Raises Skipped if there is none to ask."""
        if not self.panel or not self.panel.agents:
            raise Skipped("no agent is in use")
        return self.panel
