"""Expressions as chains of steps: `new Shop().stores[0].open()` is Shop(), stores, an element, open()."""

from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.index.facts import LONGEST_CHAIN
from outrider.index.graph.code import REACH, between_commas, past_brackets
from outrider.index.graph.written_types import SEQUENCE, TYPE_ARGUMENTS, TYPE_NAME, WrittenType, type_at

# Steps that no name in code can be.
ELEMENT = "[]"  # `a[i]`
ITEM = "in"  # what a loop over it yields
TYPED = ":"  # a value whose type is written out, as in a cast or a literal
OBJECT = "{}"  # an object literal

_PREFIXES = lazy(r"(?:\s|(?:await|new|try|yield\*?|mut) |<-|[&*\\]|::)*")
_NAME = lazy(rf"([$@#]?[^\W\d][\w$]*|\$)(?:(?:::)?{TYPE_ARGUMENTS}(?=\(|::|\.[A-Z]))?")
_JOINT = lazy(rf"[?!]*\s*(?:&?\.|->|::|\\)(?:{TYPE_ARGUMENTS}|(?<=\.)\s+)?(?=[#$]?[^\W\d])")
_INDEX = lazy(r"(?:!|\?\.)?\[")
_CAST = lazy(rf"\({TYPE_NAME}(?:{TYPE_ARGUMENTS})?(?:\[\])*\) ?(?=[\w(])")
_AS = lazy(r"!?(?: as (?:unknown|any))? as[?!]? (?!const\b)")
_ENTRY = lazy(r"([\w$]+)(?:: ([\w$]+))?")
_CONDITION = lazy(r"[^\n;?(){},]*\s\? ")
_TYPE_GIVERS = lazy(r"(?:make|new|(?:\w+\.)?cast)\(|(?=\[\]\*?\w|map\[)")
# Functions that give back their first argument, or a collection of the same things.
_PASSING = lazy(
    r"(?:sorted|reversed|list|set|tuple|iter|type|append|(?:copy\.)?(?:deep)?copy|Array\.from|Object\.freeze"
    r"|(?:Objects\.)?requireNonNull|slices\.Clone|(?:Arc|Rc|Box)::new|Some|Ok)\("
)
_NOTHING = frozenset({"None", "null", "nil", "undefined", "function", "func", "lambda", "async"})
_REVERSED_NAME = lazy(r"(?:>[^()\n;=]*?<(?:::)?)?\w[\w$]*[$@#]?")
_REVERSED_JOINT = lazy(r"(?:(?:>[^()\n;=]*<|\s+)?\.(?!\.)&?|>-|::|\\)\s*[?!]*")
_DEEPEST = 8


class Step(NamedTuple):
    name: str
    arguments: int | None = None  # None unless it is a call
    written: WrittenType | None = None  # of a TYPED step
    entries: tuple[tuple[str, str], ...] = ()  # of an OBJECT step: the keys whose value is a plain name, with that name

    @property
    def called(self) -> bool:
        return self.arguments is not None


def typed(written: WrittenType | None) -> list[Step]:
    return [Step(TYPED, written=written)] if written else []


LITERAL = typed(WrittenType((SEQUENCE,)))


