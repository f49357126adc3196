"""Which repositories are one project, and which of them is its present home."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from outrider.discover.organisation.records import Family, Listed

_RECENT = 90 * 86_400  # before the family's last push
_README_READ = 3000
# Folders and names that unrelated projects have too.
_GENERIC = re.compile(
    r"(?:src|libs?|apps?|cmd|pkg|internal|main|core|common|shared|utils?|helpers?|tests?|docs?|scripts|tools|examples?"
    r"|root|web|api|server|client|frontend|backend|packages|crates|modules|bin|config|setup|index|init|mod|cli|java"
    r"|kotlin|scala|python|resources|include|components|pages|views|routes|hooks|models|services?|handlers|controllers"
    r"|middleware|types|store|auth|db|database|migrations|ui|styles|assets|static|public|dist|build|-?)"
    r"(?:-(?:py|go|rs|rb|java|[jt]sx?))?"
)
_SUCCEEDED = re.compile(
    r"(?:(?:moved|migrated|renamed|relocated) (?:over )?to|(?:superseded|replaced|succeeded) by|in favou?r of"
    r"|(?:continues|lives(?: on)?|developed|maintained) (?:at|in|as)|merged into"
    r"|successor(?: is|(?=:))|use(?= \S+ instead))"
)
_SUCCEEDS = re.compile(r"(?:successor (?:to|of)|supersedes|replaces|replacement for|formerly(?: known as)?)")
_OBJECT = re.compile(r"[\s:*]{1,6}(?:the |our )?(?:\[([^\]\n]{1,100})\]\(([^\s)]+)|([`*<]*)([\w.:/@-]+))")
_ABOUT_ITSELF = re.compile(
    r"^[\W\d_]*(?:(?:note|notice|warning|important|deprecated|archived|please|now|its|the|has|been|is|was)\W+)*$"
    r"|\b(?:this (?:\w+ )?(?:repo|repository|project|library|package|module|tool|sdk|one)(?!['’]s)|this is"
    r"|development|deprecated|archived|we have|we've)\b"
)
_GOES_ON = re.compile(r" (?!instead|and|which|as |in |on |at |since|for |repo|project|library|package|module)\w")
_DENIED = re.compile(r"(?:\bnot|n't|\bnever)\b[^,;]{0,20}$")


class Names:
    """A repository by its name in any letter case, its address, or its name without the owner if that is its alone."""

    def __init__(self, repositories: Sequence[Listed]) -> None:
        short = Counter(_short(listed.name) for listed in repositories)
        self._known = {
            _short(listed.name): at for at, listed in enumerate(repositories) if short[_short(listed.name)] == 1
        }
        self._known |= {_path(listed.name): at for at, listed in enumerate(repositories)}
        self._has_owners = any("/" in _path(listed.name) for listed in repositories)

    def find(self, typed: str) -> int | None:
        """Another owner's repository of the same name is not ours."""
        path = _path(typed)
        return self._known.get(path if self._has_owners else path.rpartition("/")[2])


def _path(typed: str) -> str:
    text = typed.strip().lower().rstrip("/.:")
    if address := re.match(r"(?:\w+://|git@)?[\w-]+(?:\.[\w-]+)+[:/]([^/#?]+/[^/#?]+)", text):
        text = address[1]
    return text.removesuffix(".git")


def _short(name: str) -> str:
    return _path(name).rpartition("/")[2]


