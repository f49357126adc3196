"""From a source to its facts, in any language of the table."""

from msgspec.structs import replace

from outrider.index.facts import LONGEST_MODULE, Definition, Outline, Parsed
from outrider.index.languages import COMPONENTS, is_notebook
from outrider.index.languages.calls import read_calls
from outrider.index.languages.components import component_name, split_component
from outrider.index.languages.definitions import read_definitions
from outrider.index.languages.dialects import for_grammar
from outrider.index.languages.grammar import Matches, grammar_for, text_of
from outrider.index.languages.imports import read_imports
from outrider.index.languages.preambles import Preambles, Span
from outrider.index.notebooks import LINE_BREAK


def parse_file(path: str, source: bytes, language: str) -> Parsed:
    """The facts in a file's text as `read_source` gives it."""
    if language in COMPONENTS:
        return _parse_component(path, source.decode(), language)
    return _parse_notebook(source) if is_notebook(path) else parse(source, language)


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


def _parse_component(path: str, source: str, language: str) -> Parsed:
    """The whole file defines the component. Its template is parsed apart, so no error there costs a definition."""
    component = split_component(source, language)
    script = parse(component.script.encode(), component.language)
    template = parse(component.template.encode(), "tsx" if language == "astro" else "typescript")
    outline, name = script.outline, component_name(path)
    is_defined = any(definition.name in (name, outline.default_export) for definition in outline.definitions)
    if name and not is_defined:
        whole = Definition(name, "function", 1, source.count("\n", 0, -1) + 1, 1)
        outline = replace(outline, definitions=(whole, *outline.definitions), default_export=name)
    calls = sorted((*script.calls, *template.calls), key=lambda call: call.line)
    return replace(script, outline=outline, calls=tuple(calls))


def _parse_notebook(source: bytes) -> Parsed:
    """Lines of code that share a line of the file are parsed apart, and then get that line's number."""
    line_break = LINE_BREAK.encode()
    parsed = parse(source.replace(line_break, b"\n"), "python")
    in_file = [0]
    for number, line in enumerate(source.split(b"\n"), 1):
        in_file += [number] * (line.count(line_break) + 1)
    definitions = tuple(
        replace(known, start=in_file[known.start], end=in_file[known.end], line=in_file[known.line])
        for known in parsed.outline.definitions
    )
    imports = tuple(replace(statement, line=in_file[statement.line]) for statement in parsed.outline.imports)
    calls = tuple(replace(call, line=in_file[call.line]) for call in parsed.calls)
    return replace(parsed, outline=replace(parsed.outline, definitions=definitions, imports=imports), calls=calls)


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
