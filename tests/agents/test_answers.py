import json
from contextlib import suppress
from typing import Literal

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


class Review(msgspec.Struct):
    verdict: Literal["approve", "reject"]
    reason: str = ""


APPROVE = '{"verdict": "approve", "reason": "At first sight this looks like a fine change to make."}'
REJECT = '{"verdict": "reject", "reason": "No."}'
THINKING = [
    "<think>%s</think>",
    "<THINKING type='x'>\n%s\n</Thinking>",
    "%s</think>",
    "```json\n%s\n```</think>",
    "<think><analysis>It is so.</analysis>%s</think>",
    '<think>%s {"reason": "cut off</think>',
    "[THINK]%s[/THINK]",
    "◁think▷%s◁/think▷",
    "<seed:think>%s</seed:think>",
    "<|begin_of_thought|>%s<|end_of_thought|>",
    "<|channel|>analysis<|message|>%s<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|channel>thought\n%s<channel|>",
    "<think>" + '{"a": 1} ' * 500 + "%s</think>",
]


@pytest.mark.parametrize("thinking", THINKING, ids=lambda value: value[:20])
def test_a_draft_in_a_thought_is_never_the_answer(thinking):
    assert parse_answer(f"{thinking % APPROVE}\n{REJECT}", Review)[0].verdict == "reject"
    assert parse_answer(f"{thinking % REJECT}\n{APPROVE}", Review)[0].verdict == "approve"
    with pytest.raises(BadAnswer):
        parse_answer(f"{thinking % APPROVE}\nI reject it.", Review)


@pytest.mark.parametrize(
    "text",
    [
        f"Draft: {APPROVE}\nFinal: {REJECT}",
        f"{REJECT}<think>{APPROVE}</think>",
        f"It strips `<think>` marks. {REJECT} And `</think>` too.",
        f'{REJECT} It returns {{"a": 1}}, see [analysis](notes.md).',
        '{"verdict": "reject", "reason": "It drops </think> and <think>."}',
    ],
)
def test_the_last_answer_outside_thoughts_counts(text):
    assert parse_answer(text, Review)[0].verdict == "reject"


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{APPROVE}",
        f"{APPROVE} <think>On second thought",
        f"{APPROVE} {REJECT[:-4]}",
        f'{APPROVE} {{"verdict": "rejected"}}',
        f"{APPROVE} {{'verdict': 'reject'}}",
        f'{APPROVE} {{"answer": {REJECT}}}',
        f"{REJECT} Once it is mended, I would say {APPROVE}",
    ],
)
def test_no_draft_stands_in_for_a_final_answer_that_is_missing_or_unclear(text):
    with pytest.raises(BadAnswer):
        parse_answer(text, Review)


def test_a_final_rejection_is_heard_even_if_the_prompt_quotes_it():
    with pytest.raises(BadAnswer):
        parse_answer(f"Draft: {APPROVE} Final: {REJECT}", Review, prompt=f"+ {REJECT}")


@given(st.lists(st.sampled_from([APPROVE, REJECT, "{", '{"', '"', "}", "\n", "`x`", "<think>", " so "])))
def test_whatever_is_thought_it_approves_nothing(thoughts):
    with suppress(BadAnswer):
        assert parse_answer(f"<think>{''.join(thoughts)}\n</think>{REJECT}", Review)[0].verdict == "reject"
