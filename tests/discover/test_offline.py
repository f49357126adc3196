"""With the tracker on GitHub and the internet off."""

import json

import pytest

from proposing import proposal


@pytest.fixture
def asked(desk, sealed):
    """A file that exists once `gh` has been started."""
    (gh := sealed / "bin/gh").unlink(missing_ok=True)
    gh.write_text(f"#!/bin/sh\n: > {sealed}/asked\nexit 1\n")
    gh.chmod(0o755)
    desk.configure('[tracker]\nkind = "github"\nrepository = "acme/shop"')
    return sealed / "asked"


def test_discover_and_findings_work_without_the_forge(desk, asked, agents):
    agents.add("one", "print(json.dumps(dict(proposals=[], verdict='survived', judgments=[])))")
    desk.offer(proposal()).sources += ["open-issues", "source-analysis"]
    done = desk.run("--json")
    found = json.loads(done.stdout)
    assert (done.returncode, {each["status"] for each in found["researchers"].values()}) == (0, {"ok"})
    assert "GitHub was not asked" in done.stderr
    assert [each["title"] for each in desk.repo.json("findings", "list")] == ["Step 0 divides"]
    assert not asked.exists()
    desk.discover(no_internet=False, research_sources="mine")
    assert asked.exists()


@pytest.mark.parametrize("by_config", [False, True])
@pytest.mark.parametrize("command", [("discover", "--file"), ("findings", "file", "abcd")])
def test_filing_is_refused_before_any_work(desk, asked, command, by_config):
    if by_config:
        desk.configure("[discover]\ninternet = false")
    done = desk.repo.run(*command, *([] if by_config else ["--no-internet"]))
    assert done.returncode == 2 and ("discover.internet" if by_config else "--no-internet") in done.stderr
    assert not asked.exists() and not (desk.repo.root / ".outrider/state.db").exists()
