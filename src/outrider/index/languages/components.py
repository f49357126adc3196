"""The code in a Vue, Svelte or Astro file: its scripts, and what its template evaluates. Each stays on its lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from outrider.base.patterns import lazy

_Piece = tuple[int, str]  # some code, and the offset in the file at which it starts

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^']*+'|[^<>"'])*+"""
_BLOCK = lazy(
    rf"<!--.*?(?:-->|\Z)|<(?P<tag>script|style)(?![\w-])(?P<attributes>{_ATTRIBUTES})(?<!/)>(?P<body>.*?)(?:</(?P=tag)\s*>|\Z)",
    re.DOTALL,
)
_FRONT_MATTER = lazy(r"\s*---[ \t\r]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_NOT_A_PROGRAM = lazy(r"""\btype=["']?[\w/+-]*(?:json|importmap|template|html)""")
_WITH_JSX = lazy(r"""\blang=["']?[jt]sx""")

_TAG = lazy(r"<([A-Z][\w.]*+)(?![-:])")
_VUE_TAG = lazy(r"<([A-Z][\w.]*+|[a-z]\w*+(?:-\w++)++)")
_VUE_CODE = lazy(
    r"""\{\{(?P<shown>(?:[^{}]|\{[^{}]*+\})*+)\}\}"""
    r"""|\s(?P<attribute>(?:[:@]|v-(?!slot))[\w.:\[\]-]++)\s*=\s*(?P<value>"[^"]*+"|'[^']*+')"""
)
_LOOP_VARIABLES = lazy(r".*?\s(?:in|of)\s", re.DOTALL)
_PATH = lazy(r"\s*[\w$.]+\s*")
_BRACE = lazy(r"[{}]")
_SVELTE_DIRECTIVE = lazy(r"\s(?:use|transition|in|out|animate):([\w$.]+)")
_SVELTE_KEYWORD = lazy(r"\s*(?:/\w+\s*$|(?:#snippet|:then|:catch)\b.*|:else(?:\s+if)?|[#@]\w+|\.\.\.)", re.DOTALL)
_SVELTE_BINDING = lazy(r"\s(?:as|then|catch)\s")


class Component(NamedTuple):
    script: str
    template: str  # as statements; a component's tag is a call of it
    language: str  # the one to parse the script as


def split_component(source: str, language: str) -> Component:
    scripts: list[_Piece] = []
    markup: list[_Piece] = []
    position, has_jsx = 0, False
    if language == "astro" and (front := _FRONT_MATTER.match(source)):
        scripts.append((front.start(1), front[1]))
        position = front.end()
    for block in _BLOCK.finditer(source, position):
        markup.append((position, source[position : block.start()]))
        position = block.end()
        if block["tag"] == "script" and not _NOT_A_PROGRAM.search(block["attributes"]):
            scripts.append((block.start("body"), block["body"]))
            has_jsx |= bool(_WITH_JSX.search(block["attributes"]))
    markup.append((position, source[position:]))
    template = _on_their_lines(source, markup, "")
    evaluated = sorted(_in_vue(template) if language == "vue" else _in_braces(template))
    return Component(
        _on_their_lines(source, scripts, ";"),
        _on_their_lines(template, evaluated, ";"),
        "tsx" if has_jsx else "typescript",
    )


def component_code(source: str, language: str) -> str:
    """The script and the template's statements together."""
    script, template, _ = split_component(source, language)
    return "\n".join(map("".join, zip(script.split("\n"), template.split("\n"), strict=True)))


def component_name(path: str) -> str:
    """What other files call it; "" for a page such as `+page.svelte` or `[id].vue`."""
    *folders, stem = path.rpartition(".")[0].split("/")
    name = _pascal_case(folders[-1] if folders and stem.lower() == "index" else stem.partition(".")[0])
    return name if name.isidentifier() else ""


def _pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("-"))


def _on_their_lines(text: str, pieces: Iterable[_Piece], ending: str) -> str:
    """As many lines as `text` has. A piece that starts on an earlier line than the one before it ends is dropped."""
    kept: list[str] = []
    position = line = reached = 0
    for start, piece in pieces:
        line += text.count("\n", position, start)
        position = start
        if line >= reached:
            kept += ["\n" * (line - reached), piece, ending]
            reached = line + piece.count("\n")
    return "".join(kept) + "\n" * (text.count("\n") - reached)


def _in_vue(template: str) -> Iterator[_Piece]:
    yield from ((tag.start(), f"{_pascal_case(tag[1])}()") for tag in _VUE_TAG.finditer(template))
    for found in _VUE_CODE.finditer(template):
        if not found["attribute"]:
            yield found.start(), f"({found['shown']})"
            continue
        start, value = found.start("value"), found["value"][1:-1]
        if found["attribute"].startswith(("@", "v-on:")):  # statements, or the name of a handler
            yield start, f"{value}()" if _PATH.fullmatch(value) else value
        elif found["attribute"] == "v-for" and (variables := _LOOP_VARIABLES.match(value)):
            yield start + variables.end(), f"({value[variables.end() :]})"
        else:
            yield start, f"({value})"


def _in_braces(template: str) -> Iterator[_Piece]:
    """Svelte's and Astro's. Tags between braces are JSX, and need no help."""
    depth = opened = closed = 0
    for brace in _BRACE.finditer(template + "{"):
        if brace[0] == "{":
            if not depth:
                for named in (_TAG, _SVELTE_DIRECTIVE):
                    yield from (
                        (use.start(1), f"{use[1]}()") for use in named.finditer(template, closed, brace.start())
                    )
                opened = brace.end()
            depth += 1
        elif depth and not (depth := depth - 1):
            closed, code = brace.end(), template[opened : brace.start()]
            if keyword := _SVELTE_KEYWORD.match(code):
                opened, code = opened + keyword.end(), _SVELTE_BINDING.split(code[keyword.end() :])[0]
            if code.strip():
                yield opened, f"({code})"
