"""The Seatbelt profile that a record gives. It is only read here, by the rule that the last match holds."""

import re
from pathlib import Path

import pytest

from outrider.agents.providers.codex import Codex
from outrider.agents.records import Task
from outrider.base.config.settings import AgentSettings
from outrider.base.confinement import Profile, confined
from outrider.base.process import Program
from support import Repo

RULE = re.compile(r'\((allow|deny) ([^()]+) \(subpath \(param "(\w+)"\)\)\)')


@pytest.fixture
def enclose(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.platform", "darwin")
    (scratch := tmp_path / "scratch").mkdir()
    return lambda profile, network=False: confined(Program(["check"], tmp_path, {}), profile, scratch, network=network)


def may(program, operation, path):
    places = dict(word.split("=", 1) for word in program.command[3:-1] if word != "-D")
    matching = [
        verdict
        for verdict, operations, place in RULE.findall(program.command[2])
        if f"file-{operation}" in operations and path.resolve().is_relative_to(places[place])
    ]
    return matching[-1:] == ["allow"]


def test_it_allows_what_the_record_does_and_no_more(enclose, sealed):
    home = sealed / "home"
    odd = home / 'a "b") (allow default'
    Repo(home).write(dict.fromkeys([".ssh/id", "state/login", "state/settings", "state/past/1", f"{odd.name}/x"], ""))
    state = home / "state"
    program = enclose(Profile(writable=(state,), readable=(state / "settings", odd), hidden=(state / "past",)))
    rights = {
        home / ".ssh/id": (False, False), state / "login": (True, True), state / "settings": (True, False),
        state / "past/1": (False, False), odd / "x": (True, False), Path("/usr/bin/env"): (True, False),
    }  # fmt: skip
    assert {path: (may(program, "read", path), may(program, "write", path)) for path in rights} == rights
    assert "(deny default)" in program.command[2] and "allow default" not in program.command[2]


def test_its_home_is_a_throw_away_one_with_links_to_what_it_may_reach(enclose, sealed):
    home = Repo(sealed / "home").write({".ssh/id": "", ".tool/login": "own", ".npmrc": "a=1\n_auth=x\n"}).root
    program = enclose(Profile(writable=(home / ".tool",), cleaned=(home / ".npmrc",)))
    given = Path(program.environment["HOME"])
    assert sorted(each.name for each in given.iterdir()) == [".npmrc", ".tool"]
    assert ((given / ".tool/login").read_text(), (given / ".npmrc").read_text()) == ("own", "a=1\n")
    assert (may(program, "write", given / "new"), may(program, "read", home / ".npmrc")) == (True, False)


def test_only_loopback_is_open_without_the_network(enclose):
    assert ["(remote ip)" in enclose(Profile(), network).command[2] for network in (False, True)] == [False, True]


def test_codex_has_no_sandbox_of_its_own_inside_it(tmp_path):
    codex = Codex("codex", AgentSettings())
    launch = codex.without_own_sandbox(codex.launch(Task("explore", "", tmp_path, "read", "B", 1), tmp_path))
    assert launch.arguments[-3:] == ["-s", "danger-full-access", "-"]
