"""From a model's text to a record. Prose around the JSON is fine, and a bad item in a list costs only that item."""

import re
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from outrider.agents.drafts import BadAnswer as BadAnswer
from outrider.agents.drafts import Written, objects_outside_thoughts
from outrider.base.text import shorten, well_formed

T = TypeVar("T", bound=msgspec.Struct)

_CHOICES = ("kind", "verdict", "severity", "reach", "status")
_CONSENTS, _DISSENTS = ("approve", "survived"), ("reject", "refuted")
_PAST_A_FAULT = 20  # characters: where a key is in the wrong quotes, the fault lies just before it


def schema_of(kind: type) -> dict[str, Any]:
    """The JSON Schema with every part in place, since not every server follows references."""
    (top,), parts = msgspec.json.schema_components([kind])

    def whole(node: Any) -> Any:
        if isinstance(node, dict):
            if "$ref" in node:
                part = parts[node["$ref"].rpartition("/")[2]]
                return whole({key: value for key, value in part.items() if key not in ("title", "description")})
            return {key: whole(value) for key, value in node.items() if key != "default"}
        return [whole(item) for item in node] if isinstance(node, list) else node

    return dict(whole(top))


def parse_answer(text: str, kind: type[T], prompt: str = "") -> tuple[T, list[str]]:
    """The record, and what was wrong with each item that was dropped.

    The last try at an answer counts. If that one is unusable, no earlier one stands in for it.
    """
    written = objects_outside_thoughts(text)
    objects = [candidate for candidate in written if not _is_an_echo(candidate, text, prompt)]
    if not objects:
        raise BadAnswer(f'It has no JSON object: "{shorten(text[:1000], 160)}"' if text.strip() else "It is empty")
    *earlier, last = _tries(objects, text, kind) or objects
    if last.problem:
        raise BadAnswer(last.problem)
    # "It is rejected. Once that is mended I would say …" must not be read as consent.
    # Nor may a final rejection go unheard because the prompt happens to quote the same words.
    others = [*earlier, *(other for other in written if other.start > last.start and _verdict(other) in _DISSENTS)]
    if _verdict(last) in _CONSENTS and any(_verdict(other) not in (None, _verdict(last)) for other in others):
        raise BadAnswer("It has several JSON objects, whose verdicts differ")
    try:
        return _convert(_cleaned(last.value), kind)
    except msgspec.ValidationError as error:
        raise BadAnswer(str(error)) from None
    except RecursionError:
        raise BadAnswer("Its JSON is too deep") from None


def _is_an_echo(written: Written, text: str, prompt: str) -> bool:
    return not written.problem and text[written.start : written.end] in prompt


def _tries(objects: list[Written], text: str, kind: type[T]) -> list[Written]:
    """Those with one of the record's keys. The others are only quoted."""
    names = "|".join(field.name for field in msgspec.structs.fields(kind))
    key = re.compile(rf"""["'](?:{names})["']\s*:""", re.IGNORECASE)
    found = []
    for written in objects:
        end = written.end + _PAST_A_FAULT if written.problem else written.end
        if key.search(text, written.start, end):
            found.append(written)
    return found


def _verdict(written: Written) -> str | None:
    values = (value for key, value in (written.value or {}).items() if key.lower() == "verdict")
    return next((value.lower() for value in values if isinstance(value, str)), None)


def _cleaned(value: Any) -> Any:
    """A null stands for a field that was left out, and keys and choices may be in any letter case."""
    if isinstance(value, dict):
        kept = {_cleaned(key).lower(): _cleaned(item) for key, item in value.items() if item is not None}
        return kept | {key: kept[key].lower() for key in _CHOICES if isinstance(kept.get(key), str)}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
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
