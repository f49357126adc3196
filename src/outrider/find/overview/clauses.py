"""What one statement does, in a few words."""

import re
from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.find.overview.names import quoted_code
from outrider.find.overview.statements import Statement, past_bracket
from outrider.find.overview.steps import TABLE_WIDTH, Step

EXIT = lazy(r"(return|raise|throw|yield|continue|next|break)\b(?! ?[=.]|(?<=next)[(\[:,]) ?(?:new )?")
LITERAL = lazy(r'"{3,}')  # a string or a pattern, in a statement's blanked code
LIMIT = lazy(r"(?<![\w.\[])(?:[2-9]|\d[\d_.]+)\b|\b[A-Z][A-Z\d]+_[A-Z\d_]+\b")
# Also locks and Go's clean-up, which are as much beside the point.
LOGGING = lazy(
    r"(?i)(?:[\w$]+(?:\.|->|::))*(?:_?[sgk]?log|_?logger|logging|console|tracing|out|err)(?:\(\))?(?:\.|->|::)\w+!?\("
    r"|(?:trace|debug|info|warn|error|e?println)!|(?:(?:fmt\.)?print(?:f|ln)?|debug|log|\w+\.Print(?:f|ln))\("
    r"|defer |[\w.]+\.R?(?:un)?lock\(\);?$"
)

_RECEIVER = r"(?:[\w$]+(?:\??\.|::|->))*"
_EXIT_VERBS = {"return": "returns", "raise": "raises", "throw": "throws", "yield": "yields"}
_ASSIGNMENT = lazy(
    r"(?:(?:export|const|let|var|val|final|mut|local) )*(?:[\w.]+(?:<[^=()]*>)?(?:\[\])* (?=[\w$]+ =))?"
    r"(?!(?:if|with|for) )([^=():{]+?|\([^=()]*\)|\{[^=()]*\})(?:, (?:\w*[eE]rr|_))?(?:: [^=]+)? :?= "
)
_GO_FAILURE = lazy(r"(?:[^(]*, )?(?=[\w.]*\b(?:Errorf|New\w*Error|errors\.(?:New|Wrapf?))\(|[\w.]*\bErr[A-Z]\w*$)")


class Callee(NamedTuple):
    """The repository's function that a statement calls."""

    name: str  # as in the code
    label: str  # as in the sentence
    doc: str  # if that is to be quoted


class Clause(NamedTuple):
    text: str  # such as "calls send()" or "returns `None`"
    result: str = ""  # the name that a call's result gets


def clause_for(step: Step, family: str, callee: Callee | None, with_arguments: bool = False) -> Clause:
    statement, name = step.statement, assigned(step.statement)
    code = statement.code.rstrip(";,")
    exits = EXIT.match(code)
    if code in ("continue", "break") or (code, family) == ("next", "ruby"):
        return Clause(_jump(step, code, family))
    if (exits and exits[1] not in _EXIT_VERBS) or re.match(r"yield(?: from|\*)", code):
        return Clause(f"runs {quoted_code(statement.text, 130)}")
    if re.match(r"(?:async )?with ", code):
        return Clause(f"enters {quoted_code(statement.text, 130)}")
    verb, start = _verb(step, code, family)
    code, text = code[start:], statement.text[start : len(code)]
    if callee and (arguments := _arguments(code, callee.name)):
        call = f"calls {callee.label}" + (f' ("{callee.doc}")' if callee.doc else "")
        has_detail = LITERAL.search(code[arguments]) or (not callee.doc and re.search(r"\w\(", code[arguments]))
        if text[arguments] and (with_arguments or has_detail or LIMIT.search(code[arguments])):
            call += f" with {quoted_code(text[arguments], 110)}"
        return Clause(f"{call} and {verb} the result") if verb else Clause(call, name)
    value = quoted_code(text, TABLE_WIDTH if code.startswith("match ") else 130)
    if callee and callee.doc:
        value += f' ({callee.label}: "{callee.doc}")'
    if verb:
        return Clause(f"{verb} {value}" if text else verb)
    if name:
        return Clause(f"sets {quoted_code(name, 60)} to {value}")
    is_a_call = re.match(rf"(?:await )?{_RECEIVER}[\w$]+\(", code) and code.endswith(")")
    return Clause(f"{'calls' if is_a_call else 'runs'} {value}")


def is_result_of(statement: Statement, name: str) -> bool:
    """Whether what it sets is just what the function of this name returns, and not that of a call around or after."""
    code = statement.code.rstrip(";,")
    return bool((found := _ASSIGNMENT.match(code)) and _arguments(code[found.end() :], name))


def _jump(step: Step, word: str, family: str) -> str:
    if word != "break":
        return "skips to the next round"
    left = [context.kind for context in step.contexts if context.kind in ("for", "while", "case", "default")]
    leaves_cases = left[-1:] in (["case"], ["default"]) and family not in ("python", "rust", "ruby")
    return "runs `break`" if leaves_cases else "leaves the loop"


def assigned(statement: Statement) -> str:
    """What it sets, unless that is only Go's error or nothing."""
    found = None if EXIT.match(statement.code) else _ASSIGNMENT.match(statement.code)
    return statement.text[slice(*found.span(1))] if found and not re.fullmatch(r"\w*Err|err|_", found[1]) else ""


def _verb(step: Step, code: str, family: str) -> tuple[str, int]:
    """The verb for a statement that hands a value on, and where its expression begins."""
    if exits := EXIT.match(code):
        failure = _GO_FAILURE.match(code, exits.end()) if family == "go" else None
        return ("fails with", failure.end()) if failure else (_EXIT_VERBS[exits[1]], exits.end())
    if assignment := _ASSIGNMENT.match(code):
        return "", assignment.end()
    if family not in ("rust", "ruby") or not step.is_last or step.statement.code.endswith(";"):
        return "", 0
    # A block's last expression is its value.
    if re.match(r"\w+!|[^(]* [-+*/|&]+= ", code):
        return "", 0
    if not step.contexts:
        return "returns", 0
    return "" if family == "ruby" or re.match(r".*\w\.\w+\(", code) else "gives", 0


def _arguments(code: str, name: str) -> slice | None:
    """Where they stand, if the expression is this call and no more."""
    found = re.match(rf"(?:await |try |new )*{_RECEIVER}{re.escape(name)}(?=\()", code)
    end = past_bracket(code, found.end()) if found else 0
    if not found or not end or code[end:].removeprefix(".await").strip("?"):
        return None
    return slice(found.end() + 1, end - 1)
