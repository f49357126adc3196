"""Verification: a skeptic tries to refute each proposal, and no verdict is a refutation for this cycle."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import shorten
from outrider.discover.evidence import digest, files_cited
from outrider.discover.records import Proposal
from outrider.discover.skeptics import Ruling, Skeptic
from outrider.index.disk_files import Files


class Verification(NamedTuple):
    survived: list[Proposal]
    refuted: list[Proposal]
    unanswered: list[Proposal]  # refuted too, but by an outage, which says nothing of their source
    waiting: list[Proposal]


def verify(
    proposals: Sequence[Proposal],
    skeptic: Skeptic,
    enough: int,
    files: Files,
    repository: Repository,
    record: Callable[[list[Proposal]], None],
) -> Verification:
    """`proposals` are in rank order. A skeptic that is paid by the call stops once `enough` have survived.

    `record` is given each batch that has its verdicts, so that an interruption loses none.
    """
    found, cache, pending = Verification([], [], [], []), _Cache(repository, files, skeptic.identity), list(proposals)
    while pending and (not skeptic.at_once or len(found.survived) < enough):
        size = min(skeptic.at_once, enough - len(found.survived)) or len(pending)
        batch, pending = pending[:size], pending[size:]
        known = [cache.get(proposal) for proposal in batch]
        asked = [proposal for proposal, ruling in zip(batch, known, strict=True) if not ruling]
        answers = iter(skeptic.rule_on(asked) if asked else ())
        decided = []
        for proposal, cached in zip(batch, known, strict=True):
            ruling = cached or next(answers)
            ruling = ruling._replace(reason=shorten(files.cleaner.text(ruling.reason), 1000))
            if not cached and ruling.is_verdict:
                cache.put(proposal, ruling)
            verdict = ruling.fate if ruling.is_verdict else "unverified"
            ruled_on = replace(proposal, verdict=verdict, reason=ruling.reason)
            getattr(found, ruling.fate).append(ruled_on)
            if ruling.is_verdict:
                decided.append(ruled_on)
        cache.save()
        record(decided)
    found.waiting.extend(replace(proposal, reason=f"{enough} have survived already") for proposal in pending)
    return found


class _Cache:
    """A verdict holds for one claim, from one kind of skeptic, until a file that the claim or its reason cites changes.

    The reason counts since a claim is often refuted by a guard in another file, which may be taken out later.
    """

    def __init__(self, repository: Repository, files: Files, identity: str) -> None:
        self._repository, self._files, self._identity = repository, files, identity
        self._hashes: dict[str, str] = {}
        self._new: list[tuple[str, str, str, str]] = []
        with reading(repository) as db:
            self._known = {
                claim: (cited, Ruling(*rest)) for claim, cited, *rest in db.execute("SELECT * FROM verdicts")
            }

    def get(self, proposal: Proposal) -> Ruling | None:
        cited, ruling = self._known.get(self._claim(proposal), ("", None))
        return ruling if ruling and cited == self._cited(proposal, ruling) else None

    def put(self, proposal: Proposal, ruling: Ruling) -> None:
        if self._identity and proposal.locations:
            self._new.append((self._claim(proposal), self._cited(proposal, ruling), ruling.fate, ruling.reason))

    def save(self) -> None:
        if not self._new:
            return
        with transaction(self._repository) as db:
            db.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", self._new)
        self._new.clear()

    def _claim(self, proposal: Proposal) -> str:
        return digest(self._identity, proposal.fingerprint, proposal.norm_title, proposal.evidence)

    def _cited(self, proposal: Proposal, ruling: Ruling) -> str:
        paths = {place.path for place in proposal.locations} | files_cited(ruling.reason, self._files)
        for path in paths - self._hashes.keys():
            self._hashes[path] = hashlib.sha256(self._files.data(path)).hexdigest()
        return digest(*(self._hashes[path] for path in sorted(paths)))
