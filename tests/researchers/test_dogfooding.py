"""What `dogfooding` makes of a real run's flaky and failing tests is in tests/loop/test_drain.py."""

from looping import CALC
from outrider.base.repository import Repository
from outrider.ecosystems.records import Commands
from outrider.loop.records import Options, Run
from outrider.loop.store import Store
from researching import findings, inquiry_for


def with_a_run(repo):
    times = dict.fromkeys(("started_at", "heartbeat"), "2020-01-01T00:00:00Z")
    Store(Repository.at(repo.root)).put(Run(key="r", sandbox="s", options=Options(), commands=Commands(), **times))
    return repo


def test_it_is_silent_until_a_loop_has_run_and_then_notes_a_run_that_died(repo):
    repo.write(CALC).commit()
    assert findings(repo, "dogfooding") == [] and not (repo.root / ".outrider").exists()
    inquiry = inquiry_for(with_a_run(repo))
    assert findings(repo, "dogfooding", inquiry=inquiry) == []
    assert "1 of the last 1 runs died" in inquiry.notes[0]
