"""What lies around a line of code, and how a finding names its place."""

import re
from pathlib import PurePosixPath

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.find.wording import label
from outrider.index.facts import VALUE_KINDS
from outrider.index.gaps import GapCheck
from outrider.index.syntax import FUNCTIONS, enclosing


def prefixes_above(path: str) -> list[str]:
    """Its folders, innermost first, each ready to take a file name: `a/b/`, `a/`, and `` for the root."""
    return [f"{folder}/" if folder.name else "" for folder in PurePosixPath(path).parents]


def source_if_any(code: Code, path: str) -> str:
    return code.index.source(path) if path in code.index.files else ""


def site(code: Code, path: str, line: int) -> str:
    """`Cart.total() of shop/cart.py`, or the path alone at the top of a file."""
    around = [
        definition for definition in code.index.outline(path).definitions if definition.start <= line <= definition.end
    ]
    best = [definition for definition in around if definition.kind not in VALUE_KINDS] or around
    return f"{label(best[-1])} of {path}" if best and best[-1].name != "__all__" else path


def still_there(code: Code, path: str, line: int) -> GapCheck | None:
    """A check for a fault whose fix changes this line. There is none if the file has the same text twice."""
    needle = "".join(code.index.lines(path)[line - 1 : line]).strip()
    return GapCheck("present", needle, path) if needle and code.index.source(path).count(needle) == 1 else None


def tests_for_nan(code: Code, path: str, node: Node) -> bool:
    """Whether comparing a value with itself here may be the idiom that finds NaN."""
    around = enclosing(node, *FUNCTIONS) or node
    lines = code.index.lines(path)[max(0, around.start_point[0] - 3) : around.end_point[0] + 1]
    return bool(re.search(r"(?<![a-z])(nan|float\d*|f32|f64)(?![a-z])|NaN|Nan|isnan|[fF]inite", "\n".join(lines)))
