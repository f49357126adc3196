"""What a repository's config may not do until the user has said so: run commands, name servers or loosen a guard."""

import hashlib
import json
import os
from pathlib import Path

from outrider.base.config.reading import Table
from outrider.base.errors import UsageError
from outrider.base.files import replace_file
from outrider.base.folders import state_folder
from outrider.base.repository import Repository

_LIMITS = {"budget_tokens", "deadline_ms"}
_HARMLESS_AGENT_KEYS = {"model", "tiers", "context_tokens"}


def split(own: Table, user: Table) -> tuple[Table, Table]:
    """A repository's config as the part that always counts, and the part that needs trust."""
    harmless = {key: dict(own.get(key, {})) for key in ("agents", "explore")}
    guarded = {key: value for key, value in own.items() if key not in ("agents", "explore", "use", "profile")}
    for name, agent in own.get("agents", {}).items():
        if not agent.keys() <= _HARMLESS_AGENT_KEYS:
            guarded.setdefault("agents", {})[name] = harmless["agents"].pop(name)
    for key in _LIMITS & harmless["explore"].keys() & user.get("explore", {}).keys():
        if harmless["explore"][key] > user["explore"][key]:
            guarded.setdefault("explore", {})[key] = harmless["explore"].pop(key)
    if "use" in own:
        is_narrower = "use" not in user or set(own["use"]) <= {*user["use"], "none"}
        (harmless if is_narrower else guarded)["use"] = own["use"]
    return harmless, guarded


def settings_in(table: Table, prefix: str = "") -> dict[str, object]:
    """Each value by its dotted key."""
    found: dict[str, object] = {}
    for key, value in table.items():
        name = "agents.use" if (prefix, key) == ("", "use") else prefix + key
        found |= settings_in(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return found


def is_trusted(repository: Repository, guarded: Table) -> bool:
    try:
        return _record(repository).read_bytes().split()[:1] == [_hash(guarded).encode()]
    except OSError:
        return False


def set_trust(repository: Repository, guarded: Table | None) -> None:
    """Trust exactly these settings, or with None nothing."""
    record = _record(repository)
    try:
        if guarded is None:
            record.unlink(missing_ok=True)
        else:
            replace_file(record, f"{_hash(guarded)}\n{repository.primary}\n")
    except OSError as error:
        raise UsageError(
            f"{record} can't be written ({error.strerror}): set OUTRIDER_HOME to another folder."
        ) from None


def _record(repository: Repository) -> Path:
    return state_folder() / "trust" / hashlib.sha256(os.fsencode(repository.primary)).hexdigest()[:32]


def _hash(guarded: Table) -> str:
    return hashlib.sha256(json.dumps(guarded, sort_keys=True).encode()).hexdigest()
