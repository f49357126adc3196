"""The `url` provider against servers that are busy, moderated, or short of context."""

import json
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopback import Server
from outrider.agents.providers import url_request
from outrider.agents.providers.url_reply import Outcome, Reply
from outrider.agents.records import AgentError
from proposing import APP, Desk, proposal, titles

SURVIVED, REFUTED = (json.dumps({"verdict": verdict, "reason": "Read it."}) for verdict in ("survived", "refuted"))
FLAGGED = {"error": {"code": 403, "message": "Signalé", "metadata": {"reasons": ["violence"], "flagged_input": "kill"}}}


def completion(text="Yes.", ending="stop", prompt_tokens=100, **usage):
    choice = {"message": {"content": text}, "finish_reason": ending}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5, **usage}}


def failing(status, retry_after=None, **error):
    return status, {"Retry-After": retry_after} if retry_after else {}, {"error": {"message": "No.", **error}}


class Model(Server):
    """`replies` are given in turn, and the last one from then on. A reply may be a function of the prompt."""

    def __init__(self):
        super().__init__()
        self.replies, self.requests = [], []

    def respond(self, method, path, headers, body):
        self.requests.append(json.loads(body))
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        return reply(self.requests[-1]["messages"][0]["content"]) if callable(reply) else reply


@pytest.fixture
def model():
    yield (server := Model())
    server.close()


@pytest.fixture
def waits(monkeypatch):
    """The request's clock moves only when it sleeps."""
    slept, start = [], int(time.time())
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept), time=lambda: start)
    monkeypatch.setattr(url_request, "time", clock)
    return slept


@pytest.fixture
def ask(model, waits):
    def run(*replies, prompt="Well?", seconds=900):
        model.replies = replies
        body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 50, "response_format": {}}
        try:
            return url_request.request(model.url, "sesame", body, seconds).answer()
        except AgentError as error:
            return error

    return run


@pytest.mark.parametrize("status", [429, 503, 500])
@pytest.mark.parametrize("spelling", [str, lambda seconds: formatdate(time.time() + seconds, usegmt=True)])
def test_retry_after_is_obeyed(ask, waits, status, spelling):
    assert ask(failing(status, spelling(30)), completion()) == "Yes."
    assert len(waits) == 1 and 29 <= waits[0] < 60


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"), [(429, "3600", 9000), (503, "600", 900), (429, "30", 20)]
)
def test_a_wait_that_is_long_or_past_the_deadline_is_a_usage_limit(ask, waits, status, retry_after, seconds):
    error = ask(failing(status, retry_after), completion(), seconds=seconds)
    assert (error.kind, bool(error.resets_at), waits) == ("usage_limit", True, [])


def test_short_waits_without_end_are_a_usage_limit(ask, waits):
    assert ask(failing(429, "1")).kind == "usage_limit"
    assert sum(waits) <= 65


def test_a_failing_server_is_asked_again_after_growing_waits(ask, waits):
    in_a_200 = (200, {}, {"choices": [{"error": {"code": 502}, "finish_reason": "error"}]})
    assert ask(failing(500), (502, {}, "<html>"), in_a_200, failing(529, "soon"), completion()) == "Yes."
    assert waits == [1, 2, 4, 8]


@pytest.mark.parametrize(("seconds", "expected"), [(900, [1, 2, 4, 8]), (6, [1, 2])])
def test_a_server_that_keeps_failing_is_given_up_in_time(ask, waits, seconds, expected):
    assert (ask(failing(500), seconds=seconds).kind, waits) == ("crashed", expected)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ((403, {}, FLAGGED), "refused"),
        ((200, {}, FLAGGED), "refused"),
        (failing(403, metadata={"error_type": "content_policy_violation"}), "refused"),
        (failing(400, code="content_filter"), "refused"),
        (failing(403), "refused"),
        (failing(403, message="Flagged by moderation: this key is blocked.", code="invalid_api_key"), "auth"),
        ((403, {}, "Forbidden"), "auth"),
        (failing(429, code="insufficient_quota"), "usage_limit"),
        (completion(REFUTED, "length"), "answer_cut"),
        (completion(None, "length"), "answer_cut"),
        (completion(REFUTED, "content_filter"), "refused"),
        (completion(REFUTED, "error"), "crashed"),
        ((200, {}, {"choices": [{"message": {"content": None, "refusal": "No."}}]}), "refused"),
    ],
)
def test_what_asking_again_would_not_mend_is_typed_at_once(ask, model, reply, kind):
    assert (ask(reply).kind, len(model.requests)) == (kind, 1)


