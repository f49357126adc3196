"""A notice, and a way to send one."""

from typing import Protocol

from msgspec import Struct

from outrider.base.config.settings import NoticeEvent


class Notice(Struct, frozen=True, kw_only=True):
    """It is the JSON that a command reads, and part of what a webhook gets."""

    event: NoticeEvent
    title: str  # one line, which starts with "Outrider"
    message: str
    command: str  # such as "loop" or "fleet loop"
    repository: str | None = None  # its folder; None for the whole of a fleet
    status: str | None = None  # the run's final one, if it came to one
    issue: int | None = None  # that has a question
    shipped: int = 0  # changes, by this run alone
    questions: int = 0  # that wait for an answer
    cost_usd: float | None = None


class Undelivered(Exception):
    """The message says why. It never holds a webhook's address."""


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    def obstacle(self) -> str:
        """Why it is bound to fail, as far as that is known without sending; else ""."""

    def send(self, notice: Notice, seconds: float) -> None:
        """Raises `Undelivered`."""
