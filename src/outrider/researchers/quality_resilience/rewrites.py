"""State that the program reads back, and overwrites in place."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.base.text import shorten
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.syntax import Tree, ancestors, enclosing, field, parts, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.file_access import Access, FileUse
from outrider.researchers.rules import Rule

REWRITTEN = Rule(
    "state-rewritten-in-place", "stability", 0.8, "users whose saved state must survive a crash",
    "The file is emptied before the new content is written, so a kill or a full disk in between loses the old state "
    "and leaves a file that the next start can't read.",
    "Save state through one helper that writes a temporary file and renames it into place.",
)  # fmt: skip

_HINT = re.compile(r"open\(|read_|write_|[rR]eadFile|[wW]riteFile|Json|os\.(Create|Open)|fs::|File::")
_FORMATS = re.compile(r"json|ya?ml|toml|pickle|marshal|serde|gob\.", re.IGNORECASE)
_STATE = re.compile(
    r"\b(state|ledger|db|database|store|checkpoints?|progress|history|registry|sessions?|queue|counter|balances?|"
    r"accounts?|credentials?|keys|tokens?|tasks|todos|jobs|users|orders|inventory|settings|config|prefs|preferences|"
    r"save|persist|flush)\b"
)
_DISPOSABLE = re.compile(
    r"\b(te?mp\w*|cache[ds]?|reports?|exports?|out|output|logs?|backup|bak|lock|pid|dest|dst|generated?|assets?|dist|build)\b"
)
# These are kept in version control, which can bring them back.
_MANIFEST = re.compile(r"(?i)package\W?json|pkg|manifest|tsconfig|version|notebook|ipynb")
_SAFE = re.compile(r"\b(rename|os replace|move|atomic\w*|backup|bak|tempfile|named temp file)\b")
_TOOLING = re.compile(r"(^|/)(scripts?|tools?|docs?|\.\w+|xtask|hack|evals?)/|(^|/)build\.rs$")


class Rewrites:
    """Gathers accesses from all files, since a constant may be read in one and written in another."""

    def __init__(self) -> None:
        self._reads: dict[tuple[str, str], Location] = {}
        self._writes: dict[tuple[str, str], tuple[str, str, Location]] = {}

    def add(self, tree: Tree) -> None:
        if _TOOLING.search(tree.path) or not nodes.has(tree, _HINT):
            return
        use = FileUse(tree)
        accesses = list(use.accesses())
        for access in accesses:
            if access.mode == "read" and not _is_tolerant(tree, access):
                self._reads.setdefault(_identity(use, access), nodes.head(tree, access.call, 1))
            elif access.mode == "write":
                read = _read_before(tree, access, accesses)
                if not _overwrites_state(use, access, read):
                    continue
                if read:
                    self._reads.setdefault(_identity(use, access), nodes.head(tree, read, 1))
                entry = nodes.label(tree, access.scope), access.path, nodes.head(tree, _statement(access.call), 4)
                self._writes.setdefault(_identity(use, access), entry)

    def findings(self) -> Iterator[Proposal]:
        for identity, (writer, path, where) in self._writes.items():
            if read := self._reads.get(identity):
                yield REWRITTEN.finding(
                    f"{writer} overwrites {shorten(path, 50)} in place",
                    [where, read],
                    f"It truncates and rewrites `{path}`, with no temporary file and rename; "
                    f"{read.path}:{read.start} reads that file back and does not allow for damage.",
                    "Write to a temporary file in the same folder, then rename it over the old one.",
                )


def _identity(use: FileUse, access: Access) -> tuple[str, str]:
    """Where the path's spelling means one file, and that spelling."""
    tree, origin = use.tree, use.origin(access)
    if re.fullmatch(r"(\w+\.)?[A-Z][A-Z_]+|[\"'][^{}]+[\"']", origin):
        is_local = origin.isidentifier() and origin in nodes.constants(tree)
        return "", origin.rpartition(".")[2] if origin[-1].isupper() and not is_local else origin
    if origin in nodes.parameters(access.scope):
        # `load_state(path)` and `save_state(path)` speak of one file; so do a read and a write in one function.
        noun = re.sub(r"\b(load|save|read|write|store|persist|dump|get|set|restore|to|from)\b", "",
                      nodes.words(nodes.name_of(access.scope)))  # fmt: skip
        return tree.path, f"{origin} of {noun.strip()}"
    owner = enclosing(access.call, *nodes.CLASSES) if origin.startswith(("self.", "this.")) else None
    return tree.path, f"{origin} of {nodes.name_of(owner)}" if owner else origin


