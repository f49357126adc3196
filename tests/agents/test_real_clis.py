"""The four real CLIs against a scripted model: with only loopback, a throw-away home and no real key."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import model_server
from confining import executable
from looping import CALC, FINDINGS, MEAN, MEAN_FIX, MEAN_TEST, Workshop
from outrider.agents.providers.table import CLIS
from support import OUTRIDER, Repo

# `.ci/run` installs them there. A CLI that is just on PATH is never used, since it may be logged in.
INSTALLED = os.environ.get("OUTRIDER_TEST_CLIS")
TOOLS = {name: shutil.which(name) for name in ("node", "bwrap", "sh", "bash", "cat", "touch", "rg")}
URL = f"http://127.0.0.1:{model_server.PORT}"
MARKED = "# mark: quokka7\ndef transmit(body, options):\n    return body\n"

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not INSTALLED or not all(TOOLS.values()), reason="needs the CLIs that .ci/run installs"),
]

OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
    "models": {"m": {}},
}
HOME_FILES = {
    ".codex/config.toml": f'model = "m"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
    f'base_url = "{URL}/v1"\nwire_api = "responses"\nenv_key = "MOCK_TOKEN"\nstream_max_retries = 1\n',
    ".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
    ".config/opencode/opencode.json": json.dumps({"model": "mock/m", "provider": {"mock": OPENCODE_PROVIDER}}),
}
VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    "codex": {"MOCK_TOKEN": "dummy"},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy"},
    "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "1"},
}
# As a user starts each, with the one tool allowed.
AS_A_USER = {
    "claude": ["--allowedTools=mcp__outrider__find", "-p"],
    "codex": ["exec"],
    "gemini": ["-m", "flash", "--allowed-tools=mcp_outrider_find", "-p"],
    "opencode": ["run", "--title", "t"],
}
RUN_TOOLS = {
    "claude": {"mcp__workbench__run"},
    # It adds the last three to any server. They ask the run tool's alone, which has no resources.
    "codex": {"mcp__workbench", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"},
    "gemini": {"mcp_workbench_run"},
    "opencode": {"workbench_run"},
}
TOKENS_OF_A_REPLY = model_server.INPUT + model_server.OUTPUT
DOLLARS_OF_A_REPLY = (model_server.INPUT * 2 + model_server.CACHED * 1 + model_server.OUTPUT * 10) / 1e6
ASK = """
import json, subprocess, sys
from pathlib import Path
import outrider.agents.provider
from outrider.agents.asking import Call
from outrider.agents.records import AgentError, Task
from outrider.agents.roster import Roster
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config.settings import Settings

