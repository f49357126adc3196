"""Asking GitHub's REST API through `gh api`, with paging, rate limits and a deadline."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from email.message import Message
from email.parser import BytesHeaderParser
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec

from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.retry_after import retry_delay
from outrider.base.text import decode, shorten
from outrider.tracker.base import Unreachable
from outrider.tracker.github.address import address_of

T = TypeVar("T")

OFFLINE = (
    "This needs the tracker on GitHub, and --no-internet contacts no forge: leave --no-internet out, "
    'or set tracker.kind = "local".'
)

_ATTEMPTS = 3
_LONGEST_WAIT = 300
_LIMIT_WAIT = 60  # what GitHub asks for where it names no time
_NOT_LOGGED_IN = 4  # gh's exit status
_QUIET = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1", "GH_TELEMETRY": "false", "NO_COLOR": "1"}
_NOISY = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")


class Refused(OutriderError):
    """GitHub answered, and did not do it."""

    def __init__(self, message: str, status: int, said: str) -> None:
        super().__init__(message, remedy="check tracker.repository and `gh auth status`")
        self.status, self.said = status, said


class Reply(NamedTuple):
    status: int
    headers: Message
    body: bytes

    @property
    def said(self) -> str:
        """Its error's message, with the details."""
        try:
            error = msgspec.json.decode(self.body, type=_Error)
        except msgspec.DecodeError:
            return "no reason given"
        details = (item.get("message") or item.get("code") if isinstance(item, dict) else item for item in error.errors)
        return shorten("; ".join(map(str, [error.message, *details])), 300).rstrip(".")


class _Error(msgspec.Struct):
    message: str
    errors: list[Any] = []


class Client:
    def __init__(
        self, checkout: Path, settings: TrackerSettings, warn: Callable[[str], None], internet: bool = True
    ) -> None:
        self.host, self.repository = address_of(checkout, settings.repository)
        self.halt = threading.Event()  # cuts a wait short
        self.internet = internet
        self._seconds, self._warn = settings.timeout_sec, warn

    def ask(self, method: str, path: str, kind: type[T], body: object = None) -> T:
        """A path that does not begin with a slash is below the repository's."""
        return self._decoded(self._request(method, path, body), kind)

    def pages(self, path: str, kind: type[T], **parameters: str) -> Iterator[tuple[list[T], Message]]:
        """Each with its reply's headers."""
        query = urlencode(parameters | {"per_page": "100"})
        while query:
            reply = self._request("GET", f"{path}?{query}", None)
            yield self._decoded(reply, list[kind]), reply.headers  # type: ignore[valid-type]
            following = re.search(r'<([^>]+)>; *rel="next"', reply.headers.get("Link", ""))
            query = urlsplit(following[1]).query if following else ""

    def listed(self, path: str, kind: type[T], **parameters: str) -> list[T]:
        return [item for page, _ in self.pages(path, kind, **parameters) for item in page]

    def pause(self, seconds: float) -> None:
        if self.halt.wait(seconds):
            raise Unreachable("The wait for GitHub was cut short.")

    def _request(self, method: str, path: str, body: object) -> Reply:
        path = path if path.startswith("/") else f"/repos/{self.repository}/{path}".rstrip("/")
        for attempt in count(1):
            try:
                reply = self._run(method, path, body)
            except Unreachable:
                if method == "POST" or attempt == _ATTEMPTS:  # a second POST could make a twin
                    raise
                self.pause(attempt / 2)
                continue
            if (wait := _limit_wait(reply, attempt)) is None:
                break
            if wait > _LONGEST_WAIT or attempt == _ATTEMPTS:
                until = time.time() + wait
                remedy = f"try again at {datetime.fromtimestamp(until):%X}"
                error = Unreachable("GitHub's rate limit is reached", remedy=remedy)
                error.until = until
                raise error
            self._warn(f"Waiting {wait:.0f} s for GitHub's rate limit.")
            self.pause(wait)
        if reply.status == 401:
            raise self._logged_out()
        if reply.status >= 300:
            message = f"GitHub refused {method} {path.partition('?')[0]} ({reply.status}, {reply.said})"
            raise Refused(message, reply.status, reply.said)
        return reply

    def _run(self, method: str, path: str, body: object) -> Reply:
        if not self.internet:
            raise UsageError(OFFLINE)
        command = ["gh", "api", "--include", f"--hostname={self.host}", f"--method={method}"]
        command.append("--header=Accept: application/vnd.github+json")
        if body is not None:
            command.append("--input=-")
        command.append(path)
        try:
            done = subprocess.run(
                command,
                input=b"" if body is None else msgspec.json.encode(body),
                capture_output=True,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name not in _NOISY} | _QUIET,
                timeout=self._seconds,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise UsageError("The GitHub tracker needs `gh`, which was not found", remedy="install it") from None
        except subprocess.TimeoutExpired:
            raise Unreachable(f"GitHub gave no answer in {self._seconds} s", remedy="try again later") from None
        if done.returncode == _NOT_LOGGED_IN:
            raise self._logged_out()
        found = re.match(rb"HTTP/\S+ (\d+)[^\n]*\n(.*?)\r?\n\r?\n(.*)", done.stdout, re.DOTALL)
        if not found or int(found[1]) >= 500:
            why = f"status {int(found[1])}" if found else shorten(decode(done.stderr), 200)
            raise Unreachable(f"GitHub can't be reached ({why})", remedy="try again later")
        return Reply(int(found[1]), BytesHeaderParser().parsebytes(found[2]), found[3])

    def _decoded(self, reply: Reply, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(reply.body, type=kind)
        except msgspec.DecodeError as error:
            raise Unreachable(f"GitHub's answer can't be read ({error})", remedy="try again later") from None

    def _logged_out(self) -> UsageError:
        return UsageError(f"gh is not logged in to {self.host}", remedy="run `gh auth login`")


def _limit_wait(reply: Reply, attempt: int) -> float | None:
    """None if it is no rate limit."""
    if reply.status not in (403, 429):
        return None
    if (delay := retry_delay(reply.headers.get("Retry-After", ""))) is not None:
        return max(0, delay.total_seconds())
    reset = reply.headers.get("X-RateLimit-Reset", "")
    if reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
        return max(1, int(reset) - time.time() + 1)
    return _LIMIT_WAIT * attempt if reply.status == 429 or "rate limit" in reply.said.lower() else None
