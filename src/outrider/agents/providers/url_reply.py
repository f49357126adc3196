"""What an OpenAI-compatible server's reply means. It is read from statuses, codes and counts, never from sentences."""

from typing import Any

from msgspec import Struct

from outrider.agents.provider import http_failure
from outrider.agents.records import AgentError, Tokens
from outrider.base.text import shorten

_BUSY = (429, 503, 529)
_MODERATION_CODES = ("content_filter", "content_policy_violation", "moderation_blocked", "invalid_prompt", "refusal")
_MODERATION_KEYS = {"flagged_input", "reasons", "patterns"}  # in the metadata of OpenRouter's errors
_LOGIN_CODES = (
    *("invalid_api_key", "authentication_error", "permission_error", "permission_denied", "PERMISSION_DENIED"),
    "unsupported_country_region_territory",
)
_OUT_OF_ROOM = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class Reply(Struct, frozen=True):
    status: int
    body: Any
    resets_at: str | None = None  # from `Retry-After`

    @property
    def error(self) -> dict[str, Any] | None:
        """Some gateways report a failure in the body of a 200, or in its choice."""
        given = self.body
        if isinstance(self.body, dict):
            given = self.body.get("error") or self._choice.get("error")
        if self.status == 200 and not given:
            return None
        return given if isinstance(given, dict) else {"message": given or self.body}

    @property
    def meant_status(self) -> int:
        code = (self.error or {}).get("code")
        if code == "model_not_found":
            return 404
        if code == "insufficient_quota":
            return 402
        return code if self.status == 200 and isinstance(code, int) else self.status

    @property
    def is_moderated(self) -> bool:
        """The server refused this prompt, which says nothing of the key or of other prompts."""
        error = self.error or {}
        metadata = _table(error.get("metadata"))
        codes = (error.get("code"), error.get("type"), metadata.get("error_type"))
        if self.meant_status == 403 and isinstance(self.body, dict):  # a bad key gets a 401, or says so by its code
            return not any(code in _LOGIN_CODES for code in (*codes, error.get("status")))
        return any(code in _MODERATION_CODES for code in codes) or bool(_MODERATION_KEYS & metadata.keys())

    @property
    def is_worth_retrying(self) -> bool:
        return not self.is_moderated and (self.meant_status in (408, 429) or self.meant_status >= 500)

    @property
    def prompt_tokens(self) -> int:
        return _count(self._usage.get("prompt_tokens"))

    @property
    def tokens(self) -> Tokens:
        cached = _count(_table(self._usage.get("prompt_tokens_details")).get("cached_tokens"))
        return Tokens(max(0, self.prompt_tokens - cached), cached, _count(self._usage.get("completion_tokens")))

    def answer(self) -> str:
        """The text, if it is whole. One that was cut off may hold a draft of the opposite verdict."""
        if self.error is not None:
            raise self._failure(f"HTTP {self.status}: {self.error.get('message')}")
        message, ending = self._choice.get("message"), str(self._choice.get("finish_reason")).lower()
        if ending in _OUT_OF_ROOM:
            raise AgentError("answer_cut", f"its answer was cut off before its end (finish_reason: {ending})")
        if ending == "content_filter" or _table(message).get("refusal"):
            raise AgentError("refused", "its model or a content filter withheld the answer")
        if ending in _BROKEN_OFF:
            raise AgentError("crashed", f"its server broke the answer off (finish_reason: {ending})")
        if not isinstance(message, dict):
            raise AgentError("crashed", "it ended without an answer")
        return str(message.get("content") or "")

    def _failure(self, said: str) -> AgentError:
        if self.is_moderated:
            return AgentError("refused", f"its server refused the prompt ({shorten(said[:2000], 300)})")
        is_told_to_wait = self.resets_at and self.meant_status in _BUSY
        return http_failure(429 if is_told_to_wait else self.meant_status, said, self.resets_at)

    @property
    def _choice(self) -> dict[str, Any]:
        choices = _table(self.body).get("choices")
        return _table(choices[0]) if isinstance(choices, list) and choices else {}

    @property
    def _usage(self) -> dict[str, Any]:
        return _table(_table(self.body).get("usage"))


class Outcome(Struct, frozen=True):
    """What the program that makes the request prints."""

    reply: Reply | None = None
    probe: Reply | None = None  # to a longer prompt, if this one may have been cut
    unreachable: str = ""

    def answer(self) -> str:
        if not self.reply:
            raise AgentError("missing", f"its server can't be reached: {self.unreachable}")
        if self.probe and self.probe.is_worth_retrying:
            self.probe.answer()  # raises its failure: an answer that could not be checked is not used
        if self.probe and self.probe.prompt_tokens == self.reply.prompt_tokens:
            count = self.reply.prompt_tokens
            raise AgentError("prompt_cut", f"its server cut the prompt to {count:,} tokens, so the answer is refused")
        return self.reply.answer()

    @property
    def tokens(self) -> Tokens:
        return sum((reply.tokens for reply in (self.reply, self.probe) if reply), Tokens())


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) else 0
