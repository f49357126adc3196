"""A shell or Python script as a flat list of what it does."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from tree_sitter import Node

from outrider.index.syntax import Tree, field, parts, text

_RUNS = re.compile(r"(subprocess\.)?(run|call|check_call|check_output)|os\.system")
_PURE = re.compile(
    r"(sys\.)?exit|SystemExit|len|str|int|sorted|list|dict|set|range|enumerate|open|(pathlib\.)?Path|os\.makedirs"
    r"|(json|re|os\.path|time|textwrap)\.\w+"
    r"|.*\.(lower|upper|strip|split|join|format|startswith|endswith|append|items|read|read_text|glob|rglob|resolve)",
    re.DOTALL,
)
_WRITES = re.compile(r"os\.makedirs|json\.dump|.*\.(mkdir|write_text|write|touch)", re.DOTALL)


class Action(NamedTuple):
    kind: Literal["ask", "say", "run", "call", "write", "unknown"]  # `call` is of one of the script's own functions
    text: str  # the question, the message, the command or the function's name
    node: Node


def actions(tree: Tree) -> list[Action]:
    own = {text(field(node, "name")) for node in tree.find("function_definition")}
    return list((_in_shell if tree.language == "bash" else _in_python)(tree, own))


def _in_shell(tree: Tree, own: set[str]) -> Iterator[Action]:
    for node in tree.find("command", "file_redirect"):
        if node.type == "file_redirect":
            target = text(field(node, "destination"))
            if ">" in text(node) and re.match(r"[\"']?(?!/dev/null)[/~$]", target):  # perhaps outside the checkout
                yield Action("unknown", target, node)
            continue
        name = text(field(node, "name"))
        arguments = [
            text(each)[1:-1] if each.type in ("string", "raw_string") else text(each)
            for each in node.children_by_field_name("argument")
        ]
        if name in own:
            yield Action("call", name, node)
        elif name in ("echo", "printf"):
            yield Action(
                "say", " ".join(argument for argument in arguments if not re.fullmatch(r"-\w+", argument)), node
            )
        elif name == "read" and not any(re.fullmatch(r"-\w*[tu]\w*", argument) for argument in arguments):
            prompts = (after for flag, after in pairwise(arguments) if re.fullmatch(r"-\w*p", flag))
            yield Action("ask", next(prompts, ""), node)
        else:
            yield Action("run", " ".join([name, *arguments]), node)


def _in_python(tree: Tree, own: set[str]) -> Iterator[Action]:
    for node in tree.find("call"):
        name = text(field(node, "function"))
        first = next(iter(parts(field(node, "arguments"))), None)
        pieces = tree.find("string_content", "interpolation", within=first) if first else []
        literal = " ".join("$_" if piece.type == "interpolation" else text(piece) for piece in pieces)
        if name in own:
            yield Action("call", name, node)
        elif name in ("input", "click.confirm", "typer.confirm", "click.pause"):
            yield Action("ask", literal + " [y/n]" * name.endswith("confirm"), node)
        elif name in ("print", "click.echo"):
            yield Action("say", literal, node)
        elif _RUNS.fullmatch(name) and first:
            is_literal = all(text(each) in ("sys", "executable") for each in tree.find("identifier", within=first))
            yield Action(
                "run" if is_literal else "unknown", "python " * ("sys.executable" in text(first)) + literal, node
            )
        elif _WRITES.fullmatch(name):
            yield Action("write", name, node)
        elif not _PURE.fullmatch(name):
            yield Action("unknown", name, node)
