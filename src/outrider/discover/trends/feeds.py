"""Signals from the RSS and Atom feeds that the user listed."""

import io
import re
from collections.abc import Iterator
from typing import Any

import feedparser
import httpx

from outrider.base.text import shorten
from outrider.discover.trends.signals import Signal
from outrider.discover.web.fetching import NotFetched, fetch
from outrider.discover.web.hosts import Allowlist, host_of

_MOST_ENTRIES = 200
_TRACKING = re.compile(r"(?i)utm_\w+|ref|source|fbclid|gclid")
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:re|(?:ask|show|tell) hn|feature request|request|question)\s*:\s*|\[[^\]]{1,20}\]\s*)+"
)


def feed_signals(address: str, listed: tuple[str, ...], problems: list[str]) -> Iterator[Signal]:
    """Of a malformed feed, the entries that can be read still count."""
    name = re.sub(r"//[^/]*@|\?.*", lambda secret: "//" * secret[0].startswith("//"), address)
    try:
        fetched = fetch(address, Allowlist((host_of(httpx.URL(address)), *listed)))
    except (NotFetched, httpx.InvalidURL) as why:
        problems.append(f"{name} was not read, since {why}.")
        return
    feed = feedparser.parse(io.BytesIO(fetched.body.lstrip()), sanitize_html=False, resolve_relative_uris=False)
    if not feed.get("version"):
        problems.append(f"{name} is no RSS or Atom feed.")
        return
    if hasattr(error := feed.get("bozo_exception"), "getLineNumber"):
        line = error.getLineNumber() + fetched.body[: -len(fetched.body.lstrip())].count(b"\n")
        kept = f"{len(feed.entries)} of its entries could be read"
        problems.append(f"{name}, line {line}, is malformed ({shorten(error.getMessage(), 80)}); {kept}.")
    for entry in feed.entries[:_MOST_ENTRIES]:
        title, link = _LEAD_IN.sub("", entry.get("title", "")), _link_of(entry)
        item = link.partition("://")[2].removeprefix("www.").rstrip("/") or entry.get("id") or f"{name} {title}"
        yield Signal("internet-forums", "topic", title, item, link or name, entry.get("summary", ""))


def _link_of(entry: Any) -> str:
    try:
        url = httpx.URL(entry.get("link", ""))
    except httpx.InvalidURL:
        return ""
    kept = [(key, value) for key, value in url.params.multi_items() if not _TRACKING.fullmatch(key)]
    return str(url.copy_with(params=tuple(kept), fragment=None, userinfo=b"")) * (url.scheme in ("http", "https"))
