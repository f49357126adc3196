"""`install`, `update` and `uninstall`, on files as users have them."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from outrider.cli.group import outrider
from outrider.index.meaning.model import is_fetched
from outrider.setup.harnesses import json_text, skill_text
from support import OUTRIDER

ALL = ("--harness", "claude", "codex", "gemini", "opencode")
CONFIGS = {
    ".claude.json": '{\n\t"theme": "dark",\n\t"mcpServers": {},\n\t"projects": {"/a": {"mcpServers": {"x": {}}}}\n}',
    ".codex/config.toml": '# mine\nmodel = "m"  # best\n\n[mcp_servers.docs]\ncommand = "d"\n\n# last\n[tui]\na = 1',
    ".gemini/settings.json": '{ // mine\n  "mcpServers": {\n    /* a */ "a": {"url": "http://x//y"} // last\n  }\n}\n',
    ".config/opencode/opencode.jsonc": '// mine\n{"model": "é", "share": "disabled",}\n',
}


@pytest.fixture
def home(sealed):
    return sealed / "home"


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def contents(folder):
    found = (each for each in folder.rglob("*") if ".git" not in each.parts)
    return {each: each.is_file() and (each.read_bytes(), each.stat().st_mode) for each in found}


def actions(repo, *words):
    return {(each["harness"], each["item"]): each["action"] for each in repo.json(*words)["changes"]}


def server_in(path):
    text = path.read_text("utf-8-sig")
    settings = tomllib.loads(text) if path.suffix == ".toml" else json_text.load(text)
    return next(settings[key] for key in ("mcpServers", "mcp_servers", "mcp") if key in settings)["outrider"]


@pytest.mark.parametrize("form", ["absent", "plain", "windows"])
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(repo, home, form):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in CONFIGS.items()}
    fill(home, {"absent": {}, "plain": CONFIGS, "windows": saved}[form])
    before = contents(home)
    assert set(actions(repo, "install", *ALL, "--dry-run").values()) == {"added"}
    assert contents(home) == before

    assert list(actions(repo, "install", *ALL).values()) == ["added"] * 16
    installed = contents(home)
    assert len(list(home.rglob("skills/outrider-*/SKILL.md"))) == 12
    for name in CONFIGS:
        entry = server_in(home / (name.removesuffix("c") if form == "absent" else name))
        program, *arguments = entry["command"] if "args" not in entry else [entry["command"], *entry["args"]]
        assert os.access(program, os.X_OK) and arguments[-2:] == ["mcp", "--text"]
    assert set(actions(repo, "install", *ALL).values()) == set(actions(repo, "update").values()) == {"unchanged"}
    assert set(actions(repo, "uninstall", "--dry-run").values()) == {"removed"}
    assert contents(home) == installed

    assert list(actions(repo, "uninstall").values()) == ["removed"] * 16
    assert contents(home) == before
    assert repo.run("uninstall").stdout == "Nothing is installed. For a repository's own, add --project.\n"


def test_only_the_clis_on_path_are_found_and_none_is_run(repo, home, sealed, monkeypatch):
    done = repo.run("install")
    assert done.returncode == 2 and "--harness" in done.stderr
    assert "choose from claude, codex" in repo.run("install", "--harness", "emacs").stderr
    (sealed / "bin/codex").write_text(f"#!/bin/sh\n: > {home}/ran\n")
    (sealed / "bin/codex").chmod(0o755)
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    assert {harness for harness, _ in actions(repo, "install")} == {"codex"}
    assert {each.name for each in home.iterdir()} == {".gitconfig", "elsewhere"}
    assert {harness for harness, _ in actions(repo, "install", "--harness", "Gemini,CLAUDE")} == {"gemini", "claude"}


def editor_configs(home):
    settings = "Library/Application Support" if sys.platform == "darwin" else ".config"
    return home / ".cursor/mcp.json", home / settings / "Code/User/mcp.json"


def test_editors_are_found_by_their_folders_told_which_project_is_open_and_restored(repo, home):
    cursor, vscode = editor_configs(home)
    saved = '\ufeff{\r\n\t// mine\r\n\t"inputs": [],\r\n\t"servers": {"docs": {"type": "http"},},\r\n}'
    fill(home, {cursor: '{"mcpServers": {"docs": {"command": "d"}}, "other": 1}', vscode: saved})
    before = contents(home)

    def doctor():
        return next(each["detail"] for each in repo.json("doctor")["checks"] if each["name"] == "mcp")

    assert (doctor(), contents(home)) == ("not registered in cursor, vscode", before)
    assert {harness for harness, _ in actions(repo, "install")} == {"cursor", "vscode"}
    for config, table in ((cursor, "mcpServers"), (vscode, "servers")):
        entry = json_text.load(config.read_text("utf-8-sig"))[table]["outrider"]
        assert (entry["type"], entry["args"][-4:]) == ("stdio", ["mcp", "--text", "-C", "${workspaceFolder}"])
    assert {each.parts[-4] for each in home.rglob("SKILL.md")} == {".cursor", ".copilot"}
    assert set(actions(repo, "install").values()) == set(actions(repo, "update").values()) == {"unchanged"}
    assert doctor() == "registered in cursor, vscode"
    repo.run("uninstall")
    assert contents(home) == before


def test_an_editor_gets_a_projects_files_and_keeps_the_folder_that_the_user_named(repo):
    before = contents(repo.root)
    repo.run("install", "--harness", "cursor", "vscode", "--project")
    assert {each.parts[-4] for each in repo.root.rglob("SKILL.md")} == {".cursor", ".github"}
    assert server_in(repo.root / ".cursor/mcp.json")["command"] == "outrider"
    config = repo.root / ".vscode/mcp.json"
    config.write_text(config.read_text().replace("${workspaceFolder}", "${workspaceFolder:api}"))
    assert actions(repo, "update", "--project")["vscode", "mcp"] == "unchanged"
    repo.run("uninstall", "--project")
    assert contents(repo.root) == before


@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_entry_of_an_earlier_release_is_recognised_updated_and_removed(repo, home, sealed, is_recorded):
    (home / ".cursor").mkdir()
    repo.run("install", *ALL, "cursor")
    configs = [home / name.removesuffix("c") for name in (*CONFIGS, ".cursor/mcp.json")]
    current = [server_in(config) for config in configs]

    def make_older():
        for config in configs:
            config.write_text(re.sub(r',\s*"--text"', "", config.read_text()))
        if not is_recorded:
            for record in list(sealed.rglob("installed.json")):
                record.unlink()

    def of_servers(command):
        return [action for (_, item), action in actions(repo, command).items() if item == "mcp"]

    make_older()
    (check,) = (check for check in repo.json("doctor")["checks"] if check["name"] == "mcp")
    assert check["detail"] == "registered without --text in cursor"
    assert of_servers("update") == ["updated"] * 5
    assert [server_in(config) for config in configs] == current
    make_older()
    assert of_servers("uninstall") == ["removed"] * 5


def test_what_the_user_adds_later_survives_and_a_moved_program_is_followed(repo, home):
    repo.run("install", *ALL)
    codex, claude = home / ".codex/config.toml", home / ".claude.json"
    program = server_in(codex)["command"]
    theirs = '\n# about the tui\n[tui]\ntheme = "x"\n'
    codex.write_text(codex.read_text().replace(program, "/old").replace("= 3600", "= 99 # mine") + theirs)
    entry = server_in(claude) | {"command": "/old", "env": {"KEY": "hunter2"}}
    claude.write_text(json.dumps({"mcpServers": {"docs": {}, "outrider": entry}, "userID": "7"}))
    done = repo.run("update")
    assert f"-command: /old\n+command: {program}\n" in done.stdout and "hunter2" not in done.stdout
    assert (server_in(codex)["command"], server_in(codex)["tool_timeout_sec"]) == (program, 99)
    assert server_in(claude) == entry | {"command": program}
    repo.run("uninstall")
    assert (codex.read_text(), json.loads(claude.read_text())) == (theirs, {"mcpServers": {"docs": {}}, "userID": "7"})


@pytest.mark.parametrize(
    "text", ['mcp_servers = { docs = { command = "d" } }\n', 'mcp_servers.docs.command = "d"\n', "[mcp_servers]\n"]
)
def test_toml_in_its_other_forms_keeps_its_settings(repo, home, text):
    fill(home, {".codex/config.toml": text})
    assert actions(repo, "install", "--harness", "codex")["codex", "mcp"] == "added"
    assert server_in(home / ".codex/config.toml")["args"][-2:] == ["mcp", "--text"]
    assert actions(repo, "uninstall")["codex", "mcp"] == "removed"
    assert tomllib.loads((home / ".codex/config.toml").read_text()) == tomllib.loads(text)


def test_a_file_that_cannot_be_parsed_is_left_alone_and_the_rest_goes_on(repo, home):
    broken = {
        ".claude.json": '{"a": ',
        ".codex/config.toml": b"a = '\xff'",
        ".gemini/settings.json": '{"mcpServers": 1}',
    }
    fill(home, broken)
    before = {path: data for path, data in contents(home).items() if data}
    done = repo.run("install", *ALL)
    assert done.returncode == 1 and all(str(home / name) in done.stderr for name in broken)
    assert "line 1 column 7" in done.stdout
    assert before.items() <= contents(home).items()
    assert server_in(home / ".config/opencode/opencode.json")["type"] == "local"


def test_a_server_or_skill_of_the_users_own_is_never_touched(repo, home):
    own = {".claude.json": '{"mcpServers": {"outrider": {"command": "x"}}}'}
    fill(home, own | {".claude/skills/outrider-find/SKILL.md": "Mine."})
    before = contents(home)
    for command in ("install", "update", "uninstall"):
        found = actions(repo, command, "--harness", "claude")
        assert found["claude", "mcp"] == found["claude", "outrider-find"] == "kept"
    assert contents(home) == before


def test_update_shows_the_diff_and_backs_up_only_what_was_edited(repo, home):
    done = repo.run("update")
    assert done.returncode == 1 and "run `outrider install`" in done.stderr
    repo.run("install", "--harness", "gemini")
    find, explore, loop = (home / ".gemini/skills" / name / "SKILL.md" for name in skill_text.SKILLS)
    current = find.read_text()
    find.write_text(current + "My line.\n")
    older = "An older release.\n"
    explore.write_text(older + re.sub(r"\[\w+\]", f"[{skill_text._hash(older)}]", current[current.index("\n<!--") :]))
    loop.write_text("All mine now.")
    assert actions(repo, "install", "--harness", "gemini", "--dry-run")["gemini", "outrider-find"] == "kept"

    done = repo.run("update")
    assert "\n-My line.\n" in done.stdout and "\n-An older release.\n" in done.stdout and "git pull" in done.stdout
    assert find.read_text() == current
    backups = {each.parent.name: each.read_text() for each in home.rglob("*.bak")}
    assert backups == {"outrider-find": current + "My line.\n", "outrider-loop": "All mine now."}
    find.write_text("Again.")
    repo.run("uninstall")
    assert sorted(each.read_text()[-6:] for each in find.parent.iterdir()) == ["Again.", "line.\n"]


def test_comments_and_arguments_that_the_user_adds_are_kept(repo, home):
    repo.run("install", *ALL)
    codex, claude, opencode = (
        home / ".codex/config.toml",
        home / ".claude.json",
        home / ".config/opencode/opencode.json",
    )
    later = '# [mcp_servers.old]\n[tui]\na = 1\n[mcp_servers.outrider.env]\nA = "1"\n# notes\n[profiles.p]\n'
    codex.write_text(codex.read_text().replace("outrider]", "outrider] # search") + later)
    tuned = server_in(claude) | {"args": [*server_in(claude)["args"], "-C", "/mine"]}
    claude.write_text(json.dumps({"mcpServers": {"outrider": tuned | {"command": "/old"}}}))
    opencode.write_text(remote := '{"mcp": {"outrider": {"type": "remote", "url": "http://127.0.0.1/mcp"}}}')
    repo.run("install", *ALL)
    assert server_in(claude) == tuned
    repo.run("uninstall")
    assert (codex.read_text(), opencode.read_text()) == (re.sub(r"\[mcp.*env]\nA.*\n", "", later), remote)


def test_uninstall_finds_a_config_that_was_linked_or_got_a_sibling(repo, home):
    fill(home, {".config/opencode/opencode.jsonc": "// nothing yet", "dotfiles/README": ""})
    repo.run("install", *ALL)
    (home / ".claude.json").rename(home / "dotfiles/claude.json")
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    fill(home, {".config/opencode/opencode.json": "{}"})
    repo.run("uninstall")
    assert (home / ".claude.json").is_symlink() and json.loads((home / "dotfiles/claude.json").read_text()) == {}
    assert (home / ".config/opencode/opencode.jsonc").read_text() == "// nothing yet\n{}\n"


def test_nothing_is_changed_where_it_could_not_be_recorded_or_was_not_meant(repo, home, sealed):
    fill(home, {".claude.json": "{}"})
    before = contents(home)
    assert "needs --project" in repo.run("install", *ALL, "-C", str(repo.root)).stderr
    assert "no project" in repo.run("install", *ALL, "--project", "-C", str(home)).stderr
    (sealed / "outrider").write_text("")
    assert "installed.json can't be written" in repo.run("install", *ALL).stderr
    assert contents(home) == before


@pytest.mark.system
def test_the_model_is_offered_in_a_terminal_and_only_named_elsewhere(repo):
    piped = repo.run("install", "--harness", "claude", stdin=b"y\n")
    assert (piped.returncode, piped.stderr.count("index --meaning"), "[y/N]" in piped.stdout) == (0, 1, False)
    ours, theirs = pty.openpty()
    os.write(ours, b"\n")
    command = [*OUTRIDER, "install", "--harness", "claude"]
    subprocess.run(command, cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs, check=True, timeout=60)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"[y/N]" in terminal.read(65536)
    assert not is_fetched()


def test_a_linked_config_stays_a_link(repo, home):
    fill(home, {"dotfiles/claude.json": "{}"})
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    repo.run("install", "--harness", "claude")
    assert (home / ".claude.json").is_symlink() and server_in(home / "dotfiles/claude.json")


def test_a_project_gets_files_that_fit_every_machine_and_no_link_leads_out(repo, home, sealed):
    before = contents(home), contents(repo.root)
    repo.run("install", *ALL, "--project")
    assert server_in(repo.root / ".mcp.json")["command"] == "outrider"
    assert {each.name for each in repo.root.iterdir()} == {
        ".git", ".mcp.json", ".claude", ".codex", ".gemini", ".opencode", "opencode.json",
    }  # fmt: skip
    assert actions(repo, "uninstall") == {}
    repo.run("uninstall", "--project")
    assert (contents(home), contents(repo.root)) == before
    (repo.root / ".gemini").symlink_to(home)
    assert set(actions(repo, "install", "--harness", "gemini", "--project").values()) == {"failed"}
    assert contents(home) == before[0]


@pytest.mark.parametrize("name", skill_text.SKILLS)
def test_a_skill_has_valid_front_matter_and_names_only_commands_and_flags_that_exist(name):
    text = skill_text.rendered(name)
    front = yaml.safe_load(text.split("---\n")[1])
    assert front["name"] == name and 0 < len(front["description"]) <= 1024
    commands = {shlex.split(each)[0] for each in re.findall(r"(?:`|^|nohup )outrider ([a-z]+)", text, re.MULTILINE)}
    assert commands and commands <= set(outrider.list_commands(None))
    flags = {flag for each in commands for option in outrider.get_command(None, each).params for flag in option.opts}
    assert set(re.findall(r"--[a-z][a-z-]+", text)) <= flags


_GAPS = st.sampled_from(["", " ", "\n  ", " // a, } note\n", '/* "x": { */'])
_VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,{}é', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
)


@given(st.dictionaries(st.sampled_from("abcd"), _VALUES), st.sampled_from("abcd"), _VALUES, st.data())
def test_editing_json_changes_one_member_and_keeps_every_comment(members, name, value, data):
    def gap():
        return data.draw(_GAPS)

    written = [f"{gap()}{json.dumps(key)}{gap()}:{gap()}{json.dumps(each)}{gap()}" for key, each in members.items()]
    trailing = "," * (bool(members) and data.draw(st.booleans()))
    text = f'{gap()}{{"table": {{{",".join(written)}{trailing}{gap()}}}}}'
    added, removed = json_text.put(text, ["table", name], value), json_text.remove(text, ["table", name])
    assert json_text.load(added) == {"table": members | {name: value}}
    assert json_text.load(removed) == {"table": {key: each for key, each in members.items() if key != name}}
    assert added.count("note") == text.count("note")
    if name not in members and members:
        assert json_text.remove(added, ["table", name]) == text
