"""Signals from the RSS and Atom feeds that the user listed."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import feedparser
import httpx

from outrider.base.text import shorten
from outrider.researchers.internet.fetching import NotFetched, fetch
from outrider.researchers.internet.hosts import Allowlist, host_of
from outrider.researchers.internet.text import with_valid_references, without_markup
from outrider.researchers.trends.signals import Signal

_MOST_ENTRIES = 200
_TRACKING = re.compile(r"(?i)utm_\w+|ref|source|fbclid|gclid")
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:re|(?:ask|show|tell) hn|feature request|request|question)\s*:\s*|\[[^\]]{1,20}\]\s*)+"
)


def feed_signals(address: str, listed: tuple[str, ...], problems: list[str]) -> Iterator[Signal]:
    """Of a malformed feed, the entries that can be read still count."""
    name = re.sub(r"(?<=//)[^/]*@|\?.*", "", address)  # a login or a query may hold a secret
    try:
        fetched = fetch(address, Allowlist((host_of(httpx.URL(address)), *listed)))
    except (NotFetched, httpx.InvalidURL) as why:
        problems.append(f"{name} was not read, since {why}.")
        return
    data = with_valid_references(fetched.body.lstrip().decode("latin-1")).encode("latin-1")
    try:
        feed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    except (ValueError, OverflowError, RecursionError) as fault:
        problems.append(f"{name} can't be read ({shorten(str(fault), 80)}).")
        return
    if not feed.get("version"):
        problems.append(f"{name} is no RSS or Atom feed.")
        return
    if hasattr(error := feed.get("bozo_exception"), "getLineNumber"):
        line = error.getLineNumber() + fetched.body[: -len(fetched.body.lstrip())].count(b"\n")
        kept = f"{len(feed.entries)} of its entries could be read"
        problems.append(f"{name}, line {line}, is malformed ({shorten(error.getMessage(), 80)}); {kept}.")
    yield from _signals(feed.entries[:_MOST_ENTRIES], name)


def _signals(entries: list[Any], name: str) -> Iterator[Signal]:
    """An entry is known by its id in this feed, and in any feed by its link, unless that leads to others too."""
    links = Counter(map(_link_of, entries))
    for entry in entries:
        title, link = entry.get("title", ""), _link_of(entry)
        title = without_markup(title) if "html" in entry.get("title_detail", {}).get("type", "") else title
        page = link.partition("://")[2].removeprefix("www.").rstrip("/") if links[link] == 1 else ""
        anchored = entry["link"] if "#" in entry.get("link", "") else ""
        own = f"{name} {entry.get('id') or anchored or link or title}"
        excerpt = entry.get("summary", "")
        yield Signal("internet-forums", "topic", _LEAD_IN.sub("", title), own, link or name, excerpt, alias=page)


def _link_of(entry: Any) -> str:
    try:
        url = httpx.URL(entry.get("link", ""))
    except httpx.InvalidURL:
        return ""
    if url.scheme not in ("http", "https"):
        return ""
    kept = [(key, value) for key, value in url.params.multi_items() if not _TRACKING.fullmatch(key)]
    return str(url.copy_with(params=tuple(kept), fragment=None, userinfo=b""))
