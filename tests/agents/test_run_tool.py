"""The tool with which an agent has commands run: `$OUTRIDER_RUN`, and the MCP server behind it."""

import json
import subprocess
import threading
import time

import pytest

from outrider.agents import prompts
from outrider.agents.panel import Panel, Question
from outrider.agents.records import AgentError
from outrider.agents.roster import Roster
from outrider.agents.run_tool import service
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config import load_config
from outrider.base.repository import Repository
from scripted import eventually

RUN = """
def run(*words, **more):
    done = subprocess.run([os.environ["OUTRIDER_RUN"], *words], capture_output=True, text=True, env={}, **more)
    return [done.returncode, done.stdout + done.stderr]
def say(*said):
    print(json.dumps(said))
    sys.exit()
"""


class Shell:
    """A `run_command` with a real shell. The line `wait` lasts until it is stopped."""

    def __init__(self, root):
        self.root, self.began, self.stopped = root, [], []

    def __call__(self, line, should_stop):
        self.began.append(line)
        if line == "wait":
            (self.root / "waiting").touch()
            eventually(should_stop)
            time.sleep(0.2)
            self.stopped.append(line)
            return -9, ""
        if line == "raise":
            raise RuntimeError("the bench broke")
        done = subprocess.run(["/bin/sh", "-c", line], cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode, done.stdout.decode(errors="replace")


@pytest.fixture
def shell(shop):
    return Shell(shop.root)


@pytest.fixture
def ask(shop, agents, shell, sealed, monkeypatch):
    """Gives a function that has a scripted agent edit, and gives what it said."""
    (sealed / "bench.md").write_text("The tool is [{{ run_tool }}].")
    monkeypatch.setattr(prompts, "BUILT_IN", sealed)

    def ask(script, **changes):
        agents.add("one", RUN + script)
        repository = Repository.at(shop.root)
        roster = Roster(load_config(repository).settings, shop.root)
        question = Question("bench", "B", "write", {}, seconds=60, run_command=shell)._replace(**changes)
        with Workspace() as workspace:
            own = prompts.Prompts(repository, False, print)
            panel = Panel(roster.in_use.values(), shop.root, workspace, Spending(), own, print)
            return json.loads(panel.instruct(question)[0])

    return ask


def test_words_are_run_as_they_are_and_one_argument_is_a_shell_line(ask, either_way, agents):
    script = """say(run("printf", "%s|", "a b", "$HOME", "it's", "", "é*"), run("echo a && echo b >&2; exit 3"))"""
    assert ask(script) == [[0, "a b|$HOME|it's||é*|"], [3, "a\nb\n"]]
    assert agents.calls()[0]["prompt"] == "The tool is [variable]."


def test_a_command_runs_in_the_subfolder_that_it_came_from(ask, either_way, shop):
    (shop.root / "-a b").mkdir()
    said = ask("""say(run("false; pwd", cwd="-a b"), run("pwd", cwd="/"))""")
    assert said == [[0, f"{shop.root}/-a b\n"], [0, f"{shop.root}\n"]]


def test_the_temporary_folder_may_have_a_long_and_odd_name(ask, either_way, sealed, monkeypatch):
    (temporary := sealed / ("it's a long name " * 10)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    assert ask("""say(run("echo", "here"))""") == [[0, "here\n"]]


@pytest.mark.parametrize("changes", [{"run_command": None}, {"access": "none"}])
def test_there_is_no_tool_unless_it_is_given(ask, monkeypatch, changes):
    monkeypatch.setenv("OUTRIDER_RUN", "/of/an/outer/call")
    assert ask("""say(os.environ.get("OUTRIDER_RUN"), prompt)""", **changes) == [None, "The tool is []."]


def test_what_cannot_be_run_is_a_failed_command_and_the_next_one_works(ask):
    script = """say(run(), run(" "), run("raise"), run("x" * 100_001), run(*["é" * 50_000] * 5), run("echo", "on"))"""
    *failures, last = ask(script)
    causes = ["give a command", "shell command line", "the bench broke", "100,000 bytes", "over 1 MB"]
    assert [(status, cause in said) for (status, said), cause in zip(failures, causes, strict=True)] == [
        (125, True)
    ] * 5
    assert last == [0, "on\n"]


def test_commands_run_one_at_a_time(ask, shop):
    line = "echo in >> log; /bin/sleep 0.02; echo out >> log"
    script = f"say(*[p.wait() for p in [subprocess.Popen([os.environ['OUTRIDER_RUN'], {line!r}]) for _ in range(40)]])"
    assert ask(script) == [0] * 40
    assert (shop.root / "log").read_text() == "in\nout\n" * 40


WAITING = """
client = subprocess.Popen([os.environ["OUTRIDER_RUN"], "wait"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
while not os.path.exists("waiting"):
    time.sleep(0.01)
"""


def test_a_command_is_stopped_when_its_client_goes_away(ask, shell):
    assert ask(WAITING + """client.kill(); say(run("echo", "next"))""") == [[0, "next\n"]]
    assert shell.stopped == ["wait"]


def test_a_command_has_ended_when_the_call_returns(ask, shell, either_way):
    threads = threading.active_count()
    assert ask(WAITING + "say()") == []
    assert (shell.stopped, threading.active_count()) == (["wait"], threads)


def test_a_command_has_ended_when_the_call_times_out(ask, shell):
    with pytest.raises(AgentError) as raised:
        ask("""run("wait")""", seconds=3)
    assert (raised.value.kind, shell.stopped) == ("timeout", ["wait"])


def test_the_tool_is_gone_after_the_call(shell, tmp_path):
    tool = service.install(tmp_path / "tool")
    with service.serving(tool, shell, shell.root):
        assert subprocess.run([tool.program, "true"]).returncode == 0
    late = subprocess.run([tool.program, "true"], capture_output=True, text=True)
    assert (late.returncode, "only during" in late.stderr, shell.began) == (125, True, ["true"])


class Mcp:
    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.process.stdin.flush()

    def reply_to(self, message):
        self.send(message)
        return json.loads(self.process.stdout.readline())

    def text_of(self, arguments):
        return self.reply_to(calling(arguments))["result"]["content"][0]["text"]


def calling(arguments, key=None, name="run"):
    return {"id": key or time.monotonic_ns(), "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.fixture
def mcp(shell, tmp_path):
    tool = service.install(tmp_path / "tool")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with service.serving(tool, shell, shell.root), subprocess.Popen(tool.server, env={}, **pipes) as process:
        yield Mcp(process)


def test_over_mcp_bad_requests_get_errors_and_the_server_goes_on(mcp):
    bad = [b"\xff{", b"[" * 100_000, b"[]", b"x" * 3_000_000, {"id": 1, "method": "other"}, calling({}, name="walk")]
    assert [mcp.reply_to(each)["error"]["code"] for each in bad] == [-32600] * 4 + [-32601, -32602]
    for arguments in (None, {}, {"command": ["ls"]}, {"command": "a\0b"}):
        assert "must be a shell command line" in mcp.text_of(arguments)
    assert mcp.text_of({"command": "echo no; exit 1"}) == "Exit status 1\nno\n"


def test_over_mcp_long_output_keeps_its_start_and_its_end(mcp):
    text = mcp.text_of({"command": "echo first; printf %0200000d 0; echo last"})
    assert text.startswith("Exit status 0\nfirst\n") and text.endswith("last\n") and len(text) < 25_000


def test_over_mcp_a_cancelled_command_is_stopped_and_one_that_waits_never_starts(mcp, shell):
    mcp.send(calling({"command": "wait"}, "a"))
    eventually(lambda: shell.began)
    mcp.send(calling({"command": "echo never"}, "b"))
    assert mcp.reply_to({"id": 1, "method": "ping"})["result"] == {}
    for key in "ba":
        mcp.send({"method": "notifications/cancelled", "params": {"requestId": key}})
    assert mcp.text_of({"command": "echo next"}) == "Exit status 0\nnext\n"
    assert (shell.began, shell.stopped) == (["wait", "echo next"], ["wait"])
