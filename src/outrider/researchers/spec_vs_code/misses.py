"""The proposals made from claims that the code does not bear out."""

from collections import Counter
from collections.abc import Iterable, Iterator

from outrider.discover.records import Proposal
from outrider.index.claims.misses import (
    BROKEN_EXAMPLE,
    BROKEN_LINK,
    MISSING_COMMAND,
    MISSING_NAME,
    MISSING_PATH,
    UNMET_CRITERION,
    Miss,
)
from outrider.researchers.rules import Rule

_MOST_LOCATIONS = 20
_CROWD = 8
_ALL_RULES = (
    Rule(
        BROKEN_LINK,
        "nicety",
        0.85,
        "readers of the documentation",
        "A reader who follows the link gets an error page.",
        "Run a link checker over the documentation in CI.",
    ),
    Rule(
        MISSING_PATH,
        "nicety",
        0.7,
        "contributors, and coding agents that read the documentation",
        "A reader is sent to a file that is not there.",
        "Check in CI that the repository paths in the documentation exist.",
    ),
    Rule(
        MISSING_COMMAND,
        "operability",
        0.7,
        "users and contributors who copy commands from the documentation",
        "The documented command fails for whoever tries it.",
        "Run the documented commands in CI, or check that each names a task, script or subcommand that exists.",
    ),
    Rule(
        BROKEN_EXAMPLE,
        "operability",
        0.9,
        "users who copy examples from the documentation",
        "The example fails to import, compile or run.",
        "Compile or run the documentation's examples in CI.",
    ),
    Rule(
        MISSING_NAME,
        "operability",
        0.5,
        "readers of the documentation",
        "A reader looks for, or calls, something that is not there.",
        "Write names as cross-references that the documentation build resolves.",
    ),
    Rule(
        UNMET_CRITERION,
        "feature",
        0.6,
        "users who were promised the feature",
        "The spec requires something that was never built.",
        "Tie each criterion to a test, and tick it when the test passes.",
        "medium",
    ),
)
_RULES = {rule.name: rule for rule in _ALL_RULES}


def with_doubt_of_crowds(misses: list[Miss]) -> list[Miss]:
    """When much that one program is given seems unknown, it is likelier that the program was misread."""
    unknown = Counter(program for program, _ in {(miss.program, miss.word) for miss in misses})
    return [
        miss._replace(needs_history=True) if miss.program and unknown[miss.program] >= _CROWD else miss
        for miss in misses
    ]


def _precedence(miss: Miss) -> tuple[bool, int, str]:
    """An original comes before its translations."""
    return "/en/" not in miss.where.path, len(miss.where.path), miss.where.path


def proposals(misses: Iterable[Miss]) -> Iterator[Proposal]:
    folded: dict[str, dict[str, Miss]] = {}
    for miss in misses:
        folded.setdefault(miss.paths[0] if miss.paths else miss.name, {}).setdefault(miss.where.path, miss)
    for by_document in folded.values():
        first, *others = sorted(by_document.values(), key=_precedence)
        step = f"If `{first.instead}` is meant, write that; otherwise" if first.instead else "Name what replaced it, or"
        rule = _RULES[first.rule]
        yield rule._replace(confidence=first.confidence or rule.confidence).finding(
            f"{first.where.path} {first.title}",
            [miss.where for miss in (first, *others)][:_MOST_LOCATIONS],
            f"It {first.title}. {first.detail}" + (f" {len(by_document)} documents say the same." if others else ""),
            first.next_step or f"{step} remove the mention.",
            first.gap_check,
            filter(None, (first.word, *first.paths)),
        )
