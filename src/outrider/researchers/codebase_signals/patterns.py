"""Bugs that the syntax tree alone shows, for the languages whose linters would run the repository's code."""

from collections.abc import Iterator

from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.syntax import Tree, line
from outrider.researchers.codebase_signals import conditions, duplicates, statements
from outrider.researchers.codebase_signals.sites import site, still_there
from outrider.researchers.codebase_signals.suppressions import Suppressions

_PATTERNS = (*conditions.PATTERNS, *duplicates.PATTERNS, *statements.PATTERNS)
_BY_FAMILY = {
    family: {
        kind: [
            pattern
            for pattern in _PATTERNS
            if family in pattern.families.split() and kind in pattern.node_types.split()
        ]
        for pattern in _PATTERNS
        if family in pattern.families.split()
        for kind in pattern.node_types.split()
    }
    for family in ("python", "javascript", "go", "rust")
}


def findings(code: Code, tree: Tree, suppressions: Suppressions) -> Iterator[Proposal]:
    by_type = _BY_FAMILY[tree.family]
    for node in tree.find(*by_type):
        for pattern in by_type[node.type]:
            for fault in pattern.faults(code, tree, node):
                is_guess = (node.parent or node).has_error  # as the tree is, near a syntax error
                if is_guess or suppressions.hide(tree, fault.node, frozenset(pattern.linters.split())):
                    continue
                places = [tree.place(each) for each in (fault.node, fault.other) if each]
                yield pattern.rule.finding(
                    f"{fault.title} in {site(code, tree.path, line(fault.node))}",
                    [
                        Location(location.path, location.start, min(location.end, location.start + 5))
                        for location in places
                    ],
                    f"{fault.title}{f'; see also line {line(fault.other)}' if fault.other else ''}.",
                    pattern.next_step,
                    None if fault.other else still_there(code, tree.path, line(fault.node)),
                )
