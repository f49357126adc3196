"""The `url` provider: against a scripted server, and against a real llama-server."""

import json
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from outrider.api import explore
from scripted import CHARGE, eventually

LLAMA_SERVER, MODEL = (os.environ.get(f"OUTRIDER_TEST_{name}") for name in ("LLAMA_SERVER", "MODEL"))
GOAL = "payment timeout bug"
USAGE = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 40}}
GOOD = (200, {"choices": [{"message": {"content": json.dumps({"findings": [CHARGE]})}}], "usage": USAGE})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


@pytest.fixture
def server(agents, monkeypatch):
    """`replies` are given in turn, and the last one from then on."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            served.requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            status, reply = served.replies[min(len(served.requests), len(served.replies)) - 1]
            if status is None:
                finished.wait()
                return
            self.send_response(status)
            self.send_header("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

        def log_message(self, *_):
            pass

    served, finished = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Event()
    served.requests, served.replies = [], [GOOD]
    threading.Thread(target=served.serve_forever, daemon=True).start()
    monkeypatch.setenv("LOCAL_TOKEN", "sesame")
    agents.configure(f"""
        [agents.local]
        url = "http://127.0.0.1:{served.server_port}/v1/"
        model = "big"
        key_env = "LOCAL_TOKEN"
        context_tokens = 2048
        tiers = {{ B = "small" }}
    """)
    yield served
    finished.set()
    served.shutdown()


def test_the_code_goes_in_the_prompt_within_the_context(shop, server):
    shop.write({"src/pay/long.py": "def payment_timeout():\n" + "    wait('for the payment timeout')\n" * 140})
    found = explore(GOAL, shop.root)
    first, second = server.requests
    assert (first["path"], first["key"], first["model"]) == ("/v1/chat/completions", "Bearer sesame", "small")
    assert (second["model"], first["response_format"]["type"]) == ("big", "json_schema")
    prompt = first["messages"][0]["content"]
    assert "1: def payment_timeout():" in prompt
    assert 0.5 * 2048 < len(prompt) / 3 <= 0.6 * 2048
    assert (found.status, found.tokens.input, found.tokens.cached, found.tokens.output) == ("completed", 120, 80, 14)


@pytest.mark.parametrize(
    ("reply", "failure", "said"),
    [
        ((401, {"error": {"message": "sesame is wrong"}}), "auth", "[key] is wrong; put a valid key in LOCAL_TOKEN"),
        ((429, {"error": "slow down"}), "usage_limit", "resets 2100-01-01T00:00:00.000Z"),
        ((200, {"error": {"code": 429, "message": "busy"}}), "usage_limit", "busy"),
        ((404, {"error": {"code": "model_not_found"}}), "model_unavailable", "[agents.local.tiers]"),
        ((502, "<html>Bad gateway</html>"), "crashed", "HTTP 502"),
        ((200, {"choices": []}), "crashed", "without an answer"),
        ((200, {"choices": [{"message": {"content": "HTTP 429: usage limit"}}]}), "bad_answer", "no JSON object"),
    ],
)
def test_failures_are_typed(shop, server, reply, failure, said):
    server.replies = [reply]
    explorer = explore(GOAL, shop.root).explorers["local"]
    assert (explorer.status, explorer.failure) == ("failed", failure)
    assert said in explorer.error


def test_an_unavailable_tier_b_is_retried_on_a(shop, server):
    server.replies = [(404, {"error": {"message": "no such model"}}), GOOD]
    found = explore(GOAL, shop.root)
    assert [each["model"] for each in server.requests] == ["small", "big", "big"]
    assert (found.status, found.explorers["local"].tier) == ("completed", "A")


def test_options_that_a_server_refuses_are_dropped(shop, server):
    server.replies = [(400, {"error": "use max_completion_tokens"}), (400, {"error": "no schemas"}), GOOD]
    assert explore(GOAL, shop.root).status == "completed"
    assert server.requests[2].keys() == {"messages", "model", "max_completion_tokens", "path", "key"}


def test_an_answer_that_breaks_the_budget_counts_and_nothing_further_starts(shop, server):
    server.replies = [(200, GOOD[1] | {"usage": {"prompt_tokens": 9000, "completion_tokens": 1}})]
    found = explore(GOAL, shop.root, budget_tokens=5000)
    assert (found.status, found.explorers["local"].status, len(server.requests)) == ("failed", "done", 1)
    assert "9,001 of the budget of 5,000 tokens are spent" in found.error


def test_a_silent_server_meets_the_deadline(shop, server, agents):
    server.replies = [(None, None)]
    agents.configure("[explore]\ndeadline_ms = 1500")
    assert explore(GOAL, shop.root).explorers["local"].status == "timeout"


def test_an_unset_key_and_a_server_that_is_down(shop, server, agents, monkeypatch):
    monkeypatch.delenv("LOCAL_TOKEN")
    agents.configure(f'[agents.down]\nurl = "http://127.0.0.1:{free_port()}"')
    assert [each.failure for each in explore(GOAL, shop.root).explorers.values()] == ["auth", "missing"]
    assert server.requests == []


@pytest.mark.skipif(not (LLAMA_SERVER and MODEL), reason="needs the llama-server and the model that .ci/run installs")
@pytest.mark.system
def test_an_exploration_with_a_real_model(shop, agents):
    url = f"http://127.0.0.1:{(port := free_port())}"
    agents.configure(f'[agents.small]\nurl = "{url}"\ncontext_tokens = 3072')
    options = ["--host", "127.0.0.1", "--port", str(port), "-c", "3072", "-np", "1", "-t", "1", "--temp", "0"]

    def is_up():
        try:
            return httpx.get(f"{url}/health").is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen([LLAMA_SERVER, "-m", MODEL, *options], stderr=subprocess.DEVNULL) as llama:
        try:
            eventually(is_up, 120)
            found = explore(GOAL, shop.root)
        finally:
            llama.kill()
    assert (found.status, found.explorers["small"].status) == ("completed", "done"), found
    assert (found.tokens.input > 500, found.tokens.output > 20, found.tokens.estimated) == (True, True, False)
    assert "## Summary for follow-up" in Path(found.report).read_text()