def families_of(repositories: Sequence[Listed], names: Names) -> list[Family]:
    """Each repository is in exactly one. No order of the input changes them."""
    leaders = list(range(len(repositories)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    owners: defaultdict[str, list[int]] = defaultdict(list)
    for at, listed in enumerate(repositories):
        for thing in _things(listed):
            owners[thing].append(at)
    ties = [(group, f"they share {thing}") for thing, group in owners.items() if len(group) > 1]
    successions = {pair for at, listed in enumerate(repositories) for pair in _successions(at, listed, names)}
    ties += [([old, new], f"{repositories[new].name} succeeds {repositories[old].name}") for old, new in successions]
    for (first, *others), _ in ties:
        for at in others:
            leaders[leader(at)] = leader(first)
    members, reasons = defaultdict(list), defaultdict(list)
    for at in range(len(repositories)):
        members[leader(at)].append(at)
    for group, reason in ties:
        reasons[leader(group[0])].append(reason)
    references, succeeded = _references(repositories, names, owners), {old for old, _ in successions}
    found = [
        Family(
            _target({at: repositories[at] for at in group}, succeeded, references),
            tuple(sorted(repositories[at].name for at in group)),
            tuple(sorted(reasons[first])),
        )
        for first, group in members.items()
    ]
    return sorted(found, key=lambda family: family.members)


def _things(repository: Listed) -> set[str]:
    named = (_normal(name) for name in (*repository.packages, *repository.module_paths))
    return {name for name in named if not all(map(_GENERIC.fullmatch, name.split("/")))}


def _normal(name: str) -> str:
    """As package indexes compare names, and without the major version of a Go module."""
    return re.sub(r"[._-]+", "-", re.sub(r"^\./|(/v\d+)?/?$", "", name.strip().lower()))


def _successions(at: int, repository: Listed, names: Names) -> Iterator[tuple[int, int]]:
    """Pairs of the old and the new. The sentence must be about the repository itself, and not one of its parts."""
    text = repository.readme[:_README_READ].lower()
    for pattern, is_old in ((_SUCCEEDED, True), (_SUCCEEDS, False)):
        for found in pattern.finditer(text):
            if (other := _named_at(found.end(), text, names)) is None or other == at:
                continue
            before = re.split(r"\n\s*\n|^#.*\n|[.!?]\s", text[max(0, found.start() - 200) : found.start()])[-1]
            is_own = _ABOUT_ITSELF.search(before) or _short(repository.name) in before
            if is_own and not _DENIED.search(before):
                yield (at, other) if is_old else (other, at)


def _named_at(position: int, text: str, names: Names) -> int | None:
    """A plain word may be just that, as in "replaces new lines", unless it ends the phrase."""
    if not (named := _OBJECT.match(text, position)):
        return None
    if named[4] and named[4].isalpha() and not named[3] and _GOES_ON.match(text, named.end()):
        return None
    others = (names.find(spelling) for spelling in (named[2], named[1] and named[1].strip("`*"), named[4]) if spelling)
    return next((other for other in others if other is not None), None)


def _references(repositories: Sequence[Listed], names: Names, owners: dict[str, list[int]]) -> Counter[int]:
    """How many others depend on each. A package that several publish speaks for none of them."""
    counts = Counter[int]()
    for at, listed in enumerate(repositories):
        named = set[int | None]()
        for typed in listed.dependency_references:
            bare = re.split(r"(?<=\w)(?:[@\s<>=~!\[;])", typed.strip())[0]
            publishers = owners.get(_normal(bare), [])
            if len(publishers) == 1:
                named.add(publishers[0])
            elif not publishers or "/" in bare:
                named.add(names.find(bare))
        counts.update(other for other in named if other is not None and other != at)
    return counts


def _target(members: dict[int, Listed], succeeded: set[int], references: Counter[int]) -> str | None:
    """Live before revived, a successor before what it succeeds, recently pushed, and then the most referenced."""
    able = {at: listed for at, listed in members.items() if listed.takes_issues}
    if not able:
        return None
    best = min((listed.archived, at in succeeded) for at, listed in able.items())
    able = {at: listed for at, listed in able.items() if (listed.archived, at in succeeded) == best}
    last = max(listed.pushed for listed in able.values())
    recent = [
        (-references[at], -listed.pushed, listed.name) for at, listed in able.items() if listed.pushed >= last - _RECENT
    ]
    return min(recent)[2]
