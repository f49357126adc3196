"""The JSON objects in a model's text, without the drafts that it wrote while thinking aloud."""

import json
import re
from typing import Any, NamedTuple

_MOST_BROKEN = 1000  # each costs a pass over the text

_NAME = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
# A model names its marks in backticks when it only speaks of them.
_MARK = re.compile(
    rf"""(?<!`)(?: [<\[◁](?P<opens>{_NAME})(?:\s[^<>\[\]{{}}\n]{{0,200}})?[>\]▷](?!\()
                 | <\|begin_of_(?P<begins>thought)\|>
                 | <\|(?P<channel>channel)\|?>(?:analysis|thought)
               )
    | (?!(?<=`)[^`\s]+`)(?: [<\[◁]/(?P<closes>{_NAME})\s*[>\]▷]
                 | <\|end_of_(?P<ends>thought)\|>
                 | <\|(?P<final>channel)\|>final
                 | <(?P<back>channel)\|>
               )
    | (?P<object>\{{(?=\s*["'}}]))""",
    re.IGNORECASE | re.VERBOSE,
)


class BadAnswer(Exception):
    """The message says what is wrong, in words for the model."""


class Written(NamedTuple):
    """One object, or what there is of it."""

    start: int
    end: int
    value: Any = None
    problem: str = ""  # why it is no JSON


def objects_outside_thoughts(text: str) -> list[Written]:
    """In their order. A mark within a JSON string is only text."""
    found: list[Written] = []
    thought = ""  # the name of the mark that is open
    position = broken_until = broken = 0
    while mark := _MARK.search(text, position):
        position = mark.end()
        name = mark[mark.lastgroup or 0].lower()
        if mark.lastgroup in ("opens", "begins", "channel"):
            thought = thought or name
        elif mark.lastgroup != "object":
            if not thought:  # many servers put the opening mark in the prompt, so all until here was thinking
                found.clear()
            elif name == thought:
                thought, broken_until = "", 0
        elif mark.start() >= broken_until:
            written = _object_at(text, mark.start())
            if written.problem:
                broken_until = written.end
                broken += 1
            else:
                position = written.end
            if broken > _MOST_BROKEN:
                raise BadAnswer(written.problem)
            if not thought:
                found.append(written)
    if thought:
        raise BadAnswer("It ends within its reasoning, before any final answer")
    return found


def _object_at(text: str, start: int) -> Written:
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except json.JSONDecodeError as error:
        return Written(start, error.pos, problem=f"Its JSON is not valid: {error}")
    except (RecursionError, ValueError):
        raise BadAnswer("Its JSON is too deep, or has too long a number") from None
    return Written(start, end, value)
