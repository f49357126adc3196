"""A budget holds, and gives a definition whole or not at all."""

import re
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.api import find
from outrider.find.budget import fit, tokens, tokens_in
from outrider.find.records import Entry, Excerpt, Excluded, ReadingList, Step
from outrider.serve.mcp.structured import structured_reading_list


@pytest.mark.parametrize("flags", [[], ["--code"], ["--json"], ["--json", "--code"]])
def test_a_budget_trims_from_the_bottom_and_says_so(shop, flags):
    def printed(*more):
        return shop.run("find", "payment retries", "--level", "thorough", *flags, *more).stdout

    whole, trimmed = printed(), printed("--budget", "190")
    before, after = (re.findall(r'(?:^- |"path":")([\w/.]+)', each, re.M) for each in (whole, trimmed))
    assert len(trimmed) <= 4 * 190
    assert 0 < len(after) < len(before) and after == before[: len(after)]
    assert re.search(rf"budget of 190 tokens: {len(before) - len(after)} files? \({before[len(after)]}", trimmed)


def function(name, lines):
    return f"def {name}(order):\n" + "".join(f"    order.total += {n} * order.rate\n" for n in range(lines)).rstrip()


@pytest.mark.parametrize("between", ["\n\n\n", "\n\n\nUNRELATED = 1\n\n\n"])
def test_the_definition_asked_for_comes_whole_before_all_else_or_is_named(repo, between):
    wanted = function("refund_order", 30)
    repo.write({"shop.py": between.join([function("refund_fee", 60), wanted, function("refund_tax", 60)]) + "\n"})

    def within(budget):
        return find("how is an order refunded: refund_order", repo.root, level="medium", code=True, budget=budget)

    ((start, end, text),) = ((code.start, code.end, code.text) for code in within(500).files[0].code)
    assert text == wanted
    tight = within(200)
    assert tight.files[0].code == () and f"(shop.py:{start}-{end}" in tight.notes[-1]
    assert within(int(re.search(r"A budget of (\d+) holds all", tight.notes[-1])[1])) == within(None)


@st.composite
def reading_lists(draw):
    entries = []
    for number in range(draw(st.integers(1, 6))):
        sizes = draw(st.lists(st.integers(1, 40), min_size=1, max_size=3))
        ranges = tuple((100 * at + 1, 100 * at + size) for at, size in enumerate(sizes))
        code = tuple(Excerpt(a, b, "\n".join(f"líne({at})" for at in range(a, b + 1))) for a, b in ranges)
        line = draw(st.sampled_from(ranges))[0]
        entries.append(Entry(f"{number}.py", "must" if number < 2 else "should", ranges, "Why", 1, line, "", code))
    return ReadingList(
        "query",
        "medium",
        "why",
        overview=draw(st.sampled_from([" ", "\n"])).join(["It calls a.b() first."] * draw(st.integers(0, 30))),
        files=tuple(entries),
        out_of_scope=(Excluded("vendor/", "Excluded"),) * draw(st.integers(0, 20)),
        notes=("A note.",),
        flow=(Step("0.py", 1, "step", "called"),) * draw(st.integers(0, 60)),
    )


@given(reading_lists(), st.integers(1, 1500), st.sampled_from(["text", "flat", "json"]))
def test_what_is_kept_fits_is_whole_and_keeps_its_order(found, budget, form):
    trimmed = fit(found, budget, form)
    is_least = len(trimmed.files) == 1 and not (trimmed.files[0].code or trimmed.overview or trimmed.flow)
    assert tokens(trimmed, form) <= budget or is_least
    assert len(trimmed.files) + trimmed.additional_files == len(found.files)
    for kept, whole in zip(trimmed.files, found.files, strict=False):
        assert (kept.path, kept.ranges) == (whole.path, whole.ranges) and set(kept.code) <= set(whole.code)
    assert found.overview.startswith(trimmed.overview) and trimmed.overview[-1:] in ("", ".")
    assert trimmed.notes[0] == "A note." and (len(trimmed.notes) == 2) == (tokens(found, form) > budget)


def large_diff(definitions):
    """Every other definition is too long for the budget, and each is named twice, as by two changed lines."""
    spans = [(4 * at + 1, 4 * at + 2) for at in range(definitions)]
    code = [
        Excerpt(*span, f"def f{at}():\n    return {'9' * (9000 if at % 2 else 1)}") for at, span in enumerate(spans)
    ]
    first = Entry("a.py", "must", tuple(spans), "Changed", 1, spans[-2][0], "", tuple(code), parts=tuple(spans * 2))
    others = (Entry(f"{at}.py", "should", (), "Calls it", 1, 1, "") for at in range(definitions))
    return ReadingList("", "medium", "why", files=(first, *others))


@pytest.mark.parametrize("form", ["text", "flat", "json"])
def test_a_large_answer_is_rendered_a_few_times_and_not_once_for_each_piece(form):
    found = large_diff(300)
    with patch("outrider.find.budget.tokens", wraps=tokens) as measure:
        trimmed = fit(found, 2500, form)
    assert measure.call_count < 100
    assert 2400 < tokens(trimmed, form) <= 2500
    code = trimmed.files[0].code
    assert len(code) > 10 and set(code) <= set(found.files[0].code) and found.files[0].code[-2] in code
    assert f"the code of {300 - len(code)} ranges" in trimmed.notes[-1]


def test_a_structured_reply_fits_a_large_answer_a_few_times():
    found = large_diff(200)
    with patch("outrider.serve.mcp.structured.fit", wraps=fit) as fitting:
        reply = structured_reading_list(found, 3000)
    assert fitting.call_count <= 6
    assert 2700 < tokens_in([reply.text, msgspec.json.encode(reply.data).decode()]) <= 3000
    assert found.files[0].code[-2].text in [code["text"] for code in reply.data["files"][0]["code"]]
