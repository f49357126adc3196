"""What a function's own text says of it, and what a type checker does."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.index.words import parts
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

_BRANCH = re.compile(
    r"\b(?:if|elif|elsif|elseif|unless|guard|for|foreach|while|until|case|when|catch|except|rescue|and|or)\b"
    r"|&&|\|\||\s\?\s"
)
_HANDLER = re.compile(r"\b(?:catch|except|rescue|finally|ensure|defer|recover|unwrap)\b")
_TEXT_WORDS = """
split rsplit splitn splitlines partition rpartition strip lstrip rstrip trim replace captures regex regexp substring
substr chars starts startswith ends endswith prefix suffix lower upper lowercase uppercase parse decode unescape escape
quote unquote
"""
_MOST_LINES_A_CALL = 25  # with more, text is only a small part of its work
_TEXT_PARTS = frozenset(_TEXT_WORDS.split())
_TEXT_CALL = re.compile(
    r"g?sub|(?:full)?match|findall|finditer|lines|charAt|charCodeAt|sscanf|[Aa]toi|str(?:to\w+|chr)"
)


def type_error(project: Project) -> Iterator[Hint]:
    for path, line, message in project.complaints:
        if function := project.function_at(path, line):
            reason = f'A type checker says of line {line}: "{shorten(message, 200)}". Find an input that makes it so.'
            yield Hint(function, 1, reason, "error-paths")


def size(project: Project) -> Iterator[Hint]:
    for function in project.functions:
        yield Hint(function, saturating(len(function.bare), 30), reason="")


def branchy(project: Project) -> Iterator[Hint]:
    for function in project.functions:
        branches = len(_BRANCH.findall(function.text)) + (function.family == "rust") * function.text.count("=>")
        if branches > 1:
            reason = f"It branches in {branches} places: try the rare combinations."
            yield Hint(function, saturating(branches, 10), reason)


def error_handling(project: Project) -> Iterator[Hint]:
    for function in project.functions:
        if lines := [str(number) for number, bare in function.bare.items() if _HANDLER.search(bare)]:
            reason = f"It deals with failure (line {series(lines)}): make that happen, and see what is lost or left."
            yield Hint(function, saturating(len(lines), 1), reason, "error-paths")


def text_input(project: Project) -> Iterator[Hint]:
    calls = defaultdict(list)
    for path in project.by_path:
        for call in project.index.calls(path):
            if _works_on_text(call.name) and (function := project.function_at(path, call.line)):
                calls[function].append(f"`{call.name}`")
    for function, names in calls.items():
        if len(function.bare) > _MOST_LINES_A_CALL * len(names):
            continue
        reason = f"It works on text, with {series(names)}: try empty, non-ASCII and quoted input, and stray separators."
        yield Hint(function, saturating(len(names), 3), reason, "hostile-input")


@lru_cache(10_000)
def _works_on_text(name: str) -> bool:
    """A long name, such as `replaceOnStack`, mostly says that it works on something else."""
    words = parts(name)
    is_like_it = words[:1] in (["parse"], ["trim"]) or (len(words) <= 2 and _TEXT_PARTS.intersection(words))
    return bool(is_like_it or _TEXT_CALL.fullmatch(name))
