"""The line that frees a test."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.base.text import without_blank_ends
from outrider.discover.drafting import body
from outrider.discover.records import Proposal
from outrider.explore.markdown import retiring_nothing
from outrider.index.locations import Location
from outrider.proof.retiring import Retired, slips, written_ids

LINE = "Retires-Test: test_a"
CASES = ["tests.test_x::test_b[1-x y]", "tests.test_x::test_b[2]"]
TESTS = [
    "tests.test_x::test_a",
    "tests.test_x::test_a_too",
    *CASES,
    "tests.test_x.TestOne::test_twin",
    "tests.test_y::test_twin",
    "example.invalid/half::TestFour",
    "test/old.test.js::half > halves four",
]


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        f"\ufeff{LINE}",
        f"It goes.\r\n{LINE}\r\n\r\nThanks.\r\n",
        "retires-test:test_a  ",
        "  RETIRES-TEST :\t`test_a`",
        f"```\npasted\n```\n{LINE} <!-- as agreed -->",
    ],
)
def test_the_line_counts_as_people_type_it(text):
    assert (written_ids(text), list(slips(text, TESTS))) == (["test_a"], [])


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{LINE}\n```",
        f"~~~text\r\n{LINE}\r\n~~~",
        f"````\n```\n{LINE}\n```\n````",
        f"```\n{LINE}",
        f"- It said:\n  ```\n  {LINE}\n  ```",
        f"It said:\n\n    {LINE}",
        without_blank_ends(f"\n\n    {LINE}\n"),
        f"> {LINE}",
        f"> It said\n{LINE}",
        f"<pre>\n\n{LINE}\n</pre>",
        f"Hello <!--\n{LINE}\n-->",
        f"Do not write {LINE}",
        f"- {LINE}",
    ],
)
def test_elsewhere_it_frees_nothing_and_its_author_is_told(text):
    assert written_ids(text) == []
    assert "a line of its own" in next(slips(text, TESTS))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("test_a", TESTS[:1]),
        ("./tests/test_x.py::test_a", TESTS[:1]),
        ("test_b", CASES),
        ("tests/test_x.py::test_b[1-x y]", CASES[:1]),
        ("tests/test_x.py::TestOne::test_twin", ["tests.test_x.TestOne::test_twin"]),
        ("TestFour", ["example.invalid/half::TestFour"]),
        ("halves four", TESTS[-1:]),
        ("test_twin", []),
        ("tests/test_x.py", []),
        ("test_*", []),
        ("four", []),
    ],
)
def test_an_id_means_one_test_or_all_cases_of_one(written, meant):
    assert Retired([written], TESTS).ids == set(meant)
    assert bool(list(slips(f"Retires-Test: {written}", TESTS))) == (not meant)


def test_a_namesake_in_another_file_is_not_freed():
    retired = Retired(["tests/test_y.py::test_twin"], TESTS)
    assert retired.frees("tests/test_y.py", "test_twin") and not retired.frees("tests/test_x.py", "test_twin")


def test_where_the_runner_gives_no_ids_a_test_goes_by_its_name():
    retired = Retired(["test_a", "tests/b.py::test_b"], [])
    assert [retired.frees("tests/a.py", name) for name in ("test_a", "test_b", "")] == [True, False, False]
    assert retired.frees("tests/b.py", "test_b")


@given(
    st.lists(st.sampled_from([LINE, LINE[:12], ": x", "\n", "\r", " ", "\ufeff", "```", "<!--", "-->"])).map("".join)
)
def test_nothing_that_a_model_or_a_repository_wrote_frees_a_test(text):
    said = dict.fromkeys(("title", "evidence", "why", "next_step", "named_consumer"), text)
    places = (Location("a.py", 1, 1, code=text),)
    assert written_ids(body(Proposal(**said, estimated_complexity="small", confidence=1, locations=places))) == []
    assert written_ids(retiring_nothing(text)) == []
