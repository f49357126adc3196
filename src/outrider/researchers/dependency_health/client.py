"""Asking one server, within bounds of retries, size and time. What goes unanswered is told in a note."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

import httpx

from outrider.base.retry_after import retry_delay
from outrider.base.wording import counted

T = TypeVar("T")

_AT_ONCE = 8
_ATTEMPTS = 3
_FIRST_WAIT_SEC = 0.25
_LONGEST_WAIT_SEC = 10
_FAILURES_IN_A_ROW = 8
LARGEST_ANSWER = 24 * 1024 * 1024


class _Failed(Exception):
    """The message says how. `retry_after` is None if asking again would not help."""

    def __init__(self, how: str, retry_after: float | None = None) -> None:
        super().__init__(how)
        self.retry_after = retry_after


class Server:
    def __init__(self, name: str, url: str, http: httpx.AsyncClient, deadline: float) -> None:
        self._name, self._url, self._http, self._deadline = name, url.rstrip("/"), http, deadline
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._quiet_until = 0.0  # a rate limit holds back every request, not only the one that met it
        self._unanswered = self._unknown = self._in_a_row = 0
        self._trouble = ""
        self._given_up = False

    async def ask(self, path: str, parse: Callable[[bytes], T], body: object = None, accept: str = "*/*") -> T | None:
        """None if there is no usable answer."""
        async with self._slots:
            try:
                if self._given_up:
                    raise _Failed(self._trouble)
                async with asyncio.timeout_at(self._deadline):
                    data = await self._with_retries(path, body, accept)
                answer = None if data is None else parse(data)
            except TimeoutError:
                self._given_up = True
                self.failed("time ran out")
            except _Failed as failure:
                self.failed(str(failure))
            except (ValueError, RecursionError):
                self.failed("a malformed answer")
            else:
                self._in_a_row = 0
                self._unknown += data is None
                return answer
        return None

    def failed(self, how: str) -> None:
        self._unanswered += 1
        self._in_a_row += 1
        self._trouble = how
        self._given_up |= self._in_a_row >= _FAILURES_IN_A_ROW

    @property
    def notes(self) -> list[str]:
        left = {f"failed ({self._trouble})": self._unanswered, "found nothing (HTTP 404)": self._unknown}
        return [
            f"{counted(count, 'request')} to {self._name} {what}, so its check is incomplete."
            for what, count in left.items()
            if count
        ]

    async def _with_retries(self, path: str, body: object, accept: str) -> bytes | None:
        for attempt in range(_ATTEMPTS - 1):
            try:
                return await self._request(path, body, accept)
            except _Failed as failure:
                if failure.retry_after is None or self._given_up:
                    raise
                if failure.retry_after > _LONGEST_WAIT_SEC:
                    self._given_up = True
                    raise
                wait = max(failure.retry_after, _FIRST_WAIT_SEC * 2**attempt)
                self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        return await self._request(path, body, accept)

    async def _request(self, path: str, body: object, accept: str) -> bytes | None:
        await asyncio.sleep(self._quiet_until - time.monotonic())
        method = "GET" if body is None else "POST"
        try:
            async with self._http.stream(method, self._url + path, json=body, headers={"Accept": accept}) as response:
                status = response.status_code
                if status in (404, 410):
                    return None
                if status != 200:
                    passing = status == 429 or status >= 500
                    raise _Failed(f"HTTP {status}", _seconds(response.headers.get("Retry-After")) if passing else None)
                data = bytearray()
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > LARGEST_ANSWER:
                        raise _Failed("too large an answer")
                return bytes(data)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL):
            self._given_up = True
            raise _Failed("no connection") from None
        except httpx.TimeoutException:
            raise _Failed("no answer in time") from None
        except httpx.HTTPError:
            raise _Failed("a broken connection", retry_after=0) from None


def _seconds(retry_after: str | None) -> float:
    delay = retry_delay(retry_after or "")
    return delay.total_seconds() if delay else 0
