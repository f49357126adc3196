"""From a model's text to a record. Prose around the JSON is fine, and a bad item in a list costs only that item."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from outrider.base.text import shorten, well_formed

T = TypeVar("T", bound=msgspec.Struct)

_MOST_STARTS = 200
_CHOICES = ("kind", "verdict")


class BadAnswer(Exception):
    """The message says what is wrong, in words for the model."""


def schema_of(kind: type) -> dict[str, Any]:
    """The JSON Schema with every part in place, since not every server follows references."""
    (top,), parts = msgspec.json.schema_components([kind])

    def whole(node: Any) -> Any:
        if isinstance(node, dict):
            if "$ref" in node:
                part = parts[node["$ref"].rpartition("/")[2]]
                return whole({key: value for key, value in part.items() if key not in ("title", "description")})
            return {key: whole(value) for key, value in node.items() if key != "default"}
        return [whole(each) for each in node] if isinstance(node, list) else node

    return dict(whole(top))


def parse_answer(text: str, kind: type[T], prompt: str = "") -> tuple[T, list[str]]:
    """The record, and what was wrong with each item that was dropped. Of several objects that fit, the longest."""
    problems: list[tuple[int, str]] = []
    for length, value in sorted(_objects(text, prompt, problems), key=lambda each: each[0])[::-1]:
        try:
            return _convert(value, kind)
        except msgspec.ValidationError as error:
            problems.append((length, str(error)))
    if problems:
        raise BadAnswer(max(problems)[1])
    raise BadAnswer(f'It has no JSON object: "{shorten(text[:1000], 160)}"' if text.strip() else "It is empty")


def _objects(text: str, prompt: str, problems: list[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    decoder, reached = json.JSONDecoder(strict=False), 0
    for start in islice((m.start() for m in re.finditer(r'\{\s*["}]', text) if m.start() >= reached), _MOST_STARTS):
        try:
            value, reached = decoder.raw_decode(text, start)
            if text[start:reached] not in prompt:  # else it only repeats the example
                yield reached - start, _cleaned(value)
        except json.JSONDecodeError as error:
            problems.append((error.pos - start, f"Its JSON is not valid: {error}"))
            reached = error.pos
        except (RecursionError, ValueError):
            problems.append((0, "Its JSON is too deep, or has too long a number"))


def _cleaned(value: Any) -> Any:
    """A null stands for a field that was left out, and keys and choices may be in any letter case."""
    if isinstance(value, dict):
        kept = {_cleaned(key).lower(): _cleaned(each) for key, each in value.items() if each is not None}
        return kept | {key: kept[key].lower() for key in _CHOICES if isinstance(kept.get(key), str)}
    if isinstance(value, list):
        return [_cleaned(each) for each in value]
    return well_formed(value) if isinstance(value, str) else value


def _convert(value: dict[str, Any], kind: type[T]) -> tuple[T, list[str]]:
    dropped: list[str] = []
    for field in msgspec.structs.fields(kind):
        if get_origin(field.type) is tuple and isinstance(items := value.get(field.name), list):
            value[field.name] = []
            for number, item in enumerate(items):
                try:
                    value[field.name].append(msgspec.convert(item, get_args(field.type)[0], strict=False))
                except msgspec.ValidationError as error:
                    dropped.append(f"{field.name}[{number}]: {error}")
            if field.required and items and not value[field.name]:
                raise msgspec.ValidationError(dropped[-1])
    return msgspec.convert(value, kind, strict=False), dropped
