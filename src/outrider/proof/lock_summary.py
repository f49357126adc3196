"""The change to a lock file in few lines. All that it leaves out are the hashes of versions that come or go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from outrider.ecosystems.files import lock_reader_for
from outrider.ecosystems.lock_facts import UNREADABLE, Fact, LockReader, has_hash

_Versions = dict[str, list[Fact]]


class NoSummary(Exception):
    """The message says why, to follow the words "a lock file"."""


def summary(path: str, old: bytes, new: bytes) -> list[str]:
    if not (reader := lock_reader_for(path)):
        raise NoSummary("of an unknown format")
    try:
        before, after = _by_package(reader, old), _by_package(reader, new)
    except UNREADABLE:
        raise NoSummary("that can't be read") from None
    lines = [line for name in sorted({*before, *after}) for line in _changes(name, before[name], after[name])]
    if not lines:
        raise NoSummary("in which no package was seen to change")
    return lines


def _by_package(reader: LockReader, data: bytes) -> defaultdict[str, _Versions]:
    found: defaultdict[str, _Versions] = defaultdict(dict)
    for fact in reader(data.decode("utf-8-sig")) if data else ():
        found[fact.package].setdefault(fact.version, []).append(fact)
    return found


def _changes(name: str, before: _Versions, after: _Versions) -> Iterator[str]:
    if not name:
        if lines := _differing(_exact(before.get("", [])), _exact(after.get("", []))):
            yield from ("Outside its packages:", *lines)
        return
    gone = [version for version in before if version not in after]
    for version, facts in after.items():
        if version in before:
            yield from _of_the_same_version(f"{name} {version}".strip(), _exact(before[version]), _exact(facts))
        elif gone:
            replaced = gone.pop(0)
            yield f"{name} goes from {replaced or 'no version'} to {version or 'no version'}"
            yield from _differing(_brief(before[replaced]), _brief(facts))
        else:
            yield f"{name} {version} is added"
            yield from _differing([], _brief(facts))
    yield from (f"{name} {version} is removed" for version in gone)


def _of_the_same_version(package: str, before: list[str], after: list[str]) -> Iterator[str]:
    if lines := _differing(before, after):
        has_lost_a_hash = any(map(has_hash, set(before) - set(after)))
        yield f"{package} keeps its version, but {'a hash changes or goes' if has_lost_a_hash else 'its entry changes'}"
        yield from lines


def _differing(before: Iterable[str], after: Iterable[str]) -> list[str]:
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    return [*(f"  - {fact}" for fact in old if fact not in new), *(f"  + {fact}" for fact in new if fact not in old)]


def _exact(facts: list[Fact]) -> list[str]:
    return [fact.exact for fact in facts]


def _brief(facts: list[Fact]) -> list[str]:
    return [fact.brief for fact in facts if fact.brief != "listed"]
