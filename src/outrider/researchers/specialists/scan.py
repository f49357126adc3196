"""Which domains a repository is in, from its name, manifests, docs and paths. It asks no model and no server."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from outrider.base.text import decode
from outrider.discover.inquiry import is_own
from outrider.index.disk_files import Files
from outrider.index.imports.paths import name_of
from outrider.index.languages import language_of
from outrider.index.roles import role_of
from outrider.researchers.specialists.lexicon import Term, terms_in
from outrider.researchers.specialists.records import Domain

# What a project says of itself and is made of weighs more than what its docs mention in passing.
_WEIGHTS = {"name": 4.0, "introduction": 3.0, "manifest": 3.0, "path": 2.0, "readme": 1.5, "docs": 0.5}
_ENOUGH = 3.0
_MOST_FROM_MENTIONS = 2.5
_INTRODUCTION = 2500  # characters of prose
_MOST_DOCS, _MOST_READ, _MOST_EVIDENCE = 100, 50_000, 6
_MANIFEST = re.compile(
    r"(?i)pyproject\.toml|setup\.(py|cfg)|requirements\.(txt|in)|environment\.ya?ml|package\.json|cargo\.toml|go\.mod"
    r"|pom\.xml|build\.(gradle(\.kts)?|sbt)|gemfile|composer\.json|description|pipfile"
)
# Tools for working on it, and optional integrations, say little of what it is.
_OPTIONAL = re.compile(
    r"(?ims)^\[[^\]\n]*(optional-dependencies|dependency-groups|extras|dev-dependencies|group\.|tool\.(?!poetry))"
    r'.*?(?=^\[|\Z)|"(dev|peer|optional)Dependencies"\s*:\s*\{[^}]*\}|extras_require\s*=\s*\{[^}]*\}|//\s*indirect$'
)
_NOT_PROSE = re.compile(r"(?s)<!--.*?-->|<[^>\n]+>|https?://[^\s)\"']+|!\[[^\]]*\]")
_HISTORY = re.compile(r"(?i)change|history|news|release|whatsnew|authors|contribut|licen[sc]e|(^|/)(dist|build)/")


class Mention(NamedTuple):
    term: Term
    kind: str
    path: str
    line: int

    @property
    def weight(self) -> float:
        return _WEIGHTS[self.kind] / (1 if self.term.is_sure else 2)

    @property
    def is_in_the_text(self) -> bool:
        return self.kind not in ("name", "path")

    @property
    def citation(self) -> str:
        where = {"name": " (in the repository's name)", "path": " (in the path)"}.get(self.kind, "")
        return f"{self.path}:{self.line}: {self.term.text}{where}"


class Scanned(NamedTuple):
    """A domain, with the weightiest hits for it."""

    name: str
    score: float
    hits: list[Mention]

    @property
    def domain(self) -> Domain:
        return Domain(self.name, self.score, tuple(hit.citation for hit in self.hits))


def scan(files: Files, name: str) -> list[Scanned]:
    """The likeliest first."""
    best: defaultdict[str, dict[Term, Mention]] = defaultdict(dict)
    for hit in _hits(files, name):
        if hit.term not in (own := best[hit.term.domain]) or hit.weight > own[hit.term].weight:
            own[hit.term] = hit
    clear = [term for hits in best.values() for term in hits if not term.is_ambiguous]
    backed = set(best) if any(term.is_sure for term in clear) else {term.domain for term in clear}
    domains = (
        _domain(domain, sorted(hits.values(), key=lambda hit: -hit.weight))
        for domain, hits in best.items()
        if domain in backed
    )
    return sorted(filter(None, domains), key=lambda domain: (-domain.score, domain.name))


def _domain(name: str, hits: list[Mention]) -> Scanned | None:
    mentions = sum(hit.weight for hit in hits if hit.kind in ("readme", "docs"))
    core = [hit for hit in hits if hit.kind not in ("readme", "docs")]
    score = sum(hit.weight for hit in core) + min(mentions, _MOST_FROM_MENTIONS)
    is_anchored = any(hit.term.is_sure for hit in core) or len(core) >= 3
    if not is_anchored or score < _ENOUGH:
        return None
    return Scanned(name, score, hits[:_MOST_EVIDENCE])


def _hits(files: Files, name: str) -> Iterator[Mention]:
    roles = {path: role_of(path, language_of(path)) for path in files.paths}
    readmes = [path for path in roles if re.fullmatch(r"(?i)(\.github/)?readme(\.\w+)?", path)]
    own = [path for path, role in roles.items() if role not in ("vendored", "test", "example") and is_own(path)]
    for path in [*readmes, *own][:1]:
        yield from (Mention(term, "name", path, 1) for term, _ in terms_in(name))
    for path in readmes[:1]:
        text = _blanked(_NOT_PROSE, _text(files, path))
        for term, at in terms_in(text):
            is_early = len(" ".join(text[:at].split())) < _INTRODUCTION
            yield Mention(term, "introduction" if is_early else "readme", path, text.count("\n", 0, at) + 1)
    manifests = [path for path in own if path.count("/") <= 2 and _MANIFEST.fullmatch(name_of(path))]
    docs = [
        path for path, role in roles.items() if role == "docs" and path not in readmes and not _HISTORY.search(path)
    ]
    for kind, paths, noise in (("manifest", manifests, _OPTIONAL), ("docs", docs, _NOT_PROSE)):
        for path in sorted(paths, key=lambda document: document.count("/"))[:_MOST_DOCS]:
            text = _blanked(noise, _text(files, path))
            yield from (Mention(term, kind, path, text.count("\n", 0, at) + 1) for term, at in terms_in(text))
    for path in own:
        if roles[path] != "docs":
            yield from (Mention(term, "path", path, 1) for term, _ in terms_in(path))


def _text(files: Files, path: str) -> str:
    return decode(files.data(path)[:_MOST_READ])


def _blanked(noise: re.Pattern[str], text: str) -> str:
    return noise.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
