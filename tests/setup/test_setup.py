"""`doctor` and `init`."""

import re


def checks(repo, *flags):
    return {each["name"]: each for each in repo.json("doctor", *flags)["checks"]}


def test_doctor_on_a_bare_machine_gives_remedies_and_changes_nothing(shop, agents, sealed):
    for program in (sealed / "bin").iterdir():
        if program.name != "git":
            program.unlink()
    found = checks(shop)
    assert {name: each["status"] for name, each in found.items()} == {
        **dict.fromkeys(["git", "tracker"], "ok"),
        **dict.fromkeys(["index", "config", "claude", "codex", "gemini", "opencode", "mcp"], "absent"),
        **dict.fromkeys(["notices", "awake"], "absent"),
        **dict.fromkeys(["confinement", "tests", "agents"], "warning"),
    }
    assert all(each["remedy"] for each in found.values() if each["status"] != "ok")
    assert (shop.run("doctor").returncode, (shop.root / ".outrider").exists()) == (0, False)
    shop.run("index")
    assert checks(shop)["index"]["status"] == "ok"


def test_doctor_calls_an_agent_only_with_ping(shop, agents, bubblewrap):
    agents.add("good").add("spent", "sys.exit(75)").configure('[agents.gone]\ncommand = ["no-such-program"]')
    found = checks(shop)
    assert [found[name]["status"] for name in ("confinement", "good", "spent", "gone")] == ["ok", "ok", "ok", "problem"]
    assert agents.calls() == []
    done = shop.run("doctor", "--ping")
    assert (done.returncode, "ping failed (usage_limit)" in done.stdout, "answered in" in done.stdout) == (
        1,
        True,
        True,
    )
    assert [each["environment"]["OUTRIDER_ACCESS"] for each in agents.calls("ping")] == ["none", "none"]


def test_doctor_reports_a_bad_config_and_missing_git(shop, sealed):
    assert "deadline_ms" in checks(shop.write({".outrider/config.toml": "explore.deadline_ms = 0"}))["config"]["detail"]
    (sealed / "bin/git").unlink()
    assert checks(shop)["git"]["status"] == "problem"


def test_init_writes_what_it_found_and_every_line_of_it_is_valid(shop, agents):
    agents.add("mine")
    assert shop.json("init")["agents"] == ["mine"]
    path = shop.root / ".outrider/config.toml"
    assert shop.git("status", "--porcelain", "-uall") == "?? .outrider/config.toml\n"
    assert shop.run("trust").stdout.startswith("Nothing in")
    path.write_text(edited := re.sub(r'^# (?=\[|[\w"]+ = )', "", path.read_text(), flags=re.M))
    done = shop.run("trust")
    assert (done.returncode, done.stderr) == (0, "")
    assert (shop.run("init").returncode, path.read_text()) == (2, edited)
    shop.run("init", "--force")
    assert path.with_suffix(".toml.bak").read_text() == edited
