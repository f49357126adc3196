"""Cue words only spare compiling a pattern, so every line that it matches must have one of them."""

import re
import string
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outrider.find import levels, query

GUARDED = [
    *levels._REQUESTS,
    *levels._WIDEST,
    *levels._WIDEST_UNLESS_A_FAULT,
    levels._CROSSING,
    levels._LOCATING,
    levels._NAMING,
    f"Pay {levels._KIND}",  # too deep in the last for chance to reach each kind
    *query._ABOUT.values(),
    query._SECTION.pattern,
]


def readings(line):
    return query.parse_query(line), query.parse_query(f"{line} pay")


@pytest.mark.parametrize("pattern", GUARDED, ids=lambda pattern: pattern[:30])
@settings(max_examples=80)
@given(data=st.data())
def test_a_query_reads_the_same_with_no_cue_words(pattern, data):
    with_its_context = re.sub(r"\(\?<?=", "(?:", pattern)
    line = data.draw(st.from_regex(with_its_context, fullmatch=True, alphabet=string.printable + "—"))
    guarded = readings(line)
    with patch.object(levels, "has_cue", return_value=True), patch.object(query, "has_cue", return_value=True):
        assert readings(line) == guarded