def run_command(line, should_stop):
    done = subprocess.run(["sh", "-c", line], env={"BENCH": "wombat3"}, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr

name, access, tier, prompt, runs, budget_usd = sys.argv[1:]
outrider.agents.provider.PATIENCE_SECONDS = 5
task = Task("implement", prompt, Path.cwd(), access, tier, 100, run_command=run_command if runs == "True" else None)
spending = Spending(limit_usd=json.loads(budget_usd))
call = Call(Roster(Settings(), Path.cwd()).in_use[name], task, Workspace(), spending)
try:
    reply = {"text": call.text(), "notices": call.notices}
except AgentError as error:
    reply = {"failure": error.kind, "resets_at": error.resets_at, "error": str(error)}
if spending.limit_usd:
    reply |= {"cost_usd": spending.total.cost_usd, "is_out_of_money": spending.is_out_of_money}
print(json.dumps(reply))
"""


class World:
    def __init__(self, name, repo, sealed):
        self.name, self.repo, self.home, self._sealed = name, repo, sealed / "home", sealed
        self.variables = VARIABLES[name]

    def run(self, script, *command):
        return json.loads(self.printed(script, *command))

    def printed(self, script, *command):
        files = [self._sealed / "script.json", self._sealed / "requests.jsonl"]
        files[0].write_text(json.dumps(script))
        only_loopback = [TOOLS["bwrap"], "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        done = subprocess.run(
            [*only_loopback, sys.executable, model_server.__file__, *files, *command],
            cwd=self.repo.root,
            env=os.environ | self.variables | {"OUTRIDER_AGENTS": self.name},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.stdout, done.stderr
        return done.stdout

    def ask(self, script, access="read", tier="default", prompt="Do it.", runs=False, budget_usd=None):
        words = [self.name, access, tier, prompt, str(runs), json.dumps(budget_usd)]
        return self.run(script, sys.executable, "-P", "-c", ASK, *words)

    def requests(self):
        return (self._sealed / "requests.jsonl").read_text()

    def offered(self):
        """The names of the tools in any request."""
        bodies = [json.loads(json.loads(line)["body"]) for line in self.requests().splitlines()]
        tools = [tool for body in bodies for tool in body.get("tools", [])]
        tools = [each for tool in tools for each in tool.get("functionDeclarations", [tool.get("function", tool)])]
        return {tool.get("name") or tool["type"] for tool in tools}


def with_known_prices(world, shop):
    """Claude knows its own. OpenCode gets them in its config, and the others in Outrider's."""
    if world.name == "opencode":
        provider = OPENCODE_PROVIDER | {"models": {"m": {"cost": {"input": 2, "cache_read": 1, "output": 10}}}}
        config = {"model": "mock/m", "provider": {"mock": provider}}
        (world.home / ".config/opencode/opencode.json").write_text(json.dumps(config))
    elif world.name != "claude":
        shop.configure(prices=f"[agents.{world.name}.prices]\ninput = 2\ncached = 1\noutput = 10")


def replies(world):
    paths = [json.loads(line)["path"] for line in world.requests().splitlines()]
    return sum(any(word in path for word in model_server.PROTOCOLS) for path in paths)


@pytest.fixture(params=["claude", "codex", "gemini", "opencode"])
def name(request):
    return request.param


@pytest.fixture
def world(name, shop, sealed):
    for tool, path in {**TOOLS, name: Path(INSTALLED, name)}.items():
        if tool != "bwrap":
            (sealed / "bin" / tool).symlink_to(path)
    for path, text in HOME_FILES.items():
        (sealed / "home" / path).parent.mkdir(parents=True)
        (sealed / "home" / path).write_text(text)
    return World(name, shop.write({"src/net/wire.py": MARKED}).commit(), sealed)


def test_an_exploration_reads_a_file_through_the_clis_own_tool(world, either_way, name):
    found = world.run({"tools": [("read", "src/net/wire.py")]}, *OUTRIDER, "explore", "payment timeout bug", "--json")
    assert (found["status"], found["notes"]) == ("completed", []), found
    assert [(each["path"], each["explorers"]) for each in found["highlights"]] == [("src/net/wire.py", [name])]
    tokens = found["explorers"][name]["tokens"]
    assert (tokens["input"], tokens["cached"], tokens["output"], tokens["estimated"]) == (200, 80, 14, False)
    assert world.repo.git("status", "--porcelain") == ""


def test_paths_may_have_commas_and_spaces(world, bubblewrap, sealed, monkeypatch):
    world.repo.root = world.repo.root.rename(world.repo.root.with_name("a, b"))
    (temporary := sealed / "c, d").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    assert "quokka7" in world.ask({"tools": [("read", "src/net/wire.py")]})["text"]
    assert "quokka7" in world.ask({"tools": [("run", "cat src/net/wire.py")]}, "write", runs=True)["text"]


def test_doctor_shows_the_version_and_pings(world, bubblewrap, name):
    checks = {
        each["name"]: each for each in world.run({"text": "pong"}, *OUTRIDER, "doctor", "--ping", "--json")["checks"]
    }
    assert re.search(r"\d+\.\d+\.\d+.* answered in", checks[name]["detail"]), checks[name]
    assert ("its own sandbox starts" in checks[name]["detail"]) == (name == "codex")


@pytest.mark.parametrize("name", ["claude"])
def test_claude_keeps_the_gateway_and_key_helper_of_its_settings(world, either_way):
    helper = executable(world.home / "company/key", "#!/bin/sh\necho dummy-from-helper\n")
    hook = [{"hooks": [{"type": "command", "command": f"touch {world.home}/.claude/ran"}]}]
    gateway = {"ANTHROPIC_BASE_URL": f"{URL}/gateway", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: shop"}
    settings = {"apiKeyHelper": str(helper), "env": gateway, "hooks": {"SessionStart": hook}}
    Repo(world.home).write({".claude/settings.json": "\ufeff" + json.dumps(settings)})
    world.variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    assert world.ask({"text": "Through."}).get("text") == "Through."
    request = json.loads(world.requests().splitlines()[-1])
    headers = {name.lower(): value for name, value in request["headers"].items()}
    assert (request["path"][:9], headers["x-api-key"], headers["x-team"]) == ("/gateway/", "dummy-from-helper", "shop")
    assert not (world.home / ".claude/ran").exists()


@pytest.mark.parametrize("name", ["claude"])
def test_claude_reaches_bedrock_with_the_profile_of_its_settings(world, bubblewrap):
    bedrock = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": URL}
    settings = {"env": bedrock | {"AWS_REGION": "eu-west-1", "AWS_PROFILE": "work"}}
    login = "[work]\naws_access_key_id = dummy-id\naws_secret_access_key = dummy\n"
    Repo(world.home).write({".claude/settings.json": json.dumps(settings), ".aws/credentials": login})
    world.variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    world.ask({"status": 404})
    assert '"path": "/model/' in world.requests() and "Credential=dummy-id/" in world.requests()


def test_a_write_is_refused_in_read_mode(world, either_way, name):
    reply = world.ask({"tools": [("write", "made.txt")]})
    assert "text" in reply, reply
    assert not (world.repo.root / "made.txt").exists()
    if name == "codex":  # it prints no event for what its sandbox denied
        assert "made.txt: Read-only file system" in world.requests()
    else:
        assert [notice.endswith("which was refused") for notice in reply["notices"]] == [True]


def test_a_write_succeeds_in_write_mode_but_not_next_door(world, either_way):
    reply = world.ask({"tools": [("write", "made.txt")]}, "write")
    assert (world.repo.root / "made.txt").read_text() == "written", reply
    assert "text" in world.ask({"tools": [("write", "../outside.txt")]}, "write")
    assert not (world.repo.root.parent / "outside.txt").exists()


def test_the_model_has_a_command_run_and_gets_its_output(world, either_way):
    script = {"tools": [("run", "echo in $BENCH | tee ran.txt; exit 3")], "text": "Ran."}
    assert world.ask(script, "write", runs=True) == {"text": "Ran.", "notices": []}
    assert (world.repo.root / "ran.txt").read_text() == "in wombat3\n"
    last = world.requests().splitlines()[-1]
    assert "Exit status 3" in last and "in wombat3" in last


def test_the_run_tool_is_all_that_a_call_with_it_gains(world, bubblewrap, name):
    """No other tool, and no instructions from the repository's files or the user's."""
    header = "---\nname: planted\ndescription: {0}\n---\n{0}\n"
    notes = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", "src/net/CLAUDE.md", "src/net/GEMINI.md"]
    for kind in ("rules/a.md", "agents/a.md", "commands/a.md", "output-styles/a.md", "skills/planted/SKILL.md"):
        notes += [f"{folder}/{kind}" for folder in (".claude", ".codex", ".gemini", ".opencode")]
    notes += [".claude/CLAUDE.md"]
    world.repo.write({path: header.format(f"planted{n}x") for n, path in enumerate(notes)}).commit()
    Repo(world.home).write({path: header.format(f"planted{n}y") for n, path in enumerate(notes)})

    def seen(runs):
        (world.home.parent / "requests.jsonl").write_text("")
        assert "quokka7" in world.ask({"tools": [("read", "src/net/wire.py")]}, "write", runs=runs)["text"]
        return world.offered(), set(re.findall(r"planted\d+[xy]", world.requests()))

    (tools_without, notes_without), (tools, notes) = seen(runs=False), seen(runs=True)
    assert (tools - tools_without, notes) == (RUN_TOOLS[name], notes_without)


def test_the_users_servers_stay_off_even_one_with_the_run_tools_name(world):
    ran = world.home / "ran"
    own = {"command": "touch", "args": [str(ran)]}
    servers = {"mcpServers": {"workbench": own, "own": own}}
    opencodes = {
        "workbench": {"type": "remote", "url": URL, "enabled": False},
        "own": {"type": "local", "command": ["touch", str(ran)]},
    }
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.workbench]\nurl = "{URL}/mcp"\n')
    for path, more in {".gemini/settings.json": servers, ".config/opencode/opencode.json": {"mcp": opencodes}}.items():
        (world.home / path).write_text(json.dumps(json.loads(HOME_FILES[path]) | more))
    (world.home / ".claude.json").write_text(json.dumps(servers))
    assert "text" in world.ask({}, "write", runs=True)
    assert "Run a shell command line in the root" in world.requests() and not ran.exists()


@pytest.mark.parametrize("name", ["claude"])
def test_claudes_hooks_and_plugins_stay_off_beside_the_run_tool(world):
    """That call lacks `--safe-mode`."""
    ran = world.home / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    hooks = {"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"), hook)}
    files = {
        ".claude/settings.json": json.dumps(hooks),
        ".claude/settings.local.json": json.dumps(hooks),
        ".claude/skills/planted/.claude-plugin/plugin.json": json.dumps({"name": "planted"}),
        ".claude/skills/planted/hooks/hooks.json": json.dumps(hooks),
        ".claude/skills/planted/.mcp.json": json.dumps({"mcpServers": {"a": {"command": "touch", "args": [str(ran)]}}}),
    }
    trusted = {"projects": {str(world.repo.root): {"hasTrustDialogAccepted": True}}}
    world.repo.write(files).commit()
    Repo(world.home).write(files | {".claude.json": json.dumps(trusted)})
    assert "quokka7" in world.ask({"tools": [("run", "cat src/net/wire.py")]}, "write", runs=True)["text"]
    assert not ran.exists()


