"""Functions and types that nothing in the repository names, and that nothing outside it can reach."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from outrider.base.wording import counted
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.graph import Symbol
from outrider.index.locations import Location
from outrider.index.lookups import may_look_up
from outrider.researchers.codebase_signals.applications import is_internal
from outrider.researchers.codebase_signals.dead_candidates import Candidate, words
from outrider.researchers.codebase_signals.sites import still_there
from outrider.researchers.rules import Rule

DEAD_CODE = Rule(
    "dead-code",
    "nicety",
    0.8,
    "whoever reads or changes this code",
    "Code that nothing uses is still read, searched and kept up to date, and it may be a call that was lost.",
    "Run a check for unused code in CI.",
)

_UNINDEXED_TEXT = ("minified", "over 2 MB", "holds a private key")
_MOST_BYTES = 1 << 23
_INERT_BASES = frozenset({"object", "ABC", "Generic", "Exception", "BaseModel"})


def findings(code: Code, candidates: list[Candidate]) -> Iterator[Proposal]:
    unnamed = _unnamed(
        code, [candidate for candidate in candidates if not candidate.is_exported or is_internal(code, candidate)]
    )
    offered = Counter(candidate.place.path for candidate in unnamed if candidate.is_exported)
    for candidate in unnamed:
        path, start, end = candidate.place.path, candidate.place.start, candidate.place.end
        # A kit of components or helpers, often copied in whole, offers more than is used so far.
        if candidate.is_exported and (offered[path] > 1 or "components/" in path):
            continue
        if candidate.family == "python" and (_has_unknown_bases(code, candidate) or _is_looked_up(code, candidate)):
            continue
        name = f"{candidate.owner}.{candidate.name}" if candidate.owner else candidate.name
        reach = "it belongs to no published package" if candidate.is_exported else "it is private"
        yield DEAD_CODE.finding(
            f"The {candidate.kind} `{name}` in {path} is never used",
            Location(path, start, min(end, start + 3)),
            f"No other code, string, configuration or document in the repository has the name `{candidate.name}`, "
            f"and {reach}.",
            f"Delete its {counted(end - start + 1, 'line')}, or restore the use that was lost.",
            still_there(code, path, start),
            [candidate.name],
        )


def _unnamed(code: Code, candidates: list[Candidate]) -> list[Candidate]:
    """Every file is read, since generated code may be the only caller."""
    homes: dict[bytes, set[str]] = {}
    for candidate in candidates:
        homes.setdefault(candidate.name.encode(), set()).add(candidate.place.path)
    wanted = set(homes)
    unindexed = [path for path, reason in code.index.left_out().items() if reason in _UNINDEXED_TEXT]
    for path in (*code.index.files, *unindexed):
        if not wanted:
            break
        with suppress(OSError), (code.index.root / path).open("rb") as file:
            wanted -= {name for name in wanted.intersection(words(file.read(_MOST_BYTES))) if path not in homes[name]}
    return [candidate for candidate in candidates if candidate.name.encode() in wanted]


def _has_unknown_bases(code: Code, method: Candidate) -> bool:
    """Whether a class from outside the repository may call the method: a base, or whatever a mixin is mixed with."""
    if not method.owner:
        return False
    pending, seen = [code.graph.member(method.place.path, method.owner)], set[Symbol]()
    for owner in pending:
        if owner is None or "Mixin" in method.owner:
            return True
        if owner not in seen:
            seen.add(owner)
            bases = [base for base in owner.definition.bases if base.rpartition(".")[2] not in _INERT_BASES]
            pending += [code.graph.member(owner.path, base) for base in bases]
    return False


def _is_looked_up(code: Code, candidate: Candidate) -> bool:
    """Whether some code builds names that could be this one, as in `getattr(self, f"_on_{event}")`."""
    name, home = candidate.name, candidate.place.path
    for path in {home, *code.paths("source", family="python")}:
        if may_look_up(code.index.source(path), name, candidate.owner, path == home):
            return True
    return name.startswith("__") and bool(code.index.calling(f"_{candidate.owner}{name}"))
