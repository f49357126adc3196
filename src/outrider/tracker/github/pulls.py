"""Pull requests."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from outrider.base.errors import GuardError
from outrider.base.secrets import masked
from outrider.tracker.github.client import Client, Refused
from outrider.tracker.github.notes import silenced

_MERGE_ATTEMPTS = 3


class End(Struct, frozen=True):
    ref: str
    sha: str
    label: str  # OWNER:BRANCH


class Pull(Struct, frozen=True):
    number: int
    state: Literal["open", "closed"]
    html_url: str
    head: End
    base: End
    merged_at: str | None = None
    merge_commit_sha: str | None = None


class _Methods(Struct):
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True


class Pulls:
    def __init__(self, client: Client) -> None:
        self._client = client

    def get(self, number: int) -> Pull:
        return self._client.ask("GET", f"pulls/{number}", Pull)

    def open_into(self, base: str) -> list[Pull]:
        """Not those from forks, whose branches anyone can name."""
        found = self._client.listed("pulls", Pull, state="open", base=base)
        return [pull for pull in found if pull.head.label.partition(":")[0] == pull.base.label.partition(":")[0]]

    def create(self, head: str, base: str, title: str, body: str) -> Pull:
        fields = {"head": head, "base": base, "title": silenced(masked(title)), "body": silenced(masked(body))}
        return self._client.ask("POST", "pulls", Pull, fields)

    def close(self, pull: Pull) -> None:
        self._client.ask("PATCH", f"pulls/{pull.number}", Pull, {"state": "closed"})

    def merge(self, pull: Pull, base: str, message: str) -> Pull:
        """Only into `base`, and only the head that `pull` names. Where GitHub will not, it raises Refused."""
        title, _, rest = silenced(masked(message)).partition("\n")
        fields = {"sha": pull.head.sha, "commit_title": title, "commit_message": rest.strip()}
        for attempt in range(_MERGE_ATTEMPTS):
            if (present := self.get(pull.number)).base.ref != base:
                raise GuardError(f"forbidden_ref: {pull.html_url} now leads into {present.base.ref}: close it.")
            if present.merged_at:
                return present
            try:
                self._client.ask("PUT", f"pulls/{pull.number}/merge", object, fields | {"merge_method": self._method})
            except Refused as error:
                # For a moment after a push, GitHub does not know yet that it can merge.
                if error.status != 405 or (attempt + 1 == _MERGE_ATTEMPTS and not self.get(pull.number).merged_at):
                    raise
                self._client.pause(attempt + 1 if attempt + 1 < _MERGE_ATTEMPTS else 0)
        return self.get(pull.number)

    @cached_property
    def _method(self) -> str:
        allowed = self._client.ask("GET", "", _Methods)
        if allowed.allow_squash_merge:
            return "squash"
        return "rebase" if allowed.allow_rebase_merge else "merge"