def chain_at(text: str, offset: int, stop: int | None = None, depth: int = 0) -> list[Step]:
    """The expression that begins here and ends at `stop` at the latest; empty if it is not understood."""
    if prefixes := _PREFIXES.match(text, offset):
        offset = prefixes.end()
    steps, offset = _first_step(text, offset, depth) if depth < _DEEPEST else ([], 0)
    while steps and offset and len(steps) <= LONGEST_CHAIN:
        if stop is not None and offset >= stop:
            return steps
        if text.startswith(("(", "{"), offset) and not steps[-1].called:
            start, offset = offset, past_brackets(text, offset)
            steps[-1] = steps[-1]._replace(arguments=len(between_commas(text[start + 1 : offset - 1])) if offset else 0)
        elif index := _INDEX.match(text, offset):
            offset = past_brackets(text, index.end() - 1)
            is_slice = any(mark in text[index.end() : offset] for mark in (":", ".."))
            are_type_arguments = text.startswith("(", offset) and not steps[-1].called
            steps += [] if is_slice or are_type_arguments else [Step(ELEMENT)]
        elif text.startswith(" {}.", offset):  # an anonymous class
            offset += len(" {}")
        elif text.startswith(".(", offset):
            steps, offset = typed(type_at(text, offset + 2)[0]), past_brackets(text, offset + 1)
        elif (joint := _JOINT.match(text, offset)) and (name := _NAME.match(text, joint.end())):
            steps, offset = [*steps, Step(name[1])], name.end()
        elif cast := _AS.match(text, offset):
            return typed(type_at(text, cast.end())[0])
        elif stop is None and (condition := _CONDITION.match(text, offset)):
            return chain_at(text, condition.end(), depth=depth + 1)
        else:
            return [] if text.startswith(("(", "!("), offset) else steps
    return []


def _first_step(text: str, offset: int, depth: int) -> tuple[list[Step], int]:
    if _CAST.match(text, offset):
        return typed(type_at(text, offset + 1)[0]), len(text)
    if giver := _TYPE_GIVERS.match(text, offset):
        written, end = type_at(text, giver.end())
        return typed(written), past_brackets(text, giver.end() - 1) if giver[0] else end
    if passing := _PASSING.match(text, offset):
        return chain_at(text, passing.end(), depth=depth + 1), past_brackets(text, passing.end() - 1)
    if text.startswith("(", offset):
        end = past_brackets(text, offset)
        is_function = text.startswith((" =>", " ->", ":"), end)
        return [] if is_function else chain_at(text, offset + 1, depth=depth + 1), end
    if text.startswith("{", offset):
        end = past_brackets(text, offset)
        entries = map(_ENTRY.fullmatch, between_commas(text[offset + 1 : end - 1]) if end else ())
        return [Step(OBJECT, entries=tuple((entry[1], entry[2] or entry[1]) for entry in entries if entry))], end
    if text.startswith("[", offset):
        return typed(WrittenType((SEQUENCE,), (None,))), past_brackets(text, offset)
    if text.startswith('""', offset):
        return list(LITERAL), offset + 2
    if text[offset : offset + 1].isdigit():
        return list(LITERAL), len(text)
    name = _NAME.match(text, offset)
    return ([Step(name[1])], name.end()) if name and name[1] not in _NOTHING else ([], 0)


def receiver_at(text: str, offset: int) -> list[Step] | None:
    """The chain that the name at `offset` is a member of; empty if there is none, None if it is not understood."""
    if text[offset - 1 : offset] not in (".", ">", ":", "\\") and not text.endswith(".", 0, _past_space(text, offset)):
        return []
    backwards = text[max(0, offset - REACH) : offset][::-1]
    if not (joint := _REVERSED_JOINT.match(backwards)):
        return []
    stop = offset - joint.end()
    for _ in range(LONGEST_CHAIN):
        start = end = joint.end()
        end += len("}{ ") if backwards.startswith("}{ )", end) else 0
        while backwards.startswith((")", "]", "}"), end):
            if not (end := past_brackets(backwards, end, ")]}")):
                return None
        if backwards.startswith('""', end):
            end += 2
        elif name := _REVERSED_NAME.match(backwards, end):
            end = name.end()
        elif end == start and joint[0].startswith(("\\", "::")):  # a path from the global namespace
            return chain_at(text, offset - start, stop) if offset - start < stop else []
        if end == start:
            return None
        if not (joint := _REVERSED_JOINT.match(backwards, end)):
            return chain_at(text, offset - end, stop) or None
    return None


def _past_space(text: str, offset: int) -> int:
    """Back to the end of the line before, if the name begins its line: Go ends a line with the dot."""
    start = text.rfind("\n", max(0, offset - 40), offset)
    return start if start >= 0 and not text[start:offset].strip() else offset
