"""The parts of a manifest that decide how checks run."""

from collections.abc import Callable
from typing import Any

from outrider.ecosystems.protocol import GuardedParts


def sections(load: Callable[[str], Any], dotted_keys: str) -> GuardedParts:
    def picked(text: str) -> dict[str, Any]:
        table = load(text)
        return {key: value for key in dotted_keys.split() if (value := value_at(table, key)) is not None}

    return picked


def value_at(value: Any, dotted_key: str) -> Any:
    for step in dotted_key.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value
