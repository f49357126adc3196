"""A few of the random kills of benchmarks/crashes.py."""

import random
from collections import Counter

import pytest
from crashes import survive
from night import Night

pytestmark = pytest.mark.system


def test_a_night_comes_out_the_same_however_it_is_killed(tmp_path, bubblewrap):
    tally = Counter()
    assert list(survive(Night(tmp_path / "night"), 8, 5, random.Random(1), tally)) == []
    assert (tally["kills"] > 0, tally["merged"]) == (True, 4)
