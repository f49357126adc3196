"""What a function does, as a flat row of steps, each with the conditions and loops that it lies in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from outrider.base.patterns import lazy
from outrider.find.overview.comments import said_in
from outrider.find.overview.statements import Statement, past_bracket

ContextKind = Literal["if", "else if", "unless", "else", "case", "for", "while", "catch", "inside", "callback"]

_DEEPEST = 12
_COMMENT_WIDTH = 130
_MOST_COMMENTS = 3  # of one statement
_BOUND = r"(?P<bound>return |(?:(?:let|val|var|const) [^=]+|[\w@.]+ )= )?"  # where a branch is an expression
_BRANCH = lazy(rf"{_BOUND}(?P<word>else ?if|elif|elsif|if|unless|guard)\b ?")
_LOOP = lazy(r"(?:async )?(for(?:each| await)?|while)\b ?")
_HANDLER = lazy(r"(?:catch|except|rescue)\b ?")
_CASE = lazy(r"(?:case|when(?!.*\{$))\b ?")
_CHOICE = lazy(rf"{_BOUND}(?:switch|match|select|when)\b(?! ?[=.]) ?")
_ELSE = lazy(r"else\b ?")
_PLAIN_BLOCK = lazy(r"(?:try|finally|ensure|begin|unsafe|(?:async )?with|using|synchronized|lock|\w+!)(?!\w)")
_ENDLESS = lazy(r"(?:loop|do|for) ?\{$")
_ARM = lazy(r"([^=]+?(?: if .+?)?) => ")
_LET_ELSE = lazy(r"(let .*) else \{$")
_MODIFIER = lazy(r".+? (if|unless) ")
_OPENER = lazy(r" ?(?:: \{|\{|:|\bthen|\bdo|\belse \{)$")
_DECLARED = lazy(
    r"\b(?:def|function|fn|func|fun) ([\w$]+)"
    r"|([\w$.]+) ?(?::?=|:) (?:useCallback\()?(?:async |move )?(?:func|\(|\||\w+ =>)"
    r"|^(?:async )?([\w$]+)\([^()]*\) \{$"
)
_CALLED = lazy(r"([\w$.:]*\w) ?(?:\(|do\b)")
_MARKUP = lazy(r"(?:^|return |= |=> )\(?<[A-Za-z>]")
_PASSES_ERROR_ON = lazy(r"\w*[eE]rr(?:or)? != nil")


class Context(NamedTuple):
    kind: ContextKind
    text: str  # the condition, the loop's head, or what holds the block; for "else", the one condition before it
    line: int
    end: int


class Step(NamedTuple):
    statement: Statement
    contexts: tuple[Context, ...]  # outermost first
    is_last: bool  # of its block
    comment: str  # what the comment says that introduces it


def steps_in(block: list[Statement], family: str, around: tuple[Context, ...] = ()) -> Iterator[Step]:
    tried: list[str] = []  # the conditions of the branches so far
    bound = ""
    for statement in block:
        if not statement.code.startswith(("else", "elif", "elsif")):
            tried, bound = [], (found["bound"] or "") if (found := _BRANCH.match(statement.code)) else ""
        before, context, inner = _opened(statement, family, tried)
        if context and context.kind in ("if", "else if"):
            tried.append(context.text)
        # Each branch's last expression is what is set or returned.
        if bound and statement.inner and inner and not inner[-1].inner:
            inner = [*inner[:-1], replace(inner[-1], text=bound + inner[-1].text, code=bound + inner[-1].code)]
        # Go checks for an error after nearly every call. That tells nothing, unless a comment says that it does.
        if context and family == "go" and _PASSES_ERROR_ON.fullmatch(context.text):
            inner = inner if any(part.comments for part in inner) else []
        steps = [Step(part, around, statement is block[-1] and not inner, "") for part in before]
        if len(around) < _DEEPEST:
            steps += steps_in(inner, family, (*around, context) if context else around)
        yield from _introduced(steps, statement, around)


def _introduced(steps: list[Step], statement: Statement, around: tuple[Context, ...]) -> list[Step]:
    """A statement's steps with its comment. Above a short block that is about what the block comes to."""
    said = filter(None, (said_in(comment, _COMMENT_WIDTH) for comment in statement.comments))
    comment = "; ".join(list(said)[-_MOST_COMMENTS:])
    if not comment:
        return steps
    if 0 < len(steps) <= 2 and not any(step.comment for step in steps):
        return [*steps[:-1], steps[-1]._replace(comment=comment)]
    return [Step(Statement(statement.line, 0, "", ""), around, False, comment), *steps]


