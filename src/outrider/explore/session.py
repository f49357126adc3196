"""Reading `session.json` in any of its forms, and writing the current one."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.base.files import replace_file
from outrider.base.secrets import masked_value
from outrider.base.text import decode
from outrider.explore.records import REPORT_FILE, Exploration, Outcome

SESSION_FILE = "session.json"
_UNFINISHED = ("pending", "in_progress")


def read_session(folder: Path) -> Exploration:
    path = folder / SESSION_FILE
    try:
        stored = _stored(folder)
        version = str(stored.get("schema_version", "1.0"))
        if version.partition(".")[0] != "1":
            raise OutriderError(f"{path} has schema version {version}: upgrade Outrider to read it.")
        current = _current_form(stored) | {"id": folder.name, "schema_version": version}
        return msgspec.convert(current, Exploration, strict=False)
    except OSError as error:
        raise OutriderError(f"{path} can't be read ({error.strerror}): restore it, or remove its folder.") from None
    except (ValueError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        raise OutriderError(f"{path} is damaged ({error}): correct it, or remove its folder.") from None


def write_session(folder: Path, exploration: Exploration, keeping_others: bool = False) -> None:
    """With `keeping_others`, keys that another tool put in the file stay."""
    written = (_stored(folder) if keeping_others else {}) | msgspec.to_builtins(exploration)
    replace_file(folder / SESSION_FILE, json.dumps(masked_value(written), indent=2, ensure_ascii=False) + "\n")


def failed(exploration: Exploration, error: str) -> Exploration:
    """Closed as failed, with all that was still under way."""
    now, synthesis = timestamp(), exploration.claude_synthesis
    explorers = {
        key: replace(explorer, status="failed", completed_at=now, error=error)
        if explorer.status in _UNFINISHED
        else explorer
        for key, explorer in exploration.explorers.items()
    }
    if synthesis.status == "in_progress":
        synthesis = replace(synthesis, status="failed", completed_at=now)
    ending = {"status": "failed", "failed_at": now, "error": error}
    return replace(exploration, **ending, explorers=explorers, claude_synthesis=synthesis)


def outcome(exploration: Exploration, folder: Path) -> Outcome:
    report = folder / REPORT_FILE
    return Outcome(**asdict(exploration), report=str(report) if report.is_file() else None)


def _stored(folder: Path) -> dict[str, Any]:
    return dict(json.loads(decode((folder / SESSION_FILE).read_bytes())))


def _current_form(stored: dict[str, Any]) -> dict[str, Any]:
    current = _without_nulls(stored)
    explorers = current.get("explorers", {})
    if isinstance(explorers, list):
        explorers = {explorer.get("key") or f"explorer-{at}": explorer for at, explorer in enumerate(explorers, 1)}
    current["explorers"] = {
        key: {"provider": re.sub(r"-\d+$", "", key)} | _without_nulls(explorer) for key, explorer in explorers.items()
    }
    synthesis = current.get("claude_synthesis", False)
    if isinstance(synthesis, bool):
        synthesis = {"status": "done" if synthesis else "pending"}
    current["claude_synthesis"] = _without_nulls(synthesis)
    participants: dict[str, Any] = {}
    for key, value in _without_nulls(current.get("participant_config", {})).items():
        if isinstance(value, str):  # a model's name
            participants.setdefault(key.removesuffix("_model"), {})
        else:
            participants[key] = _without_nulls(value) if isinstance(value, dict) else {"count": int(value)}
    return current | {"participant_config": participants}


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None}