@pytest.mark.parametrize(("context", "kept"), [(4096, 4096), (4096, 4095), (4096, 2050), (2048, 2048), (512, 512)])
@pytest.mark.parametrize("excess", [10, 5000])
def test_an_answer_to_a_cut_prompt_is_refused(ask, context, kept, excess):
    def ollama(prompt):
        return completion(prompt_tokens=kept if len(prompt) // 3 > context else len(prompt) // 3)

    error = ask(ollama, prompt="ab " * (context + excess))
    assert (error.kind, f"{kept:,} tokens" in str(error)) == ("prompt_cut", True)


def test_a_cut_to_an_unusual_context_is_noticed(ask):
    assert ask(completion(prompt_tokens=5000), prompt="ab " * 12_000).kind == "prompt_cut"


@pytest.mark.parametrize(
    ("replies", "requests"),
    [
        ([lambda prompt: completion(prompt_tokens=len(prompt) // 4)], 1),
        ([lambda prompt: completion(prompt_tokens=len(prompt) // 9)], 2),
        ([lambda prompt: completion(prompt_tokens=len(prompt) - 25_904)], 2),
        ([completion(prompt_tokens=4095), completion(prompt_tokens=4096)], 2),
        ([completion(prompt_tokens=4095), failing(400)], 2),
        ([completion(prompt_tokens=8000, prompt_tokens_details={"cached_tokens": 7990})], 1),
        ([completion(prompt_tokens=2048), completion(prompt_tokens=17)], 2),
        ([completion(prompt_tokens=0)], 1),
        ([(200, {}, {"choices": [{"message": {"content": "Yes."}}]})], 1),
    ],
    ids=["usual", "efficient", "4096 by chance", "just fits", "strict", "cached", "cache left out", "zero", "no usage"],
)
def test_a_whole_prompt_raises_no_alarm(ask, model, replies, requests):
    assert ask(*replies, prompt="ab " * 10_000) == "Yes."
    assert [request["max_tokens"] for request in model.requests] == [50, 1][:requests]


def test_an_answer_that_may_be_to_a_cut_prompt_is_not_used_unchecked(ask):
    assert ask(completion(prompt_tokens=4096), failing(429, "3600")).kind == "usage_limit"


KEYS = st.sampled_from(
    ["error", "code", "metadata", "choices", "message", "content", "finish_reason", "usage", "prompt_tokens"]
)
BODIES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)


@given(st.sampled_from([200, 403, 500]), BODIES)
def test_any_body_is_an_answer_or_a_typed_failure(status, body):
    outcome = Outcome(Reply(status, body))
    assert outcome.tokens.input >= 0
    try:
        assert isinstance(outcome.answer(), str) and status == 200
    except AgentError as error:
        assert error.kind in ("auth", "crashed", "usage_limit", "model_unavailable", "refused")


@pytest.fixture
def desk(repo, sealed, monkeypatch, agents, model):
    agents.configure(f'[agents.local]\nurl = "{model.url}"\ncontext_tokens = 16384')
    return Desk(repo.write(APP).commit(), sealed, monkeypatch).offer(proposal())


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (completion(f"{REFUTED} But wait, the", "length"), "raise agents.local.context_tokens"),
        (completion(REFUTED, prompt_tokens=512), "OLLAMA_CONTEXT_LENGTH=16384"),
        ((403, {}, FLAGGED), "use another agent"),
    ],
    ids=["answer cut", "prompt cut", "moderated"],
)
def test_such_an_answer_refutes_nothing_and_the_finding_is_asked_about_again(desk, model, reply, remedy):
    model.replies = [reply]
    found = desk.discover()
    assert (titles(found), found.undecided, found.proposals_refuted) == ([], 1, 0)
    assert desk.repo.json("ledger", "show") == []
    assert remedy in " ".join(found.warnings) and "valid key" not in " ".join(found.warnings)

    model.replies = [completion(SURVIVED)]
    assert titles(desk.discover()) == ["Step 0 divides"]


def test_another_agent_stands_in_for_one_prompt_only(desk, model, agents):
    model.replies = [lambda prompt: (403, {}, FLAGGED) if "Step 0 divides" in prompt else completion(REFUTED)]
    agents.add("other", f"print({SURVIVED!r})")
    found = desk.set(AGENTS="local,other").offer(*map(proposal, range(3))).discover(max_issues_per_round=1)
    assert (titles(found), found.proposals_refuted, len(agents.calls("verify"))) == (["Step 0 divides"], 2, 1)
