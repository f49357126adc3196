"""How many pages may still be fetched today, by all of the user's repositories together."""

import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from outrider.base.errors import UsageError
from outrider.base.files import replace_file
from outrider.base.folders import state_folder
from outrider.base.locks import FolderLock

IN_A_ROUND, IN_A_DAY = 5, 30
_DAY, _REMEMBERED = 86_400, 1000


def fetch_log() -> Path:
    return state_folder() / "internet" / "fetches.json"


def read_fetches() -> list[tuple[str, float]]:
    path = fetch_log()
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[tuple[str, float]]) if path.exists() else []
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} can't be read ({error}): remove it.") from None


def reserve(addresses: Sequence[str]) -> list[str]:
    """Those that may be fetched now, the longest unseen first. They count from this moment."""
    path, now = fetch_log(), time.time()
    with FolderLock(path.parent) as lock:
        lock.take(alone=True)
        log = read_fetches()
        room, last = IN_A_DAY - sum(now - at < _DAY for _, at in log), dict(log)
        chosen = sorted(addresses, key=lambda address: last.get(address, 0))[: max(0, min(IN_A_ROUND, room))]
        replace_file(path, msgspec.json.encode([*log, *((address, now) for address in chosen)][-_REMEMBERED:]).decode())
    return [address for address in addresses if address in chosen]
