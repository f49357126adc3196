"""Which files are written for people, as against text that a program reads."""

import re

from outrider.ecosystems.files import steers_set_up
from outrider.index.imports.paths import name_of
from outrider.index.roles import role
from outrider.workbench.objects import Objects

_MANUAL = re.compile(r"(?i)(^|/)(docs?|documentation|website|www|examples?|\.github|change(log|set)s?(\.d)?|news)/")
_WELL_KNOWN = re.compile(r"(?i)(readme|change(log|s)|history|news|licen[sc]e|copying|authors|notice|contribut\w+)\b")
_RECORD = re.compile(r"(?i)(^|/)\.?(change(log|set)?s?|history|news|release[-_]?notes|releases|whats[-_]?new)\b")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")


def is_document(objects: Objects, tree: str, path: str) -> bool:
    """Outside the manual, a page that source code names is a template or a prompt, and plain text is data."""
    is_picture = role(path) == "data" and path.lower().endswith(_PICTURES)
    if steers_set_up(path) or not (role(path) == "docs" or is_picture):
        return False
    if _MANUAL.search(path) or _WELL_KNOWN.match(name_of(path)):
        return True
    quoted = re.compile(rf"""{re.escape(name_of(path))}["']""")
    readers = (other for other in objects.files_with(tree, [name_of(path)]) if role(other) == "source")
    return not path.endswith(".txt") and not any(quoted.search(objects.read(tree, other)) for other in readers)


def is_changelog(path: str) -> bool:
    return role(path) in ("docs", "data") and bool(_RECORD.search(path))
