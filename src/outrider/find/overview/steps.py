"""What a function does, as a flat row of steps, each with the conditions and loops that it lies in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from outrider.base.patterns import lazy
from outrider.find.overview.comments import said_in
from outrider.find.overview.statements import Statement, past_bracket
from outrider.index.languages import COMPONENTS

ContextKind = Literal[
    "if", "else if", "unless", "else", "case", "default", "for", "while", "catch", "inside", "callback", "block"
]  # fmt: skip

# Those whose blocks and branches are known here.
READ_LANGUAGES = frozenset(
    {"python", "javascript", "typescript", "tsx", "go", "rust", "java", "kotlin", "c", "cpp", "csharp", "ruby", "php"}
    | {"swift", "lua", *COMPONENTS}
)

TABLE_WIDTH = 280

_DEEPEST = 12
_COMMENT_WIDTH = 130
_MOST_COMMENTS = 3  # of one statement
_BOUND = r"(?P<bound>return |(?:(?:let|val|var|const) [^=]+|[\w@.]+ )= )?"  # where a branch is an expression
_BRANCH = lazy(rf"{_BOUND}(?P<word>else ?if|elif|elsif|if|unless|guard)\b(?! ?[=.,:]) ?")
_OWN_WORDS = {"guard": "swift", "unless": "ruby"}  # elsewhere they are names
_LOOP = lazy(r"(?:async )?(for(?:each| await)?|while)\b ?")
_HANDLER = lazy(r"(?:catch|except|rescue)\b(?!\.| = ) ?")
_CASE = lazy(r"(?:case|when(?!.*\{$))\b(?!\.| = ) ?")
_CHOICE = lazy(rf"{_BOUND}(?:switch|match|select|when)\b(?! ?[=.]) ?")
_ELSE = lazy(r"else\b ?")
_PLAIN_BLOCK = lazy(r"(?:try|finally|ensure|begin|unsafe)(?: ?[:{]|$)|\{$")
_GUARDED_BLOCK = lazy(r"(?:(?:async )?with|try|(?:await )?using|synchronized|lock)[ (]")
_ENDLESS = lazy(r"(?:loop|do|for) ?\{$")
_ARM = lazy(r"([^=]+?(?: if .+?)?) [=-]> ")
_LET_ELSE = lazy(r"(let .*) else \{$")
_MODIFIER = lazy(r".+? (if|unless) ")
_OPENER = lazy(r" ?(?:: \{|\{|:|\bthen|\bdo|\belse \{)$")
_DECLARED = lazy(
    r"\b(?:def|function|fn|func|fun) ([\w$]+)"
    r"|([\w$.]+) ?(?::?=|:) (?:useCallback\()?(?:async |move )?(?:func|\(|\||\w+ =>)"
    r"|^(?:async )?([\w$]+)\([^()]*\) \{$"
)
_CALLED = lazy(r"(?<![\w$.:])[\w$][\w$.:]*$|\w+$")
_LEAVES = lazy(r"(?:return|raise|throw|continue|break|panic)\b|(?!format|vec)\w+!")  # as a macro may
_PROPERTY = lazy(r"""[\w$"]+: (?!.* = )|[.?:|&)\]{}]""")
_DECLARATION = lazy(r"(?:import|from|use|def|class|type|(?:async )?(?:function|fn)) \S|(?:var|const) \(")
_ACTS = lazy(
    r"[\w$>\]!)]\(|= |\+\+|--|<-|<<|^(?:return|raise|throw|yield|continue|break|await|del|delete|assert|echo)\b"
)
_MARKUP = lazy(r"(?:^|return |= |=> |\? |&& )\(?<[A-Za-z>]")
_PASSES_ERROR_ON = lazy(r"\w*[eE]rr(?:or)? != nil")


class Context(NamedTuple):
    kind: ContextKind
    text: str  # the condition, the loop's head, or what holds the block
    line: int
    end: int
    failed: tuple[str, ...] = ()  # the conditions of the branches before it
    subject: str = ""  # what a case is compared with