def _read_before(tree: Tree, write: Access, accesses: list[Access]) -> Node | None:
    """The call by which the same function loads what it is about to change and write back."""
    reads = [access for access in accesses if access.mode == "read" and not _is_tolerant(tree, access)]
    loaders = {nodes.name_of(access.scope) for access in reads if access.path in nodes.parameters(access.scope)} - {""}
    found = [access.call for access in reads if (access.scope, access.path) == (write.scope, write.path)]
    given = (call for call in nodes.calls(tree, write.scope) if write.path in map(text, call.arguments))
    found += [call.node for call in given if call.name in loaders]
    return next((node for node in found if node.start_byte < write.call.start_byte), None)


def _overwrites_state(use: FileUse, access: Access, read_before: Node | None) -> bool:
    tree, scope = use.tree, access.scope
    owner = enclosing(access.call, *nodes.CLASSES)
    naming = nodes.words(f"{use.described(access)} {nodes.name_of(scope)} {nodes.name_of(owner) if owner else ''}")
    source = text(scope)
    is_export = owner and access.path in nodes.parameters(scope) and not read_before  # to wherever its caller says
    if is_export or _DISPOSABLE.search(f"{naming} {nodes.words(tree.path.rpartition('/')[2])}"):
        return False
    if _SAFE.search(nodes.words(source)):
        return False
    if re.search(r"\b(init\w*|setup|create|ensure|migrate\w*|scaffold)\b", nodes.words(nodes.name_of(scope))):
        return False
    is_structured = _FORMATS.search(source) or re.search(r"\b(state|counter|checkpoint|ledger|balance)\b", naming)
    is_updated = read_before and re.search(r"json\.dump|JSON\.stringify|json\.Marshal|serde_json::to_", source)
    is_state = _STATE.search(naming) or (is_updated and not _MANIFEST.search(f"{naming} {source}"))
    return bool(is_structured and is_state) and not _only_creates(tree, access)


def _only_creates(tree: Tree, access: Access) -> bool:
    """There is nothing to lose if the file is written only when it is missing."""
    if text(access.call).startswith("os.Create(") and "NotExist" in text(access.scope).partition(text(access.call))[0]:
        return True
    around = list(nodes.between(access.call, access.scope))
    if any(node.type in nodes.HANDLERS and re.search("FileNotFound|ENOENT", text(node)) for node in around):
        return True
    branches = (node for node in around if node.type in nodes.BRANCHES)
    return any(re.search(r"(not |!).{0,60}exists|NotExist", text(field(branch, "condition"))) for branch in branches)


def _is_tolerant(tree: Tree, access: Access) -> bool:
    """Whether the reader carries on when the content is damaged."""
    if tree.family in ("go", "rust"):
        return bool(re.search(r"_ = \w+\.Unmarshal|from_(str|slice)\(.{0,60}\)\s*\.(ok|unwrap_or)", text(access.scope)))
    attempts = tree.find("try_statement", within=access.scope)
    handlers = (node for attempt in attempts for node in parts(attempt) if node.type in nodes.HANDLERS)
    return any(
        not re.match(r"except \(?(FileNotFound|OS|IO)Error\b(?!, (json|Val))", text(handler))
        and not tree.find(*nodes.RAISES, within=handler)
        for handler in handlers
    )


def _statement(call: Node) -> Node:
    return next(
        (ancestor for ancestor in ancestors(call) if ancestor.type.endswith(("statement", "declaration"))), call
    )
