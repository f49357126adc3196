"""The parts of a Gradle script that may decide how tests run. It is a program, so that is all but plain data."""

import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r'''(?s)(?P<comment>//[^\n]*|/\*.*?\*/)|""".*?"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|[^ \t\r]'''
)
# These are matched against a statement's tokens, joined by spaces. A string may name a variable, and runs no code.
_TEXT = r"""(?:'[^']*'|"(?:[^"$]|\$\w|\$\{[\w.]+\})*")"""
_VALUE = rf"(?:\w+ [:=] )?(?:{_TEXT}|(?:libs|projects)(?: \. \w+)+|\w+[vV]ersion)"
_MAKER = r"(?:platform|enforcedPlatform|project|kotlin|testFixtures)"
_VALUES = rf"(?:{_MAKER} \( )*{_VALUE}(?: , {_VALUE})*(?: \))*"
# Any other word may be a method of the project's, such as `apply`.
_CONFIGURATION = r"(?i:\w*(?:implementation|api|compile|runtime|only|annotationProcessor)|(?:kapt|ksp)\w*)"
_DEPENDENCY = re.compile(rf'"?{_CONFIGURATION}"? (?:\( )?{_VALUES}')
_VERSION = re.compile(rf"(?:def |val |ext \. )?\w*[vV]ersion (?:= )?{_TEXT}")


def guarded_parts(text: str) -> dict[str, Any]:
    """By the first word of each statement."""
    tokens = (found[0] for found in _TOKEN.finditer(text) if not found["comment"])
    parts: dict[str, list[str]] = {}
    for statement in _statements(tokens, are_dependencies=False):
        parts.setdefault(statement.partition(" ")[0], []).append(statement)
    return parts


def _statements(tokens: Iterator[str], are_dependencies: bool) -> Iterator[str]:
    """Up to the end of their block. Those that only name a dependency or a version are left out."""
    words: list[str] = []
    while True:
        token = next(tokens, None)
        if token == "{":
            holds_dependencies = words == ["dependencies"] or (are_dependencies and words == ["constraints"])
            inner = list(_statements(tokens, holds_dependencies))
            words = [*words, "{", " ; ".join(inner), "}"] if inner or not holds_dependencies else []
        elif token and token not in ("\n", ";", "}"):
            words.append(token)
        else:
            statement, words = " ".join(words), []
            is_data = _VERSION.fullmatch(statement) or (are_dependencies and _DEPENDENCY.fullmatch(statement))
            if statement and not is_data:
                yield statement
            if token in (None, "}"):
                return
