"""The research log: what was searched, what was found and why, in a file for the user alone."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from outrider.base.folders import cache_folder
from outrider.base.secrets import masked
from outrider.base.text import printable, shorten
from outrider.base.wording import counted
from outrider.find.core import Search
from outrider.find.query import topic_terms
from outrider.find.records import ReadingList
from outrider.find.render import place
from outrider.index.words import parts, stem, terms

_TOPIC_WORDS = 4
_MOST_LOGS = 50
_KEPT_SECONDS = 7 * 24 * 3600
# So that neither a crowded folder nor a backlog holds up a query.
_MOST_NAMES_READ = 20_000
_MOST_REMOVED_AT_ONCE = 200

_LOG_NAME = re.compile(r"explore-[\w-]+-\d{8}-\d{6}(-\d+)?\.md")
_LOG_START = re.compile(rb"# Exploration: .*\n\nRepository: .*\nThoroughness: ")


def write_research_log(search: Search, found: ReadingList, seconds: float) -> str | None:
    """The log's path; None if no folder would take it."""
    text = masked("".join(f"{printable(line)}\n" for line in _lines(search, found, seconds)))
    name = f"explore-{_topic(masked(search.query.title))}-{time.strftime('%Y%m%d-%H%M%S')}"
    for folder in (Path(os.environ.get("TMPDIR") or "/tmp"), cache_folder()):
        _prune(folder)
        try:
            return _write_new(folder.absolute(), name, text)
        except OSError:
            continue
    return None


def _prune(folder: Path) -> None:
    """Makes room for one more. The folder is shared: only a file with a log's name, owner, mode and start goes."""
    logs = sorted(_own_logs(folder), reverse=True)
    oldest = time.time() - _KEPT_SECONDS
    stale = [path for rank, (written, path) in enumerate(logs, 1) if rank >= _MOST_LOGS or written < oldest]
    for path in stale[-_MOST_REMOVED_AT_ONCE:]:
        with suppress(OSError), open(path, "rb") as file:  # another query may have removed it
            if _LOG_START.match(file.read(8192)):
                os.unlink(path)


def _own_logs(folder: Path) -> Iterator[tuple[float, str]]:
    """When each was written, and its path."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _MOST_NAMES_READ):
            if _LOG_NAME.fullmatch(entry.name):
                with suppress(OSError):
                    facts = entry.stat(follow_symlinks=False)
                    if (facts.st_uid, facts.st_mode) == (os.getuid(), stat.S_IFREG | 0o600):
                        yield facts.st_mtime, entry.path


def _topic(title: str) -> str:
    topical = set(topic_terms(title))
    words = [word for word in dict.fromkeys(parts(title)) if stem(word) in topical]
    return re.sub(r"[^\w-]", "", "-".join(words[:_TOPIC_WORDS]))[:50] or "query"


def _write_new(folder: Path, name: str, text: str) -> str:
    for number in count(1):
        path = folder / f"{name}{f'-{number}' if number > 1 else ''}.md"
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            continue
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        break
    return str(path)


def _lines(search: Search, found: ReadingList, seconds: float) -> Iterator[str]:
    evidence = search.evidence
    yield f"# Exploration: {shorten(search.query.title, 120)}"
    yield from ("", f"Repository: {search.index.root}", f"Thoroughness: {found.level} — {found.reason}")
    # No pattern would know the pieces of a secret, in lower case.
    of_secrets = set(terms(found.query)) - set(terms(masked(found.query)))
    stems = [term for term in evidence.whole if term not in of_secrets]
    yield from ("", "## Search Log", f"Terms, as stems: {', '.join(stems[:30]) or 'none'}", "")
    yield from (f"- Searched {what}: {counted(hits, 'file')}" for what, hits in evidence.searches)
    yield from ("", "## Findings", *filter(None, (found.overview, *found.notes)))
    yield from (f"- Out of scope: {excluded.path}: {excluded.reason}" for excluded in found.out_of_scope)
    yield from ("", "## Files Found")
    contributions = {ranked.path: ranked.contributions for ranked in search.ranked}
    for entry in found.files:
        yield f"- {place(entry)} ({entry.priority}): {entry.reason}"
        if own := contributions.get(entry.path):
            strongest = sorted(own, key=lambda name: -own[name])[:4]
            yield f"  - Strongest signals: {', '.join(f'{name} {own[name]:+.1f}' for name in strongest)}"
    yield from ("", "## Exploration Complete", f"- Time: {seconds:.2f} s", f"- Files: {len(found.files)}")
    yield f"- Searches: {len(evidence.searches)}"
