import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.agents.answers import BadAnswer, parse_answer, schema_of
from outrider.explore.notes import Answer, Finding

GOOD = json.dumps({"findings": [{"claim": "a } b", "Kind": "Fact", "start": "7", "path": None}], "summary": "s"})


@pytest.mark.parametrize(
    "wrapping",
    ["%s", "Sure! {not json}\n```json\n%s\n```\nBye {", 'Like {"findings": []}: %s, or {"a": 1}', '{"x": oops %s'],
)
def test_prose_and_fences_around_the_json_are_fine(wrapping):
    assert parse_answer(wrapping % GOOD, Answer) == (Answer(findings=(Finding("a } b", start=7),), summary="s"), [])


def test_a_bad_item_costs_only_itself():
    text = json.dumps({"findings": [{"claim": "a"}, {"claim": "b", "kind": "rumour"}, 3], "relations": ["r", {}]})
    answer, dropped = parse_answer(text, Answer)
    assert (answer.findings, answer.relations, len(dropped)) == ((Finding("a"),), ("r",), 3)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("  ", "empty"),
        ("I could not.", "no JSON object"),
        (GOOD[:-8], "not valid"),
        ('{"summary": "s"}', "missing required field `findings`"),
        ('{"findings": ["a"]}', "Expected `object`"),
        ('{"a":' * 100_000, "too deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_answer_says_what_is_wrong(text, said):
    with pytest.raises(BadAnswer, match=said):
        parse_answer(text, Answer)


@given(st.text(), st.text(), st.text(st.characters()))
def test_an_answer_is_found_in_any_prose_and_can_be_written_out(before, after, claim):
    text = f"{before}\n```\n{json.dumps({'findings': [{'claim': claim}]})}\n```\n{after}"
    answer, _ = parse_answer(text, Answer)
    assert len(answer.findings[0].claim) <= len(claim)
    assert msgspec.json.decode(msgspec.json.encode(answer), type=Answer) == answer


def test_the_schema_has_no_references():
    finding = schema_of(Answer)["properties"]["findings"]["items"]
    assert list(finding["properties"]) == ["claim", "kind", "path", "start", "end", "quote"]
