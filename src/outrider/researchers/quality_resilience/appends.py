"""Set-up code that adds the same line to a configuration file each time it runs."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import Tree, enclosing, field, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.file_access import FileUse
from outrider.researchers.rules import Rule

APPENDED = Rule(
    "unguarded-append", "operability", 0.75, "users who run the set-up a second time",
    "Each run adds the line again, so the user's file fills with copies.",
    "Add lines through one helper that first looks for them, and run the set-up twice in a test.",
)  # fmt: skip

_CONFIGURATION = re.compile(
    r"\.(bashrc|zshrc|bash_profile|zprofile|zshenv|gitignore|npmrc|gitconfig|vimrc)\b|[/\"']\.profile\b|config\.fish"
    r"|authorized_keys|\.ssh/config|/etc/[\w./-]+|\b\w{1,40}\.conf\b"
)
_THROWAWAY = re.compile(r"docker|container|(^|/)\.?(github|ci|circleci)/|vagrant", re.IGNORECASE)


def in_code(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _CONFIGURATION):
        return
    use = FileUse(tree)
    accesses = list(use.accesses())
    for access in (each for each in accesses if each.mode == "append"):
        name = _CONFIGURATION.search(use.described(access))
        reads = (each for each in accesses if each.mode == "read")
        is_read = any(read.scope == access.scope or read.path == access.path for read in reads)
        looks = re.search(r"\.read|\bnot in\b|includes\(|[cC]ontains|already", text(access.scope))
        if name and not is_read and not looks and not _is_conditional(tree, access.call, access.scope):
            yield _finding(tree, access.call, nodes.label(tree, access.scope), name[0])


def in_script(tree: Tree) -> Iterator[Proposal]:
    if _THROWAWAY.search(tree.path) or not nodes.has(tree, _CONFIGURATION):
        return
    values = {text(field(node, "name")): text(field(node, "value")) for node in tree.find("variable_assignment")}
    commands = [text(node) for node in tree.find("command") if re.match(r"(sudo )?(e?grep|rg|sed|rm|cp)\b", text(node))]
    redirects = tree.find("file_redirect")
    replaced = {text(field(node, "destination")) for node in redirects if not text(node).startswith(">>")}
    reported = set()
    for redirect in (node for node in redirects if text(node).startswith(">>")):
        target = text(field(redirect, "destination"))
        name = _CONFIGURATION.search(target + values.get(target.strip('"${}'), ""))
        if not name or name[0] in reported or target in replaced:
            continue
        is_searched = any(name[0] in command or target.strip('"') in command for command in commands)
        statement = enclosing(redirect, "redirected_statement") or redirect
        is_guarded = "||" in text(statement) or enclosing(statement, "if_statement", "list")
        if not is_searched and not is_guarded:
            reported.add(name[0])
            yield _finding(tree, statement, tree.path, name[0])


def _is_conditional(tree: Tree, call: Node, scope: Node) -> bool:
    """Whether a question to some other function decides on it."""
    earlier = (node for node in tree.find(*nodes.BRANCHES, within=scope) if node.start_byte < call.start_byte)
    conditions = (field(node, "condition") for node in earlier)
    asked = (each for condition in conditions if condition for each in nodes.calls(tree, condition))
    return any(not re.match("exists|is_?file", each.name) for each in asked)


def _finding(tree: Tree, node: Node, where: str, name: str) -> Proposal:
    name = name.lstrip("\"'")
    return APPENDED.finding(
        f"{where} appends to {name} on every run",
        nodes.head(tree, node, 4),
        f"{quoted(node)} adds to {name}, and nothing first looks whether the text is there.",
        "Search the file for the line, and append only if it is missing.",
    )
