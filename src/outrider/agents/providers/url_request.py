"""One chat request, as a program: that way it is ended at a deadline, or on Ctrl-C, like any other agent."""

import json
import os
import sys
import time
from datetime import datetime
from typing import Any

import httpx
import msgspec

from outrider.agents.provider import PATIENCE_SECONDS, reset_time
from outrider.agents.providers.url_reply import Outcome, Reply

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FIRST_WAIT, _MOST_RETRIES = 1, 4  # where the server does not say how long to wait
_SPARE_SECONDS = 2  # before the deadline, to report a failure in

_CONTEXT_STEP, _USUAL_CONTEXT = 512, 2000
_MOST_BYTES_IN_A_TOKEN = 5
_PADDING = "\n" + " 1" * 16


def request(address: str, key: str, body: dict[str, Any], seconds: float) -> Outcome:
    url = httpx.URL(address)
    base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    url = url.copy_with(path=f"{base}/chat/completions")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    timeout = httpx.Timeout(None, connect=20)
    with httpx.Client(headers=headers, timeout=timeout, trust_env=url.host not in _LOOPBACK) as client:
        server = _Server(client, url, key, seconds)
        reply = server.ask(body)
        while _leave_out_refused_option(body, reply):
            reply = server.ask(body)
        prompt = body["messages"][0]["content"]
        if reply.error is None and may_be_cut(prompt, reply.prompt_tokens):
            return Outcome(reply, probe=server.ask(_with_longer_prompt(body, prompt)))
        return Outcome(reply)


def may_be_cut(prompt: str, counted: int) -> bool:
    """Ollama cuts a prompt to its context, or to half of it, and reports that count: 4096, 4095 or 2050.

    A whole prompt can have such a count too, and a cache or a good tokenizer can make one look low. So this is only
    the reason to ask again with a longer prompt: the count stays the same only if the server cuts.
    """
    is_round = counted >= _CONTEXT_STEP - 1 and (counted + 1) % _CONTEXT_STEP < 6
    is_low = _USUAL_CONTEXT <= counted < len(prompt.encode(errors="replace")) / _MOST_BYTES_IN_A_TOKEN
    return is_round or is_low


def _with_longer_prompt(body: dict[str, Any], prompt: str) -> dict[str, Any]:
    limit = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
    return body | {"messages": [{"role": "user", "content": prompt + _PADDING}], limit: 1}


def _leave_out_refused_option(body: dict[str, Any], reply: Reply) -> bool:
    """Servers differ in which options they take. False if there is nothing else to try."""
    if reply.status not in (400, 422) or reply.is_moderated:
        return False
    if "max_tokens" in body and "max_completion_tokens" in str(reply.body):
        body["max_completion_tokens"] = body.pop("max_tokens")
        return True
    return body.pop("response_format", None) is not None


class _Server:
    def __init__(self, client: httpx.Client, url: httpx.URL, key: str, seconds: float) -> None:
        self._client, self._url, self._key = client, url, key
        self._deadline = time.monotonic() + seconds - _SPARE_SECONDS

    def ask(self, body: dict[str, Any]) -> Reply:
        """Waits out a busy or failing server, unless that would take long: then another agent may be free."""
        retries, waited = 0, 0.0
        while True:
            reply = self._post(body)
            if not reply.is_worth_retrying or (retries >= _MOST_RETRIES and not reply.resets_at):
                return reply
            wait = _FIRST_WAIT * 2.0**retries
            if reply.resets_at:
                wait = max(wait, datetime.fromisoformat(reply.resets_at).timestamp() - time.time())
            if waited + wait > PATIENCE_SECONDS or time.monotonic() + wait > self._deadline:
                return reply
            time.sleep(wait)
            retries += 1
            waited += wait

    def _post(self, body: dict[str, Any]) -> Reply:
        response = self._client.post(self._url, json=body)
        resets_at = reset_time(response.headers.get("retry-after"))
        reply = Reply(response.status_code, _parsed(response.text), resets_at)
        if self._key and reply.error is not None:  # an error may repeat the key
            return Reply(response.status_code, _parsed(response.text.replace(self._key, "[key]")), resets_at)
        return reply


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text[:500]


if __name__ == "__main__":
    address, variable, seconds = sys.argv[1:]
    try:
        outcome = request(address, os.environ.get(variable, "").strip(), json.load(sys.stdin), float(seconds))
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        outcome = Outcome(unreachable=str(error))
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        sys.exit(f"the request failed: {type(error).__name__}")
    print(json.dumps(msgspec.to_builtins(outcome)))