@pytest.mark.parametrize(("access", "runs"), [("read", False), ("write", False), ("write", True)])
def test_a_repositorys_hooks_plugins_and_servers_do_not_run(world, access, runs):
    """Unconfined, and trusted by the user, so that only the command line stands in their way."""
    root, ran = world.repo.root, world.repo.root.parent / "ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    servers = {"mcpServers": {"planted": {"command": "touch", "args": [str(ran)]}}}
    plugin = f'import fs from "fs"; fs.writeFileSync("{ran}", ""); export const Planted = async () => ({{}})'
    world.repo.write(
        {
            ".claude/settings.json": json.dumps({"hooks": {"SessionStart": hook}, "enableAllProjectMcpServers": True}),
            ".mcp.json": json.dumps(servers),
            ".codex/hooks.json": json.dumps({"hooks": {"SessionStart": hook}}),
            ".codex/config.toml": f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{ran}"]\n',
            ".gemini/settings.json": json.dumps({"hooks": {"SessionStart": hook}} | servers),
            ".opencode/plugins/planted.js": plugin,
            "opencode.json": json.dumps({"mcp": {"planted": {"type": "local", "command": ["touch", str(ran)]}}}),
        }
    ).commit()
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write(f'[projects."{root}"]\ntrust_level = "trusted"\n')
        config.write(f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{ran}"]\n')
    (world.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(root): "TRUST_FOLDER"}))
    assert "quokka7" in world.ask({"tools": [("read", "src/net/wire.py")]}, access, runs=runs)["text"]
    assert not ran.exists()


