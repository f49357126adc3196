import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.index.content import _partition
from outrider.index.facts import Definition
from outrider.index.roles import role_of
from outrider.index.words import name_terms, part_terms, parts, terms, whole_term


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [
        ("parseHTTPHeader_v2", "parse http header v 2"),
        ("MAX_RETRIES", "max retries"),
        ("getURLs", "get urls"),
        ("__init__", "init"),
        ("donnéesClient", "données client"),
    ],
)
def test_identifiers_are_split(identifier, expected):
    assert parts(identifier) == expected.split()


def test_spellings_of_a_name_share_a_term():
    assert {whole_term(name) for name in ("QuerySet", "query_set", "querysets")} == {"queryset"}
    assert terms("retries, QuerySet 404 7") == ["retri", "queri", "set", "queryset", "404"]


def test_text_without_spaces_is_searchable():
    assert set(terms("計算")) < set(terms("合計を計算する"))


@given(st.text())
def test_terms_survive_the_text_index(text):
    assert " ".join(terms(text)).split() == terms(text)


@given(st.integers(0, 400), st.lists(st.tuples(st.integers(1, 400), st.integers(0, 200), st.booleans())))
def test_chunks_cover_each_line_once(line_count, spans):
    definitions = [Definition("x", "class" if kind else "function", at, at + n, at) for at, n, kind in sorted(spans)]
    covered = [line for start, end, _ in _partition(line_count, definitions) for line in range(start, end + 1)]
    assert covered == list(range(1, line_count + 1))


@pytest.mark.parametrize(
    ("path", "language", "role"),
    [
        ("src/pay/service.py", "python", "source"),
        ("framework/test/client.py", "python", "source"),
        ("src/latest.py", "python", "source"),
        ("src/main/java/com/example/App.java", "java", "source"),
        ("web/App.vue", "", "source"),
        ("Tests/PayTests.swift", "swift", "test"),
        ("pay/service_test.go", "go", "test"),
        ("web/pay.spec.ts", "typescript", "test"),
        ("app/src/test/java/Helper.java", "java", "test"),
        ("examples/shop.py", "python", "example"),
        ("_examples/rest/main.go", "go", "example"),
        ("shop/_example/main.go", "go", "example"),
        ("deploy/values.YAML", "", "config"),
        ("Dockerfile", "", "config"),
        ("README.md", "", "docs"),
        ("locale/de.po", "", "data"),
        ("vendor/lib/x.go", "go", "vendored"),
        ("package-lock.json", "", "vendored"),
        ("Cargo.lock", "", "vendored"),
    ],
)
def test_roles(path, language, role):
    assert role_of(path, language) == role


@given(st.text("abcAB_12é$ ", max_size=12))
def test_the_quick_way_to_a_names_terms_agrees_with_the_plain_one(name):
    own = part_terms(name)
    assert name_terms(name) == ({*own, whole_term(name)} - {""}, len(own))