class Step(NamedTuple):
    statement: Statement
    contexts: tuple[Context, ...]  # outermost first
    is_last: bool  # of its block
    comment: str  # what the comment says that introduces it


def steps_in(
    block: list[Statement], family: str, around: tuple[Context, ...] = (), subject: str | None = None
) -> Iterator[Step]:
    """`subject` is given for the block of a `switch` or `match`."""
    tried: list[str] = []  # the conditions of the branches so far
    labels: list[str] = []  # of the empty cases that fall through to the next
    bound, is_choice = "", subject is not None
    for statement in block:
        if not re.match(r"(?:else|elseif|elif|elsif)\b", statement.code):
            tried, bound = [], (found["bound"] or "") if (found := _BRANCH.match(statement.code)) else ""
        before, context, inner = _opened(statement, family, tried, is_choice)
        if (chosen_by := _subject_of(statement)) is not None and not statement.inner:
            subject = chosen_by  # its cases are not indented
        if context and context.kind in ("if", "else if"):
            tried.append(context.text)
        if context and context.kind in ("case", "default"):
            context = context._replace(text=", ".join([*labels, context.text]), subject=subject or "")
            labels = [context.text] if not inner and family not in ("go", "rust", "ruby") else []
        # Each branch's last expression is what is set or returned.
        if bound and statement.inner and inner and not inner[-1].inner and not _LEAVES.match(inner[-1].code):
            inner = [*inner[:-1], replace(inner[-1], text=bound + inner[-1].text, code=bound + inner[-1].code)]
        # Go hands an error on after nearly every call. That tells nothing, unless a comment says that it does.
        if context and family == "go" and _PASSES_ERROR_ON.fullmatch(context.text):
            inner = inner if any(part.comments for part in inner) else []
        is_last = statement is block[-1]
        steps = [Step(part, around, is_last and not inner, "") for part in before if _is_a_step(part, family, is_last)]
        if len(around) < _DEEPEST:
            within = steps_in(inner, family, (*around, context) if context else around, chosen_by)
            # The end of a plain block is not the end of the block around it.
            steps += (step if is_last or step.contexts != around else step._replace(is_last=False) for step in within)
        yield from _introduced(steps, statement, around)


def _introduced(steps: list[Step], statement: Statement, around: tuple[Context, ...]) -> list[Step]:
    """A statement's steps with its comment, which is a step itself unless it can be about just one."""
    said = filter(None, (said_in(comment, _COMMENT_WIDTH) for comment in statement.comments))
    comment = "; ".join(list(said)[-_MOST_COMMENTS:])
    if not comment:
        return steps
    if len(steps) == 1 and not steps[0].comment:
        return [steps[0]._replace(comment=comment)]
    return [Step(Statement(statement.line, 0, "", ""), around, False, comment), *steps]


class _Opened(NamedTuple):
    before: list[Statement]  # what is done in any case
    context: Context | None
    inner: list[Statement]