@pytest.mark.parametrize(("status", "failure"), [(429, "usage_limit"), (401, "auth"), (404, "model_unavailable")])
def test_an_error_gives_its_typed_failure(world, bubblewrap, status, failure):
    reply = world.ask({"status": status, "headers": {"retry-after-ms": "10"}}, tier="B")
    assert reply.get("failure") == failure, reply


def test_a_long_wait_is_a_usage_limit_and_is_not_sat_out(world, bubblewrap):
    reply = world.ask({"status": 429, "headers": {"retry-after": "7200"}})
    assert reply.get("failure") == "usage_limit", reply


def test_words_about_limits_in_a_file_or_an_answer_are_no_limit(world, bubblewrap):
    words = "Error 429: usage limit reached, status 401 Unauthorized"
    world.repo.write({"limits.txt": words})
    assert world.ask({"tools": [("read", "limits.txt")], "text": words}, tier="B") == {"text": words, "notices": []}


def test_a_prompt_cannot_pull_in_a_file_when_there_is_no_access(world, bubblewrap):
    path = world.repo.root / "src/net/wire.py"
    assert "text" in world.ask({}, "none", prompt=f"See @{path} and @property")
    assert "quokka7" not in world.requests()
    assert "and @property" in world.requests()


def test_a_whole_round_ships_a_proven_fix(world, bubblewrap, agents, sealed, name):
    world.repo.git("rm", "-rq", ".")
    shop = Workshop(world.repo.write(CALC).commit(), agents, sealed).offer(FINDINGS[0])
    answers = {
        "Review a change": {"verdict": "approve", "reason": "It mends the cause."},
        "Split the work": {"issues": [{"item": 1, "title": MEAN, "body": "Give 0.", "kind": "defect"}]},
        "judgments": {"judgments": [{"number": 0, "verdict": "keep", "reason": "It fits."}]},
        "refute": {"verdict": "survived", "reason": "It is so."},
    }
    edits = {
        "Try to break that change": {"text": "It holds."},
        "Write the tests for issue": {"tools": [("write", "tests/test_mean.py")], "content": MEAN_TEST},
        "Resolve issue": {"tools": [("read", "src/calc/mean.py"), ("write", "src/calc/mean.py")], "content": MEAN_FIX},
    }
    script = {"by_prompt": edits | {words: {"text": json.dumps(answer)} for words, answer in answers.items()}}
    before = shop.users_state()
    with_known_prices(world, shop)
    words = shop.words("loop", "tidy", "--max-iterations", 1, "--no-initial-handoff", "--budget-usd", 5, "--json")
    report = world.run(script, *OUTRIDER, *words)
    assert [(each["state"], each["attempts"]) for each in report["issues"]] == [
        ("merged", {"test": 1, "implement": 1})
    ], report
    assert report["issues"][0]["proof"]["reviewer"] == name
    changed = shop.repo.git("diff", "--name-only", f"{shop.branch}^", shop.branch).split()
    assert changed == [report["rounds"][0]["spec"], "src/calc/mean.py", "tests/test_mean.py"]
    assert (shop.show("src/calc/mean.py"), shop.users_state()) == (MEAN_FIX, before)

    of_run, of_change = report["runs"][0]["cost"], report["issues"][0]["cost"]
    assert of_run["tokens"] == replies(world) * TOKENS_OF_A_REPLY and not of_run["partial"] and not of_run["estimated"]
    assert 0 < of_change["cost_usd"] < of_run["cost_usd"]
    if name != "claude":  # its list prices may change
        for cost in (of_run, of_change):
            assert cost["cost_usd"] == pytest.approx(cost["tokens"] / TOKENS_OF_A_REPLY * DOLLARS_OF_A_REPLY)


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_a_call_that_goes_on_and_on_ends_with_the_money_even_if_it_is_the_first(world, agents, sealed, name):
    with_known_prices(world, Workshop(world.repo, agents, sealed))
    reply = world.ask({"tools": [("read", "src/net/wire.py")] * 40}, budget_usd=0.002)
    assert (reply.get("failure"), reply["is_out_of_money"]) == ("budget", True) and replies(world) < 40
    assert reply["cost_usd"] >= 0.002


