"""Asking a `command` agent: failures, retries, access and processes."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from outrider.agents.asking import Call
from outrider.agents.records import AgentError, Task
from outrider.agents.roster import Roster
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config import load_config
from outrider.base.keeper import end_marked
from outrider.base.repository import Repository
from outrider.explore.notes import Answer
from scripted import eventually, running_with
from support import OUTRIDER, Repo

# A grandchild in a session of its own, which ignores SIGTERM and outlives its parent.
ORPHAN = """
stubborn = "import os, signal, time; signal.signal(15, signal.SIG_IGN); os.fork() and os._exit(0); time.sleep(600)"
subprocess.run([sys.executable, "-ISc", stubborn, {word!r}], start_new_session=True)
"""


def call(repo, access="read", prompt="Look.", seconds=60, spending=None, tier="B", name="one"):
    roster = Roster(load_config(Repository.at(repo.root)).settings, repo.root)
    return Call(roster.in_use[name], Task("explore", prompt, repo.root, access, tier, seconds), Workspace(), spending)


def failure(asked):
    with pytest.raises(AgentError) as raised:
        asked.record(Answer)
    return raised.value


def test_a_command_gets_its_prompt_and_variables(shop, agents, either_way):
    agents.add("one", settings='tiers = { b = "cheap" }')
    prompt = "é $(x) `y` " * 18_000
    asked = call(shop, prompt=prompt)
    assert asked.record(Answer).findings[0].path == "src/pay/service.py"
    ((seen, variables),) = [(each["prompt"], each["environment"]) for each in agents.calls()]
    assert seen == prompt
    said = [variables[f"OUTRIDER_{name}"] for name in ("ROLE", "ACCESS", "TIER", "MODEL")]
    assert said == ["explore", "read", "B", "cheap"]
    assert json.loads(variables["OUTRIDER_SCHEMA"])["required"] == ["findings"]
    assert (asked.tokens.estimated, asked.tokens.input) == (True, 72_000)


@pytest.mark.parametrize(
    ("script", "kind", "status", "said"),
    [
        ("sys.exit(75)", "usage_limit", 75, "75"),
        ("sys.exit('no disk')", "crashed", 1, "no disk"),
        ("os.kill(os.getpid(), 9)", "crashed", 137, "137"),
        ("print('usage limit reached: 429', flush=True); time.sleep(600)", "timeout", None, "deadline"),
        ("print('You have hit your usage limit'); sys.exit()", "bad_answer", 0, "usage limit"),
        ("while True: print('x' * 10**5)", "crashed", None, "limit of 8 MB"),
        ("while True: print('x' * 10**5, end='', file=sys.stderr)", "crashed", None, "limit of 8 MB"),
    ],
)
def test_a_failure_is_read_from_the_status_and_never_from_words(shop, agents, script, kind, status, said):
    agents.add("one", script)
    error = failure(call(shop, seconds=1.5 if kind == "timeout" else 60))
    assert (error.kind, error.exit_code, said in str(error)) == (kind, status, True)


def test_words_about_a_limit_beside_an_answer_are_no_failure(shop, agents):
    agents.add("one", "print('429 usage limit'); print('rate limit', file=sys.stderr)")
    assert len(call(shop).record(Answer).findings) == 1


def test_a_bad_answer_gets_one_retry_that_quotes_the_error(shop, agents):
    agents.add("one", "if 'could not be used' not in prompt: print('{\"findings\": 3}'); sys.exit()")
    assert len(call(shop).record(Answer).findings) == 1
    assert "Expected `array`, got `int` - at `$.findings`" in agents.calls()[1]["prompt"]


def test_a_prompt_past_the_context_or_the_budget_is_not_sent(shop, agents):
    agents.add("one", settings="context_tokens = 2048")
    assert "60% of its context" in str(failure(call(shop, prompt="x" * 3700)))
    assert "budget of 10 tokens" in str(failure(call(shop, prompt="x" * 100, spending=Spending(10))))
    assert agents.calls() == []


def test_a_reader_changes_nothing_and_its_attempt_is_reported(shop, agents, either_way):
    (shop.root / "link.py").symlink_to(shop.root / "src/net/wire.py")
    shop.commit().write({"draft.py": "unsaved = 1\n"})
    script = """
        assert Path("draft.py").read_text() == "unsaved = 1\\n"
        for path in ("src/pay/service.py", "new.py", "link.py", "draft.py", ".git/config"):
            try:
                Path(path).write_text("spoilt")
            except OSError as error:
                print(error, file=sys.stderr)
    """
    agents.add("one", script)
    (asked := call(shop)).record(Answer)
    assert (shop.git("status", "--porcelain"), (shop.root / "draft.py").read_text()) == (
        "?? draft.py\n",
        "unsaved = 1\n",
    )
    changed = "tried to change files (draft.py, new.py, src/net/wire.py, src/pay/service.py) in its throw-away copy"
    assert asked.notices[0].startswith("tried a write" if either_way == "confined" else changed)


def test_no_access_means_an_empty_folder(shop, agents, either_way):
    agents.add("one", "assert os.listdir() == []")
    assert call(shop, "none").record(Answer).findings


def test_a_confined_writer_changes_its_work_tree_and_nothing_else(shop, agents, bubblewrap, sealed, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    script = f"""
        done = []
        for path in ("a", os.environ["TMPDIR"] + "/b", "../c", ".git", "{shop.root}/.git/d", Path.home() / "e"):
            try:
                Path(path).write_text("x")
                done.append(Path(path).name)
            except OSError:
                pass
        answer(summary=" ".join(done) + subprocess.check_output(["git", "log", "--format= %s"], text=True))
    """
    agents.add("one", script)
    assert call(Repo(tmp_path / "tree"), "write").record(Answer).summary == "a b c d e Add files\n"
    places = (tmp_path / "tree/a", tmp_path / "c", shop.root / ".git/d", sealed / "home/e")
    assert [each.name for each in places if each.exists()] == ["a"]


def test_an_agent_sees_only_the_files_and_variables_that_it_is_given(shop, agents, bubblewrap, sealed, monkeypatch):
    logins = [
        ".claude/.credentials.json",
        ".codex/auth.json",
        ".gemini/gemini-credentials.json",
        ".config/gh/hosts.yml",
    ]
    Repo(sealed / "home").write(dict.fromkeys([*logins, ".ssh/id", ".aws/key", "other/.env", "notes"], "seen"))
    shop.write({".gitignore": ".env\n", ".env": "seen"})
    names = "GH_TOKEN AWS_SECRET_ACCESS_KEY SSH_AUTH_SOCK DATABASE_URL DB_PASS MY_TOKEN GEMINI_CLI_TRUST_WORKSPACE"
    for name in [*names.split(), "ANTHROPIC_API_KEY"]:
        monkeypatch.setenv(name, "secret")
    script = """
        found = [*Path.home().rglob("*"), *Path().glob(".*")]
        files = [each for each in found if each.is_file() and each.read_text() == "seen"]
        answer(summary=" ".join([each.name for each in files] + [n for n, v in os.environ.items() if v == "secret"]))
    """
    agents.add("one", script, 'pass_env = ["MY_TOKEN"]\nreadable = ["~/notes"]')
    assert call(shop).record(Answer).summary == "notes MY_TOKEN"


def test_a_crash_names_what_was_withheld(shop, agents, bubblewrap, sealed, monkeypatch):
    Repo(sealed / "home").write({".mine/key": "key"})
    monkeypatch.setenv("MINE_KEY", "key")
    agents.add("one", "os.environ['MINE_KEY']").add("two", "open(Path.home() / '.mine/key')")
    assert '`pass_env = ["MINE_KEY"]` under [agents.one]' in str(failure(call(shop)))
    assert '`readable = ["~/.mine/key"]` under [agents.two]' in str(failure(call(shop, name="two")))


@pytest.mark.parametrize("ending", ["answer", "deadline"])
def test_no_descendant_is_left_and_a_namesake_is_spared(shop, agents, either_way, ending):
    word = uuid.uuid4().hex
    agents.add("one", ORPHAN.format(word=word) + "time.sleep(600)" * (ending == "deadline"))
    with subprocess.Popen([sys.executable, "-ISc", "input()", word], stdin=subprocess.PIPE) as namesake:
        asked = call(shop, seconds=60 if ending == "answer" else 2)
        assert asked.record(Answer) if ending == "answer" else failure(asked).kind == "timeout"
        assert [each.pid for each in running_with(word)] == [namesake.pid]
        namesake.kill()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_outrider_is_stopped(shop, agents, either_way, sealed, sent):
    word = uuid.uuid4().hex
    agents.add("one", ORPHAN.format(word=word) + "time.sleep(600)")
    with subprocess.Popen([*OUTRIDER, "explore", "payment timeout"], cwd=shop.root, start_new_session=True) as outrider:
        try:
            eventually(lambda: running_with(word))
            assert shop.json("explorations", "show", "1")["status"] in ("dispatching", "waiting")
            os.killpg(outrider.pid, sent)
            outrider.wait(60)
        finally:
            outrider.kill()
    eventually(lambda: not running_with(word) and not list((sealed / "tmp").iterdir()))
    ended = shop.json("explorations", "show", "1")
    assert (ended["status"], ended["explorers"]["one"]["status"], bool(ended["failed_at"])) == (
        "failed",
        "failed",
        True,
    )
    assert (outrider.returncode, ended["error"]) == (
        (-9, "Its process ended before it was finished.") if sent == signal.SIGKILL else (130, "Interrupted.")
    )


def test_where_orphans_cannot_be_adopted_they_are_known_by_their_mark():
    marks = [uuid.uuid4().hex for _ in range(2)]
    own, other = (
        subprocess.Popen([sys.executable, "-ISc", "input()"], stdin=subprocess.PIPE, env={"OUTRIDER_KEEPER": mark})
        for mark in marks
    )
    with own, other:
        time.sleep(0.1)
        end_marked(marks[0])
        assert (own.wait(30), other.poll()) == (-9, None)
        other.kill()


def test_an_agent_may_come_from_an_entry_point(shop, tmp_path, monkeypatch):
    plugin = """
        def ask(prompt, *, role, access, tier, schema):
            print("noise")
            return {"findings": [], "summary": role}
    """
    files = {"mine.py": plugin, "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n"}
    Repo(tmp_path / "site").write(files | {"mine-1.dist-info/entry_points.txt": "[outrider.agents]\nmine = mine:ask\n"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("OUTRIDER_AGENTS", "mine")
    assert Path(shop.json("explore", "payment timeout")["report"]).read_text().endswith("\nsynthesize\n")


def test_a_script_in_the_repository_runs_from_the_copy(shop, agents):
    script = f"#!{sys.executable}\nopen(__file__ + '.log', 'w')\nprint('{{\"findings\": []}}')\n"
    shop.write({"tools/agent": script})
    (shop.root / "tools/agent").chmod(0o755)
    agents.configure('[agents.one]\ncommand = ["./tools/agent"]')
    (asked := call(shop.commit())).record(Answer)
    assert (shop.git("status", "--porcelain"), "tools/agent.log" in asked.notices[0]) == ("", True)


def test_readers_share_the_copy_of_a_large_tree_until_it_is_changed(repo, sealed):
    repo.write({f"{number}.txt": "kept" for number in range(501)})
    with Workspace() as workspace:
        first = workspace.copy(repo.root)
        assert (first.changed(), workspace.copy(repo.root)) == ([], first)
        (first.folder / "1.txt").unlink()
        assert (first.changed(), first.changed()) == (["1.txt"], [])
        assert (workspace.copy(repo.root).folder / "1.txt").read_text() == "kept"
    assert list((sealed / "tmp").iterdir()) == []