def _opened(statement: Statement, family: str, tried: list[str], is_an_arm: bool) -> _Opened:
    code = statement.code

    def within(kind: ContextKind, head: Statement, rest: Statement | None = None) -> _Opened:
        context = Context(kind, head.text, statement.line, statement.end, tuple(tried))
        return _Opened([], context, [rest] if rest and rest.code else statement.inner)

    if family == "ruby" and not statement.inner and (found := _MODIFIER.match(code)):
        kind: ContextKind = "if" if found[1] == "if" else "unless"
        return within(kind, _piece(statement, found.end()), _piece(statement, 0, found.start(1) - 1))
    if (found := _BRANCH.match(code)) and _OWN_WORDS.get(found["word"], family) == family:
        is_whole = not statement.inner and (found["bound"] or re.search(r"\belse\b", code[found.end() :]))
        if is_whole and found["word"] == "if":  # all its branches are in the line, which is best quoted
            return _Opened([statement], None, [])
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
    if found := re.match(r"default ?(?::(?!=)|->)|else ->", code):
        return within("default", _piece(statement, 0, 0), _bare(_piece(statement, found.end())))
    if found := _ELSE.match(code):
        return within("else", _piece(statement, 0, 0), _bare(_piece(statement, found.end())))
    if _subject_of(statement) is not None:
        if table := _as_a_table(statement):
            return _Opened([table], None, [])
        return _Opened([], None, statement.inner)
    if family == "rust" and (found := _LET_ELSE.match(code)):
        return within("unless", _piece(statement, 0, found.end(1)))
    is_an_arm = is_an_arm or (family == "rust" and " => " in code)
    if is_an_arm and (found := _ARM.match(code)) and found[1].count("(") == found[1].count(")"):
        return within("case", _piece(statement, 0, found.end(1)), _bare(_piece(statement, found.end())))
    if is_an_arm and re.search(r" [=-]> ", code):  # with a pattern that was not understood
        return within("block", statement)
    if is_markup(statement):
        return _Opened([replace(statement, end=_last_line(statement), inner=[])], None, [])
    if not statement.inner:
        return _Opened([statement], None, [])
    if _PLAIN_BLOCK.match(code):
        return _Opened([], None, statement.inner)
    if _GUARDED_BLOCK.match(code):
        return _Opened([_piece(statement, 0, len(code.rstrip(" :{")))], None, statement.inner)
    bracket = _open_bracket(code)
    if (declared := _DECLARED.search(code)) and (bracket < 0 or "useCallback(" in declared[0]):
        return within("inside", _piece(statement, *declared.span(declared.lastindex or 0)))
    if bracket > 0 and (called := _CALLED.search(code, max(0, bracket - 80), bracket)):
        _, context, inner = within("callback", _piece(statement, *called.span()))
        # The call that takes the callback is a step too, if it does more than to hand that over.
        does_more = ")" in code[:bracket] or "= " in code[:bracket] or code.startswith("return ")
        return _Opened([replace(statement, inner=[])] if does_more else [], context, inner)
    return within("block", statement)


def _open_bracket(code: str) -> int:
    """Where the innermost round bracket stands that is not closed; -1 if there is none."""
    opened: list[int] = []
    for found in re.finditer(r"[()]", code):
        opened = [*opened, found.start()] if found[0] == "(" else opened[:-1]
    return opened[-1] if opened else -1


def _subject_of(statement: Statement) -> str | None:
    """What a `switch` or `match` chooses by; None for another statement."""
    found = _CHOICE.match(statement.code)
    if not found or not (statement.inner or statement.code.endswith("{")):
        return None
    return _head_and_rest(statement, found.end())[0].text if statement.code[found.end() :] != "{" else ""


def _as_a_table(choice: Statement) -> Statement | None:
    """A `match` with a short value for each case is best quoted as one statement."""
    parts = [choice, *choice.inner]
    is_flat = all(not arm.inner and " => " in arm.code and arm.code.endswith(",") for arm in choice.inner)
    if not choice.inner or not is_flat or sum(len(part.text) + 1 for part in parts) > TABLE_WIDTH - 1:
        return None
    text, code = (" ".join(pieces)[:-1] + " }" for pieces in zip(*((p.text, p.code) for p in parts), strict=True))
    return Statement(choice.line, parts[-1].end, text, code)


def _is_a_step(statement: Statement, family: str, is_last: bool) -> bool:
    """Not a declaration, nor a piece of a pattern, a literal or a list of arguments that was cut at a brace."""
    code = statement.code
    if is_markup(statement):
        return True
    if code.endswith(",") or _PROPERTY.match(code) or _DECLARATION.match(code):
        return False
    if not code.endswith("{") and sum(map(code.count, "([{")) != sum(map(code.count, ")]}")):
        return False
    return family == "ruby" or (family == "rust" and is_last and not code.endswith(";")) or bool(_ACTS.search(code))


def comments_in(block: list[Statement]) -> Iterator[Step]:
    """All that can be told of a language whose statements are not known."""
    for statement in block:
        yield from _introduced([], statement, ())
        yield from comments_in(statement.inner)


def is_markup(statement: Statement) -> bool:
    return bool(_MARKUP.search(statement.code[:200]))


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
