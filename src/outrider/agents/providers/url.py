"""An OpenAI-compatible server. It has no tools, so the caller puts the code in the prompt."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import msgspec

from outrider.agents.provider import Event, Home, Launch, Provider, Transcript
from outrider.agents.providers.url_reply import Outcome
from outrider.agents.records import AgentError, Task
from outrider.base.config.settings import AgentSettings

_REQUEST = "outrider.agents.providers.url_request"
_ANSWER_SHARE = 0.35  # of the context
_LONGEST_ANSWER = 16_000  # tokens
_ROOMY_ANSWER = 4000


class Url(Provider):
    program = sys.executable
    context_tokens = 8192
    has_tools = False
    accesses = ("none", "read")
    version_probe = ()

    def __init__(self, name: str, settings: AgentSettings) -> None:
        super().__init__(name, settings)
        self.login = f"put a valid key in {settings.key_env or f'a variable that agents.{name}.key_env names'}"
        self.install = f"start the server, or correct agents.{name}.url"

    def describe(self) -> str:
        without_login = re.sub(r"//[^/]*@", "//", self.settings.url)
        address = without_login.partition("?")[0]
        if (variable := self.settings.key_env) and not os.environ.get(variable):
            raise AgentError("auth", f"{address}; {variable} is not set")
        return f"{self.settings.model or 'the default model'} at {address}"

    def home(self) -> Home:
        return Home(variables=re.escape(self.settings.key_env))

    def launch(self, task: Task, scratch: Path) -> Launch:
        if self.settings.key_env and not os.environ.get(self.settings.key_env, "").strip():
            raise AgentError("auth", f"{self.settings.key_env} is not set")
        room = min(_LONGEST_ANSWER, int(self.context_tokens * _ANSWER_SHARE))
        body: Event = {"messages": [{"role": "user", "content": task.prompt}], "max_tokens": room}
        if model := self.model(task.tier):
            body["model"] = model
        if task.schema:
            schema = {"name": task.role, "schema": _fitted(task.schema, room)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        arguments = ["-P", "-m", _REQUEST, self.settings.url, self.settings.key_env, str(task.seconds)]
        return Launch(arguments, scratch, json.dumps(body))

    def transcript(self) -> Transcript:
        return _UrlTranscript()


def _fitted(schema: Event, room: int) -> Event:
    """A small model rambles until it is cut off in mid-JSON. With little room, its grammar ends it in time."""
    fitted: dict[str, Any] = dict(schema)
    if "properties" in schema:
        fitted["properties"] = {name: _fitted(part, room) for name, part in schema["properties"].items()}
        fitted |= {"required": list(schema["properties"]), "additionalProperties": False}
    elif "items" in schema:
        fitted["items"] = _fitted(schema["items"], room)
        if room < _ROOMY_ANSWER:
            fitted["maxItems"] = max(1, room // 550)
    elif schema.get("type") == "string" and room < _ROOMY_ANSWER:
        fitted["maxLength"] = 200
    return fitted


class _UrlTranscript(Transcript):
    most_bytes = 8 * 1024 * 1024

    def event(self, event: Event) -> None:
        outcome = msgspec.convert(event, Outcome)
        self.tokens = outcome.tokens
        try:
            self.text = outcome.answer()
        except AgentError as error:
            self.failure = error
