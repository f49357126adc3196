"""Which agents there are, and which of them are in use."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from outrider.agents.provider import Provider
from outrider.agents.providers.command import Command
from outrider.agents.providers.plugin import plugin_commands
from outrider.agents.providers.table import CLIS
from outrider.agents.providers.url import Url
from outrider.base.config.reading import AGENT_NAME
from outrider.base.config.settings import AgentSettings, Settings


class Absence(NamedTuple):
    cause: str
    remedy: str


class Roster:
    def __init__(self, settings: Settings, root: Path) -> None:
        plugins = {name: command for name, command in plugin_commands().items() if AGENT_NAME.fullmatch(name)}
        self.known: dict[str, Provider] = {}
        for name in dict.fromkeys([*CLIS, *settings.agents, *plugins]):
            own = settings.agents.get(name, AgentSettings())
            if own.command:
                self.known[name] = Command(name, own, root)
            elif own.url:
                self.known[name] = Url(name, own)
            elif name in CLIS:
                self.known[name] = CLIS[name](name, own)
            elif name in plugins:
                self.known[name] = Command(name, replace(own, command=plugins[name]), root)
        use = settings.use
        self._allowed = list(dict.fromkeys([*self.known, *settings.agents] if use is None else use))
        self._allowed = [] if "none" in self._allowed else self._allowed
        self.in_use = {name: self.known[name] for name in self._allowed if not self.absence(name)}
        # What the user asked for or set up, as opposed to a CLI that just isn't installed.
        self.wanted = [name for name in self._allowed if use is not None or name in settings.agents]

    def absence(self, name: str) -> Absence | None:
        """None if the agent can be used."""
        if name not in self.known:
            return Absence("no such agent", f"give [agents.{name}] a command or a url in the config")
        if self.is_off(name):
            return Absence("turned off", "add it to OUTRIDER_AGENTS, or to `use` under [agents] in the config")
        agent = self.known[name]
        if agent.executable():
            return None
        if "/" in agent.program and os.path.isfile(agent.program):
            return Absence(f"{agent.program} is not executable", "run `chmod +x` on it")
        return Absence(f"{agent.program} was not found", agent.install)

    def why_not(self, name: str) -> str:
        """The same in words; "" if it can be used."""
        absence = self.absence(name)
        return f"{absence.cause}: {absence.remedy}" if absence else ""

    def notices(self) -> list[str]:
        """One for each agent that is wanted, but can't be used."""
        return [f"{name} is not used: {why}." for name in self.wanted if (why := self.why_not(name))]

    def is_off(self, name: str) -> bool:
        return name not in self._allowed
