"""Comments and lone strings that an interpreter, a compiler or a checker obeys. They are code."""

import re
from typing import NamedTuple

from tree_sitter import Node

from outrider.index.syntax import descendants, line, text
from outrider.proof.essence import is_prose, parsed

_DIRECTIVE = re.compile(
    r"""
    \A\#!.* | \A\#.*\bcoding[:=]\s*[\w.-]+
    | \A//(?:go:\w|export\ |line\ |\ ?\+build\ |\ ?\+\w+:|/\s*<(?:reference|amd)|[#@]\ source).*
    | (?:\#|//|/\*+|--|^\s*\*)\s*(?:
        (?:type|pyright|mypy|ruff|flake8|pylint|fmt|isort|yapf|cython|distutils|pragma|rubocop|typed|swiftlint
          |frozen_string_literal|shareable_constant_value|swift-tools-version|lint|ty):\s*\S
        | (?:noqa|nosec|nolint|NOLINT\w*|NOSONAR|shellcheck|clang-format|tslint|jshint|webpack[A-Z]\w+)\b
        | eslint(?:-\w+|\ \S+:) | (?:prettier|biome|deno-lint|oxlint)-(?:ignore|disable) | (?:istanbul|c8|v8)\ ignore
        | @(?:ts-|jsx|flow\b|vite-|(?:jest|vitest)-environment|phpstan-ignore|psalm-suppress) | [@\#]__[A-Z_]+__
    ).*
    """,
    re.VERBOSE | re.MULTILINE,
)


class Directive(NamedTuple):
    words: str
    beside: str  # the code before it on its line
    line: int


def directives(path: str, data: bytes) -> list[Directive]:
    if not (tree := parsed(path, data)):
        return []
    lines = text(tree.root).split("\n")
    found = []
    for node in filter(is_prose, descendants(tree.root)):
        if words := _obeyed(node, tree.family):
            row, column = node.start_point
            before = lines[row - tree.root.start_point[0]].encode()[:column].decode(errors="replace")
            found.append(Directive(" ".join(words.split()), "".join(before.split()), line(node)))
    return found


def has_same_directives(path: str, old: bytes, new: bytes) -> bool:
    before, after = ([(found.words, found.beside) for found in directives(path, data)] for data in (old, new))
    return before == after and _starts_with_a_shebang(old) == _starts_with_a_shebang(new)


def _obeyed(node: Node, family: str) -> str:
    if not node.type.endswith("comment"):  # such as "use strict", or an f-string, which runs what it holds
        is_docstring = family == "python" and all(inner.type != "interpolation" for inner in descendants(node))
        return "" if is_docstring else text(node)
    following = node.next_named_sibling
    while family == "go" and following and following.type == "comment":
        following = following.next_named_sibling
    if family == "go" and text(following) == 'import "C"':  # the comment is compiled as C
        return text(node)
    return " ".join(_DIRECTIVE.findall(text(node)))


def _starts_with_a_shebang(data: bytes) -> bool:
    return data.removeprefix(b"\xef\xbb\xbf").startswith(b"#!")
