import pytest
from hypothesis import given
from hypothesis import strategies as st

from language_samples import SAMPLES
from outrider.index.content import analyse
from outrider.index.languages import LANGUAGES, language_of
from outrider.index.languages.parse import parse

every_language = pytest.mark.parametrize("language", LANGUAGES)


def definitions(source, language):
    found = parse(source, language).outline.definitions
    return ", ".join(f"{each.kind} {each.qualified_name} {each.start}-{each.end}" for each in found)


@every_language
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_definitions_with_their_ranges(language, ending):
    assert definitions(SAMPLES[language].source.replace(b"\n", ending), language) == SAMPLES[language].definitions


@every_language
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_documentation_and_values(language, ending):
    found = parse(SAMPLES[language].source.replace(b"\n", ending), language).outline.definitions
    assert {each.name: each.doc for each in found if each.doc} == {"charge": "Takes the money."}
    assert [each.value for each in found if each.name.lower() == "limit"] == ["30"]


@pytest.mark.parametrize("language", [name for name, sample in SAMPLES.items() if sample.imports])
def test_imports_and_calls(language):
    parsed = parse(SAMPLES[language].source, language)
    assert ", ".join(f"{each.module}:{each.name}" for each in parsed.outline.imports) == SAMPLES[language].imports
    calls = (f"{each.receiver}.{each.name}/{each.arguments}".lstrip(".") for each in parsed.calls)
    assert ", ".join(calls) == SAMPLES[language].calls


@every_language
def test_a_syntax_error_keeps_what_parses(language):
    found = parse(SAMPLES[language].source + b"\n) ] = = ( {\n", language).outline.definitions
    assert "charge" in [each.name for each in found]


@every_language
@given(data=st.data())
def test_any_damage_gives_ranges_within_the_file(language, data):
    source = SAMPLES[language].source
    start = data.draw(st.integers(0, len(source)))
    end = data.draw(st.integers(start, min(start + 40, len(source))))
    inserted = data.draw(st.text("(){}[]<>\"'`/*#@\\\n\r\f é計a1;:.", max_size=8))
    source = source[:start] + inserted.encode() + source[end:]
    lines = source.split(b"\n")
    parsed = parse(source, language)
    for each in parsed.outline.definitions:
        assert 1 <= each.start <= each.line <= each.end <= len(lines)
    for each in parsed.calls:
        assert each.name.encode() in lines[each.line - 1] or "\n" in each.name or each.receiver
    assert analyse("", source, language).key


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", b"def first(): pass\nx = " + b"f(" * 3000 + b")" * 3000),
        ("javascript", b"function first() {}\na" + b"\n.b()" * 5000),
        ("rust", b"fn first() {}\n" + b"m!{" * 500 + b"}" * 500),
        ("c", b"int first() {}\n" + b"#if A\n" * 5000),
    ],
    ids=["nested calls", "chained calls", "nested macros", "open conditionals"],
)
def test_deep_nesting_is_survived(language, source):
    assert parse(source, language).outline.definitions[0].name == "first"


def test_comments_and_log_strings_are_told_from_documentation():
    parsed = parse(b'def f():\n    """Doc."""\n    # aside\n    log.info("sent")\n    raise Error("kept")\n', "python")
    assert (parsed.documentation, parsed.remarks) == ((b'"""Doc."""',), (b"# aside", b'"sent"'))


def test_a_header_may_be_cpp():
    assert definitions(b"namespace a {\nclass B {\n};\n}\n", "c") == "class B 2-3"


@pytest.mark.parametrize(
    ("path", "first_line", "language"),
    [
        ("a/B.PY", b"", "python"),
        ("Rakefile", b"", "ruby"),
        ("bin/tool", b"#!/usr/bin/env -S python3.12 -u\r", "python"),
        ("bin/tool", b"#! /bin/sh", "bash"),
        ("notes.txt", b"#!/bin/sh", ""),
        (".gitignore", b"", ""),
    ],
)
def test_a_language_is_told_by_name_or_shebang(path, first_line, language):
    assert language_of(path, first_line) == language
