"""From a source to its facts, in any language of the table."""

from outrider.index.facts import LONGEST_MODULE, Outline, Parsed
from outrider.index.languages.calls import read_calls
from outrider.index.languages.definitions import read_definitions
from outrider.index.languages.dialects import for_grammar
from outrider.index.languages.grammar import Matches, grammar_for, text_of
from outrider.index.languages.imports import read_imports
from outrider.index.languages.preambles import Preambles, Span


def parse(source: bytes, language: str) -> Parsed:
    """The facts in `source`, which is UTF-8. With syntax errors, it gives those of the parts that parse."""
    text, dialect = for_grammar(source, language)
    matches = grammar_for(dialect).match(text)
    preambles = Preambles(matches, source)
    definitions = read_definitions(matches, preambles, source)
    calls, log_strings = read_calls(matches, preambles.comment_starts, source)
    documentation = {*preambles.documentation, *(node.byte_range for node in matches.nodes("docstring"))}
    prose = _without_overlaps([*documentation, *preambles.comments, *log_strings])
    outline = Outline(
        definitions=definitions,
        imports=read_imports(matches, source),
        package=_first_text(matches, "package", source)[:LONGEST_MODULE],
        default_export=_first_text(matches, "default_export", source),
    )
    return Parsed(
        outline=outline,
        calls=calls,
        documentation=tuple(source[start:end] for start, end in prose if (start, end) in documentation),
        remarks=tuple(source[start:end] for start, end in prose if (start, end) not in documentation),
    )


def _first_text(matches: Matches, role: str, source: bytes) -> str:
    nodes = matches.nodes(role)
    return text_of(min(nodes, key=lambda node: node.start_byte), source).strip() if nodes else ""


def _without_overlaps(spans: list[Span]) -> list[Span]:
    kept = []
    reached = 0
    for start, end in sorted(spans):
        if reached <= start < end:
            kept.append((start, end))
            reached = end
    return kept
