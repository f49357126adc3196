"""Ids, the archive, older files and `plan`."""

import json
import subprocess
from pathlib import Path

import pytest

from outrider.api import explore
from outrider.explore.store import number_of
from support import OUTRIDER, Repo

GOAL = "payment timeout bug"
OLDER = {
    "id": "EXP-004",
    "goal": "older goal",
    "status": "completed",
    "explorers": [{"key": "codex-2", "role": "r", "status": "done", "exit_code": 0}],
    "claude_synthesis": True,
    "participant_config": {"codex_model": "m", "codex": 2, "gemini_model": "g", "claude": {"count": 1, "tier": "A"}},
    "own_key": 1,
}
REPORT = (
    "# Old\r\n## Follow-up suggestions\r\n1. Split it\r\n## Summary for follow-up\r\nLook at the wire.\r\n## End\r\nNo."
)


def listed(repo, *flags):
    return {each["id"]: each["kept_in"] for each in repo.json("explorations", "list", *flags)}


@pytest.mark.parametrize("typed", ["7", "007", "exp-7", "EXP-EXP-007", " Exp7 "])
def test_an_id_as_users_type_it(typed):
    assert number_of(typed) == 7


def test_twenty_started_at_once_get_twenty_ids(shop):
    command = [*OUTRIDER, "explore", GOAL, "--json"]
    started = [
        subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(20)
    ]
    ended = [json.loads(each.communicate()[0]) for each in started]
    assert sorted((each["id"], each["status"]) for each in ended) == [
        (f"EXP-{n:03}", "completed") for n in range(1, 21)
    ]


@pytest.mark.parametrize("counter", [None, "", "{", "[]", '{"last_id": "x"}', '{"last_id": 1}', '{"last_id": 1e999}'])
def test_a_missing_or_damaged_counter_is_rebuilt(shop, counter):
    shop.write({".outrider/explore/EXP-002/x": "", ".outrider/explore/archive/EXP-005/x": ""})
    shop.write({} if counter is None else {".outrider/explore/counter.json": counter})
    assert explore(GOAL, shop.root).id == "EXP-006"
    assert json.loads((shop.root / ".outrider/explore/counter.json").read_text()) == {"last_id": 6}


def test_a_removed_explorations_id_is_not_used_again(shop):
    assert explore(GOAL, shop.write({".outrider/explore/counter.json": '{"last_id": 999}'}).root).id == "EXP-1000"


