"""`dogfooding` on history. What it makes of a real run's flaky and failing tests is in tests/loop/test_drain.py."""

from looping import CALC
from outrider.base.repository import Repository
from outrider.ecosystems.records import Commands
from outrider.loop.records import Options, Run
from outrider.loop.store import Store
from researching import findings, inquiry_for, places


def with_a_run(repo):
    times = dict.fromkeys(("started_at", "heartbeat"), "2020-01-01T00:00:00Z")
    Store(Repository.at(repo.root)).put(Run(key="r", sandbox="s", options=Options(), commands=Commands(), **times))
    return repo


def test_code_that_is_reverted_again_and_again_is_found_until_a_test_comes_with_it(repo):
    repo.write(CALC).commit()
    for text in ("a = 1", "a = 2"):
        repo.write({"src/calc/mean.py": text}).commit("Speed up mean").git("revert", "--no-edit", "HEAD")
    assert findings(repo, "dogfooding") == [] and not (repo.root / ".outrider").exists()
    inquiry = inquiry_for(with_a_run(repo))
    assert places(findings(repo, "dogfooding", inquiry=inquiry)) == ["src/calc/mean.py:1"]
    assert "1 of the last 1 runs died" in inquiry.notes[0]
    repo.write({"src/calc/mean.py": "a = 3", "tests/test_mean.py": "def test_a():\n    assert 1"}).commit()
    assert findings(repo, "dogfooding") == []


def test_a_script_is_dead_only_once_it_has_lost_its_last_caller(repo):
    scripts = dict.fromkeys(("scripts/upload.sh", "scripts/by_hand.sh", "scripts/build.sh"), "true")
    repo.write(scripts | {"Makefile": "all:\n\tscripts/upload.sh\n\tscripts/build.sh\n"}).commit()
    for _ in range(200):
        repo.git("commit", "-q", "--allow-empty", "-m", "More")
    with_a_run(repo).write({"Makefile": "all:\n\tscripts/build.sh\n"}).commit("Upload from CI")
    assert places(findings(repo, "dogfooding")) == ["scripts/upload.sh:1"]
