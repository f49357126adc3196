"""Flags that the documents give to the repository's own programs, and that no source declares."""

import re
from collections.abc import Iterator
from functools import lru_cache

from outrider.index.locations import Location
from outrider.researchers.rules import Rule
from outrider.researchers.spec_vs_code.documents import any_word, is_current
from outrider.researchers.spec_vs_code.markup import Document, Piece
from outrider.researchers.spec_vs_code.misses import Miss
from outrider.researchers.spec_vs_code.programs import FLAG, Program, of_families
from outrider.researchers.spec_vs_code.project import Project, nearest
from outrider.researchers.spec_vs_code.shell import Invocation

UNKNOWN_FLAG = Rule(
    "doc-unknown-flag",
    "operability",
    0.6,
    "users who copy commands from the documentation",
    "The documented flag is refused or ignored.",
    "Generate the option reference from the parser, and parse the documented command lines in a test.",
)

EXTENSIONS = any_word(r"plug-?ins?|extensions?|third-party|integrations?|conftest")
_OTHER_PROGRAM = re.compile(r"pip|npm|npx|uvx?|git|docker|cargo|pytest|curl")
_HELP_LINE = re.compile(rf"\s*(?:-\w,? +)?({FLAG.pattern})(?:[ =]\S+)?(?:  +\w|$)")
_OPTIONS = any_word(r"options|flags|arguments|usage|cli|command[- ]line")


def check_given(document: Document, call: Invocation, program: Program, arguments: list[str]) -> Iterator[Miss]:
    subcommand = next((argument for argument in arguments[:1] if not argument.startswith("-")), "")
    for word in arguments[: arguments.index("--")] if "--" in arguments else arguments:
        if _OTHER_PROGRAM.fullmatch(word):  # what follows is for that program
            return
        flag = word.strip("[]").partition("=")[0]
        if not (FLAG.fullmatch(flag) or (program.takes_single_dashes and FLAG.fullmatch(f"-{flag}") and flag[3:])):
            continue
        if program.parses_arguments and not program.has_flag(flag) and not _is_made_up(document, flag):
            lines = call.piece.text.split("\n")[call.start - call.piece.line : call.end - call.piece.line + 1]
            line = call.start + next((at for at, text in enumerate(lines) if flag in text), 0)
            is_doubtful = program.passes_on(subcommand) or is_about_extensions(document, call.piece)
            yield _miss(program, flag, Location(document.path, line), is_doubtful)


def is_about_extensions(document: Document, piece: Piece) -> bool:
    return any(map(EXTENSIONS.search, (document.path, piece.context, *piece.headings)))


def _is_made_up(document: Document, flag: str) -> bool:
    """A placeholder, or a flag that the document's own example declares."""
    is_declared = re.search(rf"\(\s*[\"']{flag}[\"']", document.text)
    return bool(is_declared or re.fullmatch(r"--(flag|option|arg|foo|bar|baz|(my|your|some)-.*)s?\d?", flag))


def check_listed(project: Project, document: Document) -> Iterator[Miss]:
    """A list of options is the project's own if the code declares most of them."""
    if re.search(r"(^|/)skills/", document.path):  # these tell agents of other tools too
        return
    sections: dict[tuple[object, ...], dict[str, tuple[int, Piece]]] = {}
    for span in document.spans:
        if span.is_term and span.text.startswith("-") and (term := FLAG.search(span.text)):
            section = tuple(heading for heading in span.headings if term[0] not in heading)
            sections.setdefault((*section, span.lead), {}).setdefault(term[0], (span.line, span))
    for block in document.blocks:
        for number, line in enumerate(block.text.split("\n") if "\\\n" not in block.text else (), block.line):
            if listed := _HELP_LINE.match(line):
                sections.setdefault((block.line,), {}).setdefault(listed[1], (number, block))
    for flags in sections.values():
        program = _all_code(project)
        unknown = [flag for flag in flags if not program.has_flag(flag)] if program.parses_arguments else []
        for flag in unknown:
            number, piece = flags[flag]
            is_titled = bool(piece.headings and _OPTIONS.fullmatch(piece.headings[-1]))
            is_own = len(flags) >= (2 if is_titled else 3) * len(unknown)
            if is_own and is_current(piece) and not _is_made_up(document, flag) and not project.spells(flag):
                yield _miss(program, flag, Location(document.path, number), is_about_extensions(document, piece))


@lru_cache(1)
def _all_code(project: Project) -> Program:
    return of_families(project, "python", "javascript", "go", "rust")


def _miss(program: Program, flag: str, where: Location, needs_history: bool) -> Miss:
    title = f"documents the flag `{flag}`, which the code does not declare"
    detail = "No source spells it, or has a field or parameter that an argument parser would make it from."
    instead = nearest(flag, program.flags, 0.75)
    return Miss(UNKNOWN_FLAG, flag, where, title, detail, instead, word=flag, needs_history=needs_history)