class _Opened(NamedTuple):
    before: list[Statement]  # what is done in any case
    context: Context | None
    inner: list[Statement]


def _opened(statement: Statement, family: str, tried: list[str]) -> _Opened:
    code = statement.code

    def within(kind: ContextKind, head: Statement, rest: Statement | None = None) -> _Opened:
        context = Context(kind, head.text, statement.line, statement.end)
        return _Opened([], context, [rest] if rest and rest.code else statement.inner)

    if family == "ruby" and not statement.inner and (found := _MODIFIER.match(code)):
        kind: ContextKind = "if" if found[1] == "if" else "unless"
        return within(kind, _piece(statement, found.end()), _piece(statement, 0, found.start(1) - 1))
    if found := _BRANCH.match(code):
        head, rest = _head_and_rest(statement, found.end())
        kind = "unless" if found["word"] in ("unless", "guard") else "else if" if tried else "if"
        if family == "go" and (cut := head.code.rfind("; ")) > 0:
            _, context, inner = within(kind, _piece(head, cut + 2), rest)
            return _Opened([_piece(head, 0, cut)], context, inner)
        return within(kind, head, rest)
    if _ENDLESS.match(code):
        return within("while", _piece(statement, 0, 0))
    if found := _LOOP.match(code):
        return within("while" if found[1] == "while" else "for", *_head_and_rest(statement, found.end()))
    if found := _HANDLER.match(code):
        return within("catch", *_head_and_rest(statement, found.end()))
    if found := _CASE.match(code):
        return within("case", *_head_and_rest(statement, found.end()))
    if found := _ELSE.match(code) or re.match(r"default(?=:)", code):
        head = replace(statement, text=tried[0] if len(tried) == 1 else "")
        return within("else", head, _bare(_piece(statement, found.end())))
    if found := _CHOICE.match(code):
        subject, _ = _head_and_rest(statement, found.end())
        if statement.inner or code.endswith("{"):
            return _Opened([subject] if "(" in subject.code else [], None, statement.inner)
    if family == "rust" and (found := _LET_ELSE.match(code)):
        return within("unless", _piece(statement, 0, found.end(1)))
    if family == "rust" and (found := _ARM.match(code)) and found[1].count("(") == found[1].count(")"):
        return within("case", _piece(statement, 0, found.end(1)), _bare(_piece(statement, found.end())))
    if is_markup(statement):
        return _Opened([replace(statement, end=_last_line(statement), inner=[])], None, [])
    if not statement.inner:
        return _Opened([statement], None, [])
    if _PLAIN_BLOCK.match(code):
        return _Opened([], None, statement.inner)
    if declared := _DECLARED.search(code):
        return within("inside", _piece(statement, *declared.span(declared.lastindex or 0)))
    if called := _CALLED.search(code):
        return within("callback", _piece(statement, *called.span(1)))
    return _Opened([], None, statement.inner)


def is_markup(statement: Statement) -> bool:
    return bool(_MARKUP.search(statement.code[:80]))


def _last_line(statement: Statement) -> int:
    return _last_line(statement.inner[-1]) if statement.inner else statement.end


def _head_and_rest(statement: Statement, start: int) -> tuple[Statement, Statement]:
    """The condition that begins at `start`, and what follows it on the line, as in `if (a) return;`."""
    code = statement.code
    end = opener.start() if (opener := _OPENER.search(code, start)) else len(code)
    closed = past_bracket(code, start) if code.startswith("(", start) else 0
    if closed and (closed == end or not opener):
        return _piece(statement, start + 1, closed - 1), _bare(_piece(statement, closed, end))
    if not opener and (joint := re.compile(r": |(?: else)? \{ | then | -> ").search(code, start)):
        return _piece(statement, start, joint.start()), _bare(_piece(statement, joint.end()))
    return _piece(statement, start, end), _piece(statement, 0, 0)


def _piece(statement: Statement, start: int, end: int | None = None) -> Statement:
    return Statement(statement.line, statement.end, statement.text[start:end], statement.code[start:end])


def _bare(statement: Statement) -> Statement:
    """Without the braces and punctuation around it."""
    start = len(statement.code) - len(statement.code.lstrip(" {:"))
    code = statement.code[start:].rstrip(" ,;")
    if code.count("}") > code.count("{"):
        code = code.removesuffix("}").rstrip(" ;")
    return _piece(statement, start, start + len(code))
