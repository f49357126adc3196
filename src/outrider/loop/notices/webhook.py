"""One JSON request that Slack, Discord, ntfy and their like can each show. Its address is a secret."""

import html
import ipaddress
import re
import threading
import time
from concurrent.futures import Future
from typing import Any

import httpx
import msgspec

from outrider.loop.notices.records import Notice, Undelivered

_NTFY_HEADERS = {"X-Template": "yes", "X-Title": "{{.title}}", "X-Message": "{{.message}}"}  # else it shows raw JSON
_LONGEST_ON_DISCORD = 2000
_NO_PREVIEWS_ON_DISCORD = 4
_WAITS = (1, 4)  # seconds before each further try; the network may be just waking up


class Webhook:
    name = "webhook"

    def __init__(self, address: str, variable: str, internet: bool) -> None:
        """`variable` is where the address was looked for, if not in the config."""
        self._address, self._variable, self._internet = address, variable, internet

    def obstacle(self) -> str:
        if not self._address:
            return f"the variable {self._variable} is not set"
        try:
            url = httpx.URL(self._address)
            is_usable = url.scheme in ("http", "https") and bool(url.host)
        except (httpx.InvalidURL, ValueError):
            is_usable = False
        if not is_usable:
            return "its address is no http:// or https:// URL"
        return "" if self._internet or _is_loopback(url) else "with --no-internet, only one on loopback is called"

    def send(self, notice: Notice, seconds: float) -> None:
        """In a thread that can be abandoned, since no timeout bounds a name's look-up or an answer that trickles."""
        outcome: Future[str] = Future()
        deadline = time.monotonic() + seconds
        threading.Thread(target=lambda: outcome.set_result(self._post(payload(notice), deadline)), daemon=True).start()
        try:
            problem = outcome.result(seconds)
        except TimeoutError:
            problem = f"it had not answered after {seconds:g} s"
        if problem:
            raise Undelivered(problem)

    def _post(self, body: dict[str, Any], deadline: float) -> str:
        """Gives what went wrong. What may have arrived is not sent again."""
        url, waits = httpx.URL(self._address), iter(_WAITS)
        way: dict[str, Any] = {"follow_redirects": False, "trust_env": not _is_loopback(url)}
        while True:
            try:
                left = deadline - time.monotonic()
                with httpx.stream("POST", url, json=body, headers=_NTFY_HEADERS, timeout=left + 1, **way) as reply:
                    if reply.is_success:
                        return ""
                    problem = f"it answered with HTTP {reply.status_code}"
                    if reply.is_redirect:
                        return f"{problem}, and no redirect is followed"
                    if reply.status_code not in (429, 502, 503):
                        return problem
            except httpx.ConnectError:
                problem = "its server can't be reached, or its certificate is not trusted"
            except Exception as error:  # its message may hold the address
                return f"the request failed ({type(error).__name__})"
            if (wait := next(waits, None)) is None or time.monotonic() + wait >= deadline:
                return problem
            time.sleep(wait)


def payload(notice: Notice) -> dict[str, Any]:
    # Some receivers, such as Mattermost, have no switch for mentions. A space of no width breaks them everywhere.
    title, message = (text.replace("@", "@\u200b") for text in (notice.title, notice.message))
    whole = f"{title}\n{message}"
    for_slack = {"text": html.escape(whole, quote=False), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    for_discord = {
        "content": re.sub(r"[\\*_~`|<>#\[\]]", r"\\\g<0>", whole)[:_LONGEST_ON_DISCORD],
        "allowed_mentions": {"parse": []},
        "flags": _NO_PREVIEWS_ON_DISCORD,
    }
    return msgspec.structs.asdict(notice) | {"title": title, "message": message} | for_slack | for_discord


def _is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
