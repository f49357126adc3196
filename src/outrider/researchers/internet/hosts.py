"""Which addresses may be fetched."""

import ipaddress
from collections.abc import Sequence
from typing import NamedTuple

import httpx

DEFAULT_HOSTS = (
    "github.com", "raw.githubusercontent.com", "news.ycombinator.com",
    "docs.python.org", "peps.python.org", "readthedocs.io", "developer.mozilla.org", "nodejs.org",
    "typescriptlang.org", "go.dev", "rust-lang.org", "docs.rs", "docs.oracle.com", "kotlinlang.org", "ruby-lang.org",
    "php.net", "swift.org", "learn.microsoft.com", "docs.aws.amazon.com", "cloud.google.com", "docs.docker.com",
    "kubernetes.io", "docs.gitlab.com",
)  # fmt: skip
_NEVER = {
    "social media": (
        "twitter.com", "x.com", "t.co", "facebook.com", "instagram.com", "threads.net", "tiktok.com", "linkedin.com",
        "reddit.com", "bsky.app", "mastodon.social", "youtube.com", "discord.com", "discord.gg", "t.me",
    ),
    "a paste site": (
        "pastebin.com", "gist.github.com", "gist.githubusercontent.com", "hastebin.com", "paste.ee", "dpaste.org",
        "dpaste.com", "ghostbin.com", "rentry.co", "termbin.com",
    ),
    "behind a paywall": (
        "medium.com", "substack.com", "nytimes.com", "wsj.com", "ft.com", "bloomberg.com", "economist.com",
        "washingtonpost.com", "theinformation.com",
    ),
}  # fmt: skip


class Allowlist(NamedTuple):
    listed: Sequence[str] = ()  # by the user, in place of the default ones

    def objection(self, url: httpx.URL) -> str:
        host = host_of(url)
        if url.scheme not in ("http", "https") or not host:
            return "it is no http or https address"
        if url.userinfo:
            return "it holds a login"
        if kind := next((kind for kind, hosts in _NEVER.items() if _is_within(host, hosts)), ""):
            return f"{host} is {kind}"
        return "" if _is_within(host, self.listed or DEFAULT_HOSTS) else f"{host} is not on the allowlist"

    def admits(self, url: httpx.URL, address: str) -> bool:
        """A private address only for a host that the user named in full."""
        found = ipaddress.ip_address(address.partition("%")[0])
        found = getattr(found, "ipv4_mapped", None) or found
        return (found.is_global and not found.is_multicast) or host_of(url) in self.listed


def host_of(url: httpx.URL) -> str:
    return url.host.lower().removesuffix(".")


def _is_within(host: str, hosts: Sequence[str]) -> bool:
    return any(host == listed or host.endswith(f".{listed}") for listed in hosts)
