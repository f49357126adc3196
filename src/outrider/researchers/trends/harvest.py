"""Gathering signals, and counting each item once toward its trend."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from outrider.base.cleaning import Cleaner
from outrider.base.clock import timestamp
from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.base.locks import FolderLock
from outrider.base.text import shorten
from outrider.discover.evidence import digest
from outrider.discover.order import hosts_in
from outrider.find.query import topic_terms
from outrider.researchers.internet.instructions import instructions_in
from outrider.researchers.internet.text import plain, without_markup
from outrider.researchers.trends import userspace
from outrider.researchers.trends.feeds import feed_signals
from outrider.researchers.trends.ledger import Trend, Trends, append, read_trends, trend_ledger
from outrider.researchers.trends.signals import Signal

_MOST_FEEDS = 50
_FEWEST_WORDS, _MOST_WORDS, _SHARED = 2, 12, 0.6
_LONGEST_SUMMARY, _LONGEST_EXCERPT, _MOST_CHECKED = 120, 300, 20_000


class Harvested(Struct, frozen=True):
    seen: dict[str, int]  # signals, by source
    new: int  # that had not been counted
    trends: int
    dropped: dict[str, int]  # by the kind of instructions in them
    problems: list[str]


def harvest(settings: Settings, internet: bool, from_userspace: bool) -> Harvested:
    if len(settings.discovery.feeds) > _MOST_FEEDS:
        raise UsageError(f"discovery.feeds has more than the limit of {_MOST_FEEDS}: list fewer.")
    problems, dropped = list[str](), Counter[str]()
    signals = list(_cleaned(_signals(settings, internet, from_userspace, problems), dropped))
    with FolderLock(trend_ledger().parent) as lock:
        lock.take(alone=True)
        before = _total(trends := read_trends())
        append(_Tally(trends).count(signals))
    seen, new = Counter(signal.source for signal in signals), _total(trends) - before
    return Harvested(dict(seen), new, len(trends.latest), dict(dropped), problems + trends.problems)


def _total(trends: Trends) -> int:
    return sum(trend.recurrence for trend in trends.latest.values())


def _signals(settings: Settings, internet: bool, from_userspace: bool, problems: list[str]) -> Iterator[Signal]:
    own = settings.discovery.userspace
    for address in dict.fromkeys(settings.discovery.feeds) if internet and settings.discover.internet else ():
        yield from feed_signals(address, hosts_in(settings.discover.internet_allowlist), problems)
    if not from_userspace or own.opt_out:
        return
    for repository in userspace.known_repositories():
        yield from userspace.usage_signals(repository, problems)
        yield from userspace.tool_signals(repository)
    if own.corpus:
        yield from userspace.corpus_signals(Path(own.corpus).expanduser(), problems)


def _cleaned(signals: Iterable[Signal], dropped: Counter[str]) -> Iterator[Signal]:
    cleaner = Cleaner(trend_ledger().parent)
    for signal in signals:
        summary, excerpt = signal.summary[:_MOST_CHECKED], signal.excerpt[:_MOST_CHECKED]
        if kind := instructions_in(f"{summary}\n{excerpt}"):
            dropped[kind] += 1
            continue
        summary, excerpt, ref = map(cleaner.text, (plain(summary), without_markup(excerpt), plain(signal.evidence_ref)))
        yield signal._replace(
            summary=shorten(summary, _LONGEST_SUMMARY),
            excerpt=shorten(excerpt or summary, _LONGEST_EXCERPT),
            evidence_ref=shorten(ref, 300),
        )


class _Tally:
    def __init__(self, trends: Trends) -> None:
        self._trends, self._now = trends, timestamp()
        self._keys: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by a key's scope and one of its words
        for key in trends.latest:
            self._file(key)

    def count(self, signals: Iterable[Signal]) -> list[Trend]:
        """The rows that have changed."""
        latest, changed = self._trends.latest, dict[str, Trend]()
        for signal in signals:
            if not (key := self._key_of(signal)):
                continue
            # A note makes several points; any other item stays the same item when it is reworded.
            names = filter(None, (signal.item, signal.alias))
            own = [digest(name, key if signal.kind == "note" else "")[:16] for name in names]
            if not self._trends.seen.isdisjoint(own):
                continue
            self._trends.seen.update(own)
            old = latest.get(key) or self._opened(signal, key)
            marks = (*(changed[key].seen if key in changed else ()), *own)
            latest[key] = changed[key] = replace(old, recurrence=old.recurrence + 1, ts=self._now, seen=marks)
        return list(changed.values())

    def _key_of(self, signal: Signal) -> str:
        """It is "" for one that says too little."""
        scope, words = f"{signal.source}/{signal.kind}", set(topic_terms(signal.summary)[:_MOST_WORDS])
        if signal.key or len(words) < _FEWEST_WORDS:
            return signal.key and f"{scope}/{signal.key}"

        def likeness(key: str) -> float:
            others = set(key.rpartition("/")[2].split())
            return len(words & others) / len(words | others)

        nearest = max(sorted({key for word in words for key in self._keys[scope, word]}), key=likeness, default="")
        return nearest if nearest and likeness(nearest) >= _SHARED else f"{scope}/{' '.join(sorted(words))}"

    def _opened(self, signal: Signal, key: str) -> Trend:
        self._file(key)
        return Trend(
            source=signal.source,
            kind=signal.kind,
            summary=signal.summary,
            norm_key=key,
            evidence_ref=signal.evidence_ref,
            first_seen=self._now,
            recurrence=0,
            sanitized_excerpt=signal.excerpt,
        )

    def _file(self, key: str) -> None:
        scope, _, words = key.rpartition("/")
        for word in words.split():
            self._keys[scope, word].add(key)