def test_work_trees_share_the_primary_checkouts_folder(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    Repo(tmp_path / "tree").write({"fresh.py": "def only_in_this_tree(argument): pass\n"})
    found = explore("only_in_this_tree", tmp_path / "tree")
    assert (Path(found.report).parent, found.highlights[0].path) == (
        shop.root / ".outrider/explore/EXP-001",
        "fresh.py",
    )


def test_the_oldest_finished_move_to_the_archive_and_are_still_found(shop):
    shop.write({".outrider/config.toml": "[explore]\nmax_active_sessions = 2\n"})
    for _ in range(3):
        explore(GOAL, shop.root)
    assert listed(shop, "--all") == {"EXP-001": "archive", "EXP-002": "active", "EXP-003": "active"}
    shop.write({".outrider/config.toml": "[explore]\nmax_active_sessions = 2\nauto_archive_on_create = false\n"})
    assert "nothing was added" not in " ".join(explore(GOAL, shop.root, from_id=1).notes)
    assert list(listed(shop)) == ["EXP-002", "EXP-003", "EXP-004"]
    moved = [shop.json("explorations", "archive", *each)["archived"] for each in ([], [], ["4"], ["--all"])]
    assert moved == [["EXP-002"], [], ["EXP-004"], ["EXP-003"]]
    assert "## Findings" in shop.run("explorations", "show", "4").stdout


@pytest.mark.parametrize("home", [".outrider", ".gran-maestro"])
def test_an_older_session_is_read_in_the_current_form(shop, agents, home):
    stored = ("\ufeff" + json.dumps(OLDER)).encode()
    shop.write({f"{home}/explore/EXP-004/session.json": stored, f"{home}/explore/EXP-004/explore-report.md": REPORT})
    shown = shop.json("explorations", "show", "4")
    assert shown["participant_config"] == {
        "codex": {"count": 2, "tier": "default"},
        "gemini": {"count": 1, "tier": "default"},
        "claude": {"count": 1, "tier": "A"},
    }
    synthesis = {"status": "done", "started_at": None, "completed_at": None, "output_file": "explore-report.md"}
    assert shown["claude_synthesis"].items() >= synthesis.items()
    assert shown["explorers"]["codex-2"].items() >= {"tier": "default", "provider": "codex", "status": "done"}.items()
    assert (shown["schema_version"], list(listed(shop))) == ("1.0", ["EXP-004"])

    agents.add("one")
    assert explore(GOAL, shop.root, from_id="4").id == "EXP-005"
    assert "```\nLook at the wire.\n```" in agents.calls()[0]["prompt"]
    assert (shop.root / home / "explore/EXP-004/session.json").read_bytes() == stored


@pytest.mark.parametrize("synthesis", [False, {}, {"started_at": None}])
def test_an_open_older_session_is_closed_in_the_current_form(shop, synthesis):
    path = ".outrider/explore/EXP-004/session.json"
    shop.write({path: json.dumps(OLDER | {"status": "waiting", "claude_synthesis": synthesis})}).run(
        "explorations", "list"
    )
    stored = json.loads((shop.root / path).read_text())
    assert (stored["status"], stored["schema_version"], stored["own_key"]) == ("failed", "1.0", 1)
    assert (list(stored["explorers"]), stored["claude_synthesis"]["status"]) == (["codex-2"], "pending")


@pytest.mark.parametrize("stored", ["{", "[1]", '{"explorers": 3}', '{"schema_version": "2.0"}'])
def test_a_damaged_session_is_named_and_hides_no_other(shop, stored):
    explore(GOAL, shop.write({".outrider/explore/EXP-001/session.json": stored}).root)
    done = shop.run("explorations", "list")
    assert (done.returncode, done.stdout[:7], "EXP-001/session.json" in done.stderr) == (0, "EXP-002", True)
    assert shop.run("explorations", "show", "1").returncode == 1


def test_a_plan_has_checked_findings_and_checkbox_criteria(shop, agents):
    agents.add("one", "answer(CHARGE, dict(claim='Made up.'), follow_ups=['Add a backoff'], unexplored=['Refunds'])")
    explore(GOAL, shop.root)
    first, second = (Path(shop.run("plan", flag, "1").stdout.strip()) for flag in ("--from", "--from-explore"))
    text = first.read_text()
    assert (first.parent, second.name) == (shop.root / "docs/specs", f"{first.stem}-2.md")
    assert [each in text for each in ("- [ ] Add a backoff", "`src/pay/service.py:10`", "- Refunds")] == [True] * 3
    assert "Made up" not in text
    assert shop.run("plan", "--from", "1", "-o", first).returncode == 2


def test_a_restored_copy_or_an_unknown_status_is_left_alone(shop):
    stored = json.dumps(OLDER | {"status": "done"})
    shop.write({f".outrider/explore/{each}EXP-004/session.json": stored for each in ("", "archive/")})
    shop.write({".outrider/config.toml": "explore.max_active_sessions = 1"})
    assert (explore(GOAL, shop.root).status, list(listed(shop))) == ("completed", ["EXP-004", "EXP-005"])
    assert (shop.root / ".outrider/explore/EXP-004/session.json").read_text() == stored


def test_a_damaged_ledger_shows_before_any_call(shop, agents):
    agents.add("one")
    done = shop.write({".outrider/state.db": "no database " * 100}).run("explore", GOAL)
    assert (done.returncode, "state.db can't be used" in done.stderr, agents.calls()) == (1, True, [])
