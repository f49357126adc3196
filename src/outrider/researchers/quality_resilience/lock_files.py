"""Lock files that two processes can both take, or that all users of a machine share."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.syntax import Tree, enclosing, field, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.file_access import FileUse
from outrider.researchers.rules import Rule

RACY = Rule(
    "lock-file-race", "stability", 0.8, "anyone who starts the program twice at once",
    "Two processes can both see that there is no lock before either makes it, and then both go ahead.",
    "Take lock files through one helper that creates them exclusively or uses `flock`.",
)  # fmt: skip
SHARED = Rule(
    "shared-lock-path", "operability", 0.6, "people who share a machine, or run two checkouts",
    "All users and checkouts on a machine contend for this one file, and one that another user left can't be removed.",
    "Keep lock files beside what they protect, or in a folder of the user's own.",
)  # fmt: skip

_HINT = re.compile(r"(?<![a-z])lock|LOCK|Lock")
_LOCK = re.compile(r"\block(file)?\b")
_PACKAGE_LOCK = re.compile(r"\b(package|yarn|pnpm|cargo|poetry|uv|bun|gemfile|pipfile|composer|flake) lock\b")
_ATOMIC = re.compile(r"flock|lockf|Flock|noclobber|set -C|FileLock")
_FIXED = re.compile(r"[\"'`]?(/(?:var/)?tmp/[\w./-]{0,80}[./_-]lock)[\"'`]?")
_IN_TEMP = re.compile(r"(?:gettempdir|tmpdir|TempDir|temp_dir)\(\)\)?(?:, | / |\.join\()[\"']([\w.-]{1,80}\.lock)[\"']")


def in_code(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    if nodes.has(tree, re.compile("(?i)te?mp_?(/|dir)")):
        yield from _fixed_paths(tree, tree.find(*nodes.STRINGS))
    if not nodes.has(tree, re.compile(r"exists|isfile|is_file|os\.Stat")):
        return
    use = FileUse(tree)
    accesses = list(use.accesses())
    checks = {(each.scope, each.path): each for each in reversed(accesses) if each.mode == "exists"}
    for access in (each for each in accesses if each.mode == "write"):
        check = checks.pop((access.scope, access.path), None)
        is_before = check and check.call.start_byte < access.call.start_byte
        if check and is_before and _is_lock(use.described(access)) and not _ATOMIC.search(text(access.scope)):
            yield _race(tree, nodes.label(tree, access.scope), check.call, access.call)


def in_script(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    yield from _fixed_paths(tree, tree.find("word", "string", "raw_string"))
    if nodes.has(tree, _ATOMIC):
        return
    made = {text(field(node, "destination")).strip('"'): node for node in tree.find("file_redirect")}
    made |= {
        text(field(node, "argument")).strip('"'): node for node in tree.find("command") if text(node)[:6] == "touch "
    }
    for test in tree.find("test_command"):
        found = re.search(r"-[ef] \"?([^\s\"]+)", text(test))
        creation = made.get(found[1]) if found and _is_lock(found[1]) else None
        if creation and creation.start_byte > test.start_byte:
            yield _race(tree, tree.path, test, creation)
            return


def _is_lock(description: str) -> bool:
    said = nodes.words(description)
    return bool(_LOCK.search(said)) and not _PACKAGE_LOCK.search(said)


def _race(tree: Tree, where: str, check: Node, creation: Node) -> Proposal:
    return RACY.finding(
        f"{where} checks for its lock file and then creates it",
        [nodes.head(tree, check, 1), nodes.head(tree, creation, 1)],
        f"{quoted(check)} and {quoted(creation)} are two steps, and the second succeeds if the file exists.",
        "Create the file exclusively in one step (`O_EXCL`, mode `x`, `mkdir`), or use `flock`.",
    )


def _fixed_paths(tree: Tree, strings: list[Node]) -> Iterator[Proposal]:
    seen = set()
    for node in (string for string in strings if "lock" in text(string)):
        holder = enclosing(node, *nodes.CALLS, "binary_operator")
        found = _FIXED.fullmatch(text(node)) or _IN_TEMP.search(text(holder))
        is_default = re.search("environ|[gG]etenv|env::var|add_argument|option", text(holder))
        is_part = node.parent and node.parent.type in ("concatenation", "binary_expression")
        if found and found[1] not in seen and not is_default and not is_part and not nodes.is_test_code(node):
            seen.add(found[1])
            yield SHARED.finding(
                f"{tree.path} uses the one lock file {found[1]} for all users",
                nodes.head(tree, node, 1),
                f"{found[1]} lies in the shared temporary folder, and its name depends on neither user nor project.",
                "Put the lock beside the data that it protects, or add the user and the project to its name.",
                GapCheck("present", text(node), tree.path),
            )
