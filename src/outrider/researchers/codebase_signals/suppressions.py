"""Comments, attributes and settings by which a project has told its linters to leave something alone."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.syntax import Tree, ancestors, line, marks_before, text
from outrider.researchers.codebase_signals.sites import prefixes_above, source_if_any

_DIRECTIVE = re.compile(
    r"\b(?:(?:es|ox)lint-(?:dis|en)able(?:-next-line|-line)?|pylint: ?(?:disable-next|disable|enable|skip-file)"
    r"|nolint|lint:(?:file-)?ignore|biome-ignore(?:-all)?|ts-ignore|ts-expect-error|(?:ruff: ?|flake8: ?)?noqa)\b",
    re.IGNORECASE,
)
_ESLINT_CONFIGS = (
    *(f"eslint.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts", "mts")),
    *(f".eslintrc{suffix}" for suffix in ("", ".js", ".cjs", ".json", ".yml", ".yaml")),
    "package.json",
)
_RUST_GROUPS = frozenset({"all", "correctness", "warnings"})
_END = 1 << 30


class _Span(NamedTuple):
    start: int
    end: int
    names: frozenset[str]  # empty for every rule


class Suppressions:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._spans: Callable[[str], list[_Span]] = cache(lambda path: _spans(code.tree(path)))

    def hide(self, tree: Tree, node: Node, names: frozenset[str]) -> bool:
        """`names` are what the established linters call the fault, without a plugin's prefix."""
        if tree.family == "rust":
            allowed = (name for attribute in self._rust_attributes(tree, node) for name in _allowed(attribute))
            return not (names | _RUST_GROUPS).isdisjoint(allowed)
        if tree.family == "javascript" and self._eslint_turns_off(tree.path, names):
            return True
        here = (span for span in self._spans(tree.path) if span.start <= line(node) <= span.end)
        return any(not span.names or span.names & {*names, "all"} for span in here)

    def _eslint_turns_off(self, path: str, names: frozenset[str]) -> bool:
        off = re.compile(rf"(?<![\w/-])({'|'.join(names)})['\"]?: *\[? *['\"]?(off|0)\b")
        configs = [
            source_if_any(self._code, folder + name) for folder in prefixes_above(path) for name in _ESLINT_CONFIGS
        ]
        # A core rule is often off only because TypeScript's own takes its place.
        return any(f"/{found[1]}" not in config for config in configs for found in off.finditer(config))

    def _rust_attributes(self, tree: Tree, node: Node) -> Iterator[str]:
        for holder in (node, *ancestors(node)):
            yield from (text(mark) for mark in marks_before(holder) if mark.type == "attribute_item")
            yield from (text(child) for child in holder.children if child.type == "inner_attribute_item")
        modules = "|".join(map(re.escape, tree.path.removesuffix(".rs").split("/")))
        inherited = re.compile(rf"#!\[[^\]]{{0,500}}\]|#\[[^\]]{{0,500}}\]\s*(?:pub\S* )?mod (?:{modules});")
        for folder in prefixes_above(tree.path):
            for parent in (f"{folder}lib.rs", f"{folder}main.rs", f"{folder}mod.rs", f"{folder[:-1]}.rs"):
                yield from inherited.findall(source_if_any(self._code, parent))
            manifest = source_if_any(self._code, f"{folder}Cargo.toml")
            yield from (f"allow({name})" for name in re.findall(r'(?m)^(\w+) *=.*"allow"', manifest))


def _allowed(attribute: str) -> list[str]:
    return re.findall(r"\w+", attribute) if re.search(r"\b(allow|expect)\(", attribute) else []


def _spans(tree: Tree) -> list[_Span]:
    spans: list[_Span] = []
    for comment in tree.find("comment"):
        for found in _DIRECTIVE.finditer(said := text(comment)):
            directive = found[0].lower()
            listed = re.split(r"--|#|//|\*/", said[found.end() :], maxsplit=1)[0]
            needs_colon = directive.endswith(("noqa", "nolint"))
            takes_names = not directive.startswith(("ts-", "biome")) and (not needs_colon or listed.startswith(":"))
            names = frozenset(re.findall(r"[\w-]+", listed) if takes_names else ())
            if directive.endswith("enable"):
                spans = [
                    span._replace(end=min(span.end, line(comment))) if not names or names & span.names else span
                    for span in spans
                ]
            else:
                spans.append(_Span(*_reach(directive, comment), names))
    return spans


def _reach(directive: str, comment: Node) -> tuple[int, int]:
    here, before, after = line(comment), comment.prev_sibling, comment.next_named_sibling
    is_trailing = before is not None and before.end_point[0] + 1 == here and before.type != "\n"
    if directive.endswith(("skip-file", "file-ignore", "-all")) or directive.startswith(("ruff", "flake8")):
        return 1, _END
    if directive.endswith("lint-disable"):
        return here, _END
    if directive.startswith("pylint") and directive.endswith("disable"):
        opens_block = not is_trailing or (before is not None and before.type == ":")
        return here, comment.parent.end_point[0] + 1 if opens_block and comment.parent else here
    if directive in ("nolint", "lint:ignore") and not is_trailing:
        while after and after.type == "comment":
            after = after.next_named_sibling
        return here, _END if not after or after.type == "package_clause" else after.end_point[0] + 1
    is_for_next = "next" in directive or directive.startswith(("ts-", "biome"))
    return here, comment.end_point[0] + 2 if is_for_next else here
