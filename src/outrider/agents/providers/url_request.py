"""One chat request, as a program: that way it is ended at a deadline, or on Ctrl-C, like any other agent."""

import json
import os
import sys
from typing import Any

import httpx

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def request(address: str, key: str, body: dict[str, Any]) -> dict[str, Any]:
    url = httpx.URL(address)
    base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    url = url.copy_with(path=f"{base}/chat/completions")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    timeout = httpx.Timeout(None, connect=20)
    with httpx.Client(headers=headers, timeout=timeout, trust_env=url.host not in _LOOPBACK) as client:
        response = client.post(url, json=body)
        # Servers differ in which of these two they take.
        for _ in range(2):
            if response.status_code not in (400, 422):
                break
            if "max_completion_tokens" in response.text and "max_tokens" in body:
                body["max_completion_tokens"] = body.pop("max_tokens")
            elif not body.pop("response_format", None):
                break
            response = client.post(url, json=body)
    text = response.text.replace(key, "[key]") if key and response.is_error else response.text
    try:
        answer = json.loads(text)
    except ValueError:
        answer = text[:500]
    return {"status": response.status_code, "retry_after": response.headers.get("retry-after"), "body": answer}


if __name__ == "__main__":
    address, variable = sys.argv[1:]
    try:
        outcome = request(address, os.environ.get(variable, "").strip(), json.load(sys.stdin))
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        outcome = {"unreachable": f"its server can't be reached: {error}"}
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        sys.exit(f"the request failed: {type(error).__name__}")
    print(json.dumps(outcome))