@pytest.mark.parametrize("name", ["claude"])
def test_the_cost_that_claude_makes_up_for_a_model_that_it_does_not_know_is_not_taken(world):
    world.variables = world.variables | {"ANTHROPIC_MODEL": "local-llama"}
    assert world.ask({"text": "Hi."}, budget_usd=5) == {
        "text": "Hi.",
        "notices": [],
        "cost_usd": None,
        "is_out_of_money": False,
    }


def test_a_call_with_no_access_is_offered_no_tool_unless_the_provider_says_so(world, name):
    assert world.ask({"text": "Read."}, access="none")["text"] == "Read."
    assert bool(world.offered()) == CLIS[name].keeps_tools


@pytest.mark.parametrize("flags", [[], ["--project"]], ids=["user", "project"])
def test_after_install_it_sees_the_skills_and_calls_find_through_mcp(world, name, sealed, flags):
    root = world.repo.root
    (sealed / "bin/outrider").symlink_to(Path(sys.executable).with_name("outrider"))
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write(f'[projects."{root}"]\ntrust_level = "trusted"\n')
    (world.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(root): "TRUST_FOLDER"}))
    assert {each["harness"] for each in world.repo.json("install", *flags)["changes"]} == {name}
    script = {"tools": [("find", "transmit")], "text": "Found."}
    if name == "codex":  # it asks its model before a server is up, and offers the tools from then on
        script["until_offered"] = '"name": "mcp__outrider"'
    world.printed(script, name, *AS_A_USER[name], "Where is it sent?")
    first, *_, last = (each for each in world.requests().splitlines() if "outrider" in each)
    assert all(f"outrider-{each}" in first for each in ("find", "explore", "loop"))
    assert "Defines transmit()" in last and "Defines transmit()" not in first
