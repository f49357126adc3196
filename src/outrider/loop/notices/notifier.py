"""Sending one command's notices. Nothing that goes wrong here reaches the run."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from outrider.base.progress import Say
from outrider.base.secrets import masked_value
from outrider.loop.notices.channels import Channels, channels_for
from outrider.loop.notices.records import Channel, Notice
from outrider.loop.notices.wording import failure


class Notifier:
    """The config is read anew for each notice, so a repository's script that has changed since the start is not run."""

    def __init__(self, command: str, folder: Path | None, internet: bool, say: Say) -> None:
        """A fleet has no folder."""
        self.command, self._internet, self._folder, self._say = command, internet, folder, say
        self._threads: list[threading.Thread] = []
        self._has_ended = False

    def begin(self, internet: bool) -> None:
        """Once the run's own options are known. It warns now, while someone may still be watching."""
        self._internet = internet
        for channel in channels_for(self._folder, internet).wanted:
            if obstacle := channel.obstacle():
                self._say(f"No notice will go to the {channel.name}: {obstacle}.")

    def send(self, notice: Notice) -> None:
        """It returns at once."""
        self._in_a_thread(partial(self._send_to_all, notice))

    def end(self, notice: Notice | None) -> None:
        """A command has one last notice at most, which comes after its others. With None it has none."""
        if not self._has_ended:
            self._has_ended = True
            self.wait()
            if notice:
                self.send(notice)

    def fail(self, error: Exception) -> None:
        self.end(failure(self.command, self._folder, error))

    def wait(self) -> None:
        """Every channel has a deadline."""
        while self._threads:
            self._threads.pop().join()

    def _send_to_all(self, notice: Notice) -> None:
        channels = channels_for(self._folder, self._internet)
        # Only the config tells that a webhook's address is a secret, and a start may fail before it has read that.
        notice = msgspec.convert(masked_value(msgspec.to_builtins(notice)), Notice)
        if notice.event in channels.settings.events:
            for channel in (*channels.wanted, *channels.usual):
                self._in_a_thread(partial(self._send_to, channels, channel, notice))

    def _send_to(self, channels: Channels, channel: Channel, notice: Notice) -> None:
        if (problem := channels.problem_with(channel, notice)) and channel in channels.wanted:
            self._say(f"The notice to the {channel.name} was not delivered: {problem.rstrip('.')}.")

    def _in_a_thread(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._say(f"A notice was not delivered ({type(error).__name__}).")

        (thread := threading.Thread(target=guarded, daemon=True)).start()
        self._threads.append(thread)
