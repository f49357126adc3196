"""Telling a function from a declaration or a stub."""

import re

from outrider.index.facts import VALUE_KINDS, Definition
from outrider.index.graph.scope import Scope

_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_PYTHON_STUB = re.compile(r'[^:]*:(?:\s|[rub]?""|pass\b|\.\.\.|raise NotImplementedError)*')
_EMPTY_BLOCK = re.compile(r"[^{]*\{\s*\}[\s,;]*")
_WITHOUT_BRACES = ("ruby", "elixir", "lua", "haskell", "bash")
_WITH_EXPRESSION_BODIES = ("javascript", "jvm", "csharp")


def has_body(scope: Scope, definition: Definition) -> bool:
    if definition.kind in (*VALUE_KINDS, "macro") or scope.family in _WITHOUT_BRACES:
        return True
    source = scope.code.text[scope.code.offset(definition.line) : scope.code.offset(definition.end + 1)]
    if scope.family == "python":
        return not _PYTHON_STUB.fullmatch(without_brackets(source))
    if scope.family == "javascript" and _is_in_a_type(scope, definition):
        return False
    if "{" in source:
        return not _EMPTY_BLOCK.fullmatch(source)
    return scope.family in _WITH_EXPRESSION_BODIES and ("=>" in source or "=" in without_brackets(source))


def _is_in_a_type(scope: Scope, definition: Definition) -> bool:
    owners = scope.named.get(definition.owner, ())
    return any(owner.kind in ("interface", "type") and owner.start <= definition.line <= owner.end for owner in owners)


def without_brackets(source: str) -> str:
    removed = 1
    while removed:
        source, removed = _INNERMOST_BRACKETS.subn("", source)
    return source
