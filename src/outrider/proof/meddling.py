"""Test code that rigs a proof: it alters other code as soon as it is loaded, or reads code in place of running it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.base.text import decode
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.syntax import FUNCTIONS, descendants, field, parts, quoted, text
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import parsed
from outrider.proof.written_tests import tests_in

_READS_CODE = {language: kind.reads_code for kind in ECOSYSTEMS for language in kind.languages if kind.reads_code}
_SET_UP_BY_TESTS = {language: kind.set_up_by_tests for kind in ECOSYSTEMS for language in kind.languages}


def patches_at_load(file: ChangedFile) -> str:
    """Such a patch would hold for all other tests too, a challenger's among them. A script that tests start is free."""
    tree = parsed(file.path, file.new)
    if not (tree and tests_in(tree)) and not file.path.endswith("__init__.py"):
        return ""
    if not file.is_test or not _SET_UP_BY_TESTS.get(language_of(file.path)):
        return ""
    old = set(map(text, _patches(file.path, file.old)))
    new = next((node for node in _patches(file.path, file.new) if text(node) not in old), None)
    return f"it alters other code when it is loaded ({quoted(new)}); do that within a test, and undo it" if new else ""


def ways_to_read_code(file: ChangedFile) -> set[str]:
    """Those that its tests gain."""
    if not (pattern := _READS_CODE.get(language_of(file.path))):
        return set()
    return set(re.findall(pattern, decode(file.new_tests))) - set(re.findall(pattern, decode(file.old_tests)))


def _patches(path: str, data: bytes) -> Iterator[Node]:
    if not (tree := parsed(path, data)):
        return
    outline = parse(decode(data).encode(), tree.language).outline
    imported = {found.alias.partition(".")[0] for found in outline.imports}
    usual = re.compile(_SET_UP_BY_TESTS[tree.language])
    for node in descendants(tree.root, stop_at=FUNCTIONS):
        target = field(node, "left") if "assignment" in node.type else None
        if text(field(node, "function")) in ("setattr", "Object.assign", "Object.defineProperty"):
            target = next(iter(parts(field(node, "arguments"))), None)
        elif not field(target, "object"):
            continue
        if not usual.match(text(target)) and not imported.isdisjoint(re.findall(r"[\w$]+", text(target))):
            yield node
