"""The parts of a manifest that decide how checks run."""

import configparser
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from outrider.base.limits import load_toml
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


def table_of(toml: str) -> dict[str, Any]:
    """It is empty if the text can't be parsed."""
    with suppress(ValueError):
        return load_toml(toml)
    return {}


def ini_of(text: str) -> dict[str, dict[str, str]]:
    """It is empty if the text can't be parsed."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
