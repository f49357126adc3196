"""Fetching one address within limits of time and size. Every hop is checked, and goes to the address that was."""

import asyncio
import socket
from importlib.metadata import version
from typing import NamedTuple

import httpx

from outrider.base.text import shorten
from outrider.researchers.internet.hosts import Allowlist, host_of

SECONDS, MOST_BYTES = 10.0, 2 * 1024 * 1024
_MOST_REDIRECTS = 5


class NotFetched(Exception):
    """The message says why."""


class Fetched(NamedTuple):
    body: bytes
    content_type: str
    charset: str | None


def objection(address: str, allowlist: Allowlist) -> str:
    try:
        return allowlist.objection(httpx.URL(address))
    except (httpx.InvalidURL, ValueError):
        return "it is no valid address"


def fetch(address: str, allowlist: Allowlist) -> Fetched:
    try:
        return asyncio.run(asyncio.wait_for(_following(httpx.URL(address), allowlist), SECONDS))
    except TimeoutError:
        raise NotFetched(f"it took more than {SECONDS:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        raise NotFetched(f"there was no answer ({shorten(str(error) or type(error).__name__, 100)})") from None


async def _following(url: httpx.URL, allowlist: Allowlist) -> Fetched:
    for hop in range(_MOST_REDIRECTS + 1):
        if why := allowlist.objection(url):
            raise NotFetched(f"it redirects, and {shorten(why, 120)}" if hop else why)
        answer = await _get(url, await _address_of(url, allowlist))
        if isinstance(answer, Fetched):
            return answer
        url = answer
    raise NotFetched(f"it redirects more than {_MOST_REDIRECTS} times")


async def _address_of(url: httpx.URL, allowlist: Allowlist) -> str:
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]
    if not all(allowlist.admits(url, address) for address in addresses):
        raise NotFetched(f"{host_of(url)} has a private address, and the allowlist does not name that host")
    return addresses[0]


async def _get(url: httpx.URL, address: str) -> Fetched | httpx.URL:
    """A bare transport has no cookies, proxies or logins from the environment."""
    headers = {"Host": url.netloc.decode(), "User-Agent": f"outrider/{version('outrider')}", "Accept": "*/*"}
    request = httpx.Request(
        "GET", url.copy_with(host=address), headers=headers, extensions={"sni_hostname": url.raw_host.decode()}
    )
    async with httpx.AsyncHTTPTransport() as transport:
        response = await transport.handle_async_request(request)
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        if response.status_code != 200:
            raise NotFetched(f"it answered with status {response.status_code}")
        body = bytearray()
        async for chunk in response.aiter_bytes():
            if len(body := body + chunk) > MOST_BYTES:
                raise NotFetched(f"it is over {MOST_BYTES >> 20} MB")
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    return Fetched(bytes(body), kind, response.charset_encoding and response.encoding)
