"""The documents that the page is made from, by name. One is gathered again only when what it shows may have changed."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from outrider.base import git
from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.secrets import masked, masked_value
from outrider.loop.assembly import Parts
from outrider.loop.stopping import busy_with, is_running
from outrider.serve.dashboard.explorations import exploration, explorations
from outrider.serve.dashboard.findings import findings
from outrider.serve.dashboard.funnel import funnel, ledger
from outrider.serve.dashboard.tonight import nights, tonight

_LONGEST_KEPT = 15  # seconds; files and the config can change, too
_EXPLORATIONS_EXPORTED, _NIGHTS_EXPORTED = 50, 10


class Documents:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.repository, self._folder = Repository.at(folder), folder
        self._warn = lru_cache(maxsize=None)(warn)  # once each
        self._kept = lru_cache(maxsize=8)(lambda name, state: self._encoded(name))
        self._lock = threading.Lock()

    def get(self, name: str) -> bytes:
        """As JSON. One that can't be gathered is `{"error": …}`."""
        if name.startswith("fleet"):  # it asks a server, for which no other view should wait
            return self._encoded(name)
        with self._lock:
            return self._encoded(name) if name.startswith("explorations") else self._kept(name, self._state())

    def all(self) -> dict[str, msgspec.Raw]:
        names = ["tonight", "findings", "funnel", "ledger", "explorations"]
        with suppress(OutriderError):
            names += [f"tonight/{night['id']}" for night in nights(Parts(self._folder, self._warn))[:_NIGHTS_EXPORTED]]
        with suppress(OutriderError):
            names += [
                f"explorations/{listed['id']}" for listed in explorations(self.repository)[:_EXPLORATIONS_EXPORTED]
            ]
        return {name: msgspec.Raw(self._encoded(name)) for name in names}

    def _state(self) -> object:
        with suppress(OSError, OutriderError):
            facts = self.repository.own("state.db").stat()
            branches = git.Command(self.repository.root, "for-each-ref", "refs/heads", "refs/remotes").output()
            holder = is_running(self.repository), busy_with(self.repository)
            return facts.st_mtime_ns, hash(branches), holder, time.monotonic() // _LONGEST_KEPT
        return time.monotonic()

    def _encoded(self, name: str) -> bytes:
        try:
            return msgspec.json.encode(masked_value(msgspec.to_builtins(self._gathered(name))))
        except (OutriderError, msgspec.DecodeError) as error:
            self._warn(str(error))
            return msgspec.json.encode({"error": masked(str(error))})

    def _gathered(self, name: str) -> object:
        match name.split("/"):
            case ["tonight"]:
                return tonight(Parts(self._folder, self._warn))
            case ["tonight", night]:
                return tonight(Parts(self._folder, self._warn), night)
            case ["findings"]:
                return findings(self._folder, self._warn)
            case ["funnel"]:
                return funnel(self.repository)
            case ["ledger"]:
                return ledger(self.repository)
            case ["fleet"]:
                from outrider.fleet.status import fleet_status  # DBOS takes a second to import

                return fleet_status()
            case ["fleet", key]:
                from outrider.serve.dashboard.fleet import fleet_part

                return fleet_part(key, self._warn)
            case ["explorations"]:
                return explorations(self.repository)
            case ["explorations", typed]:
                return exploration(self.repository, typed)
        raise UsageError("There is no such view.")
