"""A few of the random kills of benchmarks/crashes.py."""

import random

import crash_hunt
import crash_loop
import crash_promote
import pytest
from killing import Killer
from night import Night

pytestmark = pytest.mark.system


def test_a_night_and_its_promotion_come_out_the_same_however_they_are_killed(tmp_path, bubblewrap):
    night, killer = Night(tmp_path / "night"), Killer(random.Random(1), kills_left=5)
    assert list(crash_loop.survive(night, killer, longest=5)) == []
    assert (killer.tally["loop: kills"] > 0, killer.tally["loop: changes merged"]) == (True, 5)
    killer.kills_left = 3
    assert list(crash_promote.survive(night, killer, ways=("merge",))) == []
    assert killer.tally["promote: kills"] == 3


def test_a_hunt_files_each_bug_once_however_it_is_killed(tmp_path, bubblewrap):
    killer = Killer(random.Random(1), kills_left=2)
    assert list(crash_hunt.survive(Night(tmp_path / "night"), killer, longest=2)) == []
    assert (killer.tally["hunt: kills"] > 0, killer.tally["hunt: bugs filed"]) == (True, 2)
