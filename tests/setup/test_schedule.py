"""`outrider schedule`: its units are read back by systemd itself, and by a plist parser."""

import json
import plistlib
import re
import shlex
import shutil
import signal
import subprocess
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from looping import MEAN
from outrider.base.errors import UsageError
from outrider.setup.schedule.times import DAYS, times_from
from scripted import eventually

ANALYZE = shutil.which("systemd-analyze")
GOAL = '100% of $HOME and ${X} in "quotes", it\'s a \\n; <&> größe %h\n\tnext line\\'
SECRET = "ghp_" + "a1B2" * 9


def planned(repo, *words, options=()):
    done = repo.run("schedule", "--at", "22:30", "--json", *options, *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("typed", "time"),
    [("22:30", (22, 30)), ("2:05", (2, 5)), ("10 PM", (22, 0)), ("12am", (0, 0)), ("12.15pm", (12, 15))],
)
def test_times_of_day(typed, time):
    assert times_from(typed, "daily")[:2] == time


@pytest.mark.parametrize(
    ("typed", "days"),
    [("Mon-Fri", "01234"), ("sat, sun", "56"), ("fri..mon", "0456"), ("weekends,Tues", "156"), ("tu - th", "123")],
)
def test_days(typed, days):
    assert times_from("1:00", typed).days == tuple(map(int, days))


@given(st.text("0129:. apm", max_size=7), st.text("montuesfri-,. ", max_size=9) | st.sampled_from(DAYS))
def test_any_time_is_valid_or_refused(at, days):
    try:
        times = times_from(at, days)
    except UsageError as error:
        assert "give --" in str(error)
    else:
        assert 0 <= times.hour < 24 and 0 <= times.minute < 60 and times.days and set(times.days) <= set(range(7))


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("--at 10 run", "no time of day"),
        ("--at 24:00 run", "no time of day"),
        ("--at 1:00 --days mon- run", "no day of the week"),
        ("--at 1:00 --name 'a b' run", "can't name a unit"),
        ("run --at 1:00", "--at is an option of schedule: put it before"),
        ("--at 1:00 loop tidy --days=sat", "--days is an option of schedule"),
        ("--at 1:00 promote", "can't be scheduled"),
        ("--at 1:00 fleet stop", "can't be scheduled"),
        ("--at 1:00 'loop goal'", "a word of its own"),
        ("--at 1:00 loop --budget-hour 6", "--budget-hours"),
        ("--at 1:00 loop --budget-usd nan", "no amount"),
        ("--at 1:00 loop --budget-usd 5", "[agents.worker.prices]"),
        ("--at 1:00 loop --base nowhere", "no branch nowhere"),
        ("--at 1:00 loop --sandbox-slug 'a b'", "slug"),
        ("--at 1:00 loop --research-sources nobody", "nobody"),
        ("--at 1:00 loop -", "no standard input"),
        ("--at 1:00 fix", "nothing to fix"),
        ("--at 1:00 fleet loop missing.txt", "missing.txt"),
        ("--at 1:00 -C / run", "not in a git repository"),
        (f"--at 1:00 loop 'use {SECRET}'", "looks like a secret"),
        ("--at 1:00 loop 'a\x1b[2J'", "control character"),
    ],
)
def test_a_mistake_is_refused_now(calc, line, why):
    done = calc.repo.run("schedule", *shlex.split(line))
    assert (done.returncode, done.stdout) == (2, "") and why in done.stderr and SECRET not in done.stderr


def test_it_writes_nothing_says_what_the_machine_lacks_and_how_to_install(shop, sealed):
    done = shop.run(
        "schedule", "--at", "22:30", "--format", "systemd", "outrider", "loop", "--research-sources", "hunt"
    )
    assert done.stdout.count("[Unit]") == 2 and "would not start. No agent" in done.stderr
    assert "systemctl --user enable --now outrider-loop-repo-" in done.stderr and "disable --now" in done.stderr
    assert not (sealed / "home/.config").exists() and not (shop.root / ".outrider").exists()


def test_a_schedule_replaces_only_that_of_the_same_command_on_the_same_folder_or_list(calc, sealed):
    calc.repo.git("clone", "-q", ".", str(other := sealed / "repo"))
    for name in ("one", "two"):
        (sealed / name).write_text(f"{other}\n")
    lines = [["run"], ["run", "-C", other], ["hunt"]]
    lines += [["fleet", command, sealed / name] for command, name in product(("loop", "discover"), ("one", "two"))]
    names = [planned(calc.repo, *map(str, words))["name"] for words in lines]
    assert len(set(names)) == len(lines)
    assert planned(calc.repo, "run", "--jobs", "1", options=["-C", str(other)])["name"] == names[1]


def test_it_warns_of_a_webhook_that_the_run_would_not_call(calc):
    calc.configure(notify='[notify]\nwebhook = "https://chat.example.invalid/hook"')
    assert "No notice" not in calc.repo.run("schedule", "--at", "1:00", "run").stderr
    said = calc.repo.run("schedule", "--at", "1:00", "run", "--no-internet").stderr
    assert "No notice will go to the webhook: with --no-internet" in said and "chat.example" not in said


def test_settings_are_carried_and_secrets_are_only_named(calc, monkeypatch):
    calc.set(pass_env=["ODD_NAME", "DATA_DIR"]).configure(notify='[notify]\nwebhook_env = "TEAM_URL"')
    plain = {"DATA_DIR": "/data", "GOFLAGS": "-mod=mod", "OUTRIDER_AGENTS": "worker", "GIT_AUTHOR_NAME": "Me"}
    secret = {
        "ODD_NAME": "hunter",
        "TEAM_URL": "https://chat.example.invalid/hunter",
        "GH_TOKEN": "hunter",
        "HTTPS_PROXY": "me:hunter@proxy.example.invalid",
        "OUTRIDER_DATABASE_URL": "postgresql://me:hunter@db.example.invalid/x",
    }
    for name, value in (plain | secret | {"UNRELATED": "hunter", "TERM": "xterm"}).items():
        monkeypatch.setenv(name, value)
    found = planned(calc.repo, "run", options=["--format", "launchd"])
    carried = plistlib.loads(found["files"][0]["text"].encode())["EnvironmentVariables"]
    assert carried.items() >= plain.items() and {"PATH", "OUTRIDER_HOME"} <= carried.keys() and "TERM" not in carried
    assert found["left_out"] == sorted(secret) and "hunter" not in json.dumps(found)


def test_systemd_reads_back_the_words_the_folder_and_the_time(calc, sealed, monkeypatch, programs):
    if not ANALYZE:
        pytest.skip("needs systemd-analyze")
    calc.repo.root = calc.repo.root.rename(calc.repo.root.with_name("it's 100% $odd"))
    monkeypatch.setenv("GOFLAGS", GOAL)
    words = ["--at", "10:30pm", "--days", "fri-mon", "--format", "systemd", "--name", "night", "loop", GOAL, ";", ""]
    programs("mkdir")
    (sealed / "bin/systemctl").write_text('#!/bin/sh\necho "$@"\n')
    (sealed / "bin/systemctl").chmod(0o755)
    script = calc.repo.run("schedule", "--script", *words).stdout
    asked = subprocess.check_output(["/bin/sh"], input=script, text=True).replace("--user ", "")
    assert asked.splitlines() == ["stop night.timer", "daemon-reload", "enable --now night.timer"]

    units = sorted(map(str, (sealed / "home/.config/systemd/user").iterdir()))
    environment = {"XDG_RUNTIME_DIR": str(sealed / "tmp"), "HOME": str(sealed / "home")}
    verify = [ANALYZE, "--user", "--man=no", "verify", *units]
    done = subprocess.run(verify, capture_output=True, text=True, env=environment)
    assert done.returncode == 0 and "night." not in done.stderr
    dump = subprocess.run(
        verify, capture_output=True, text=True, env=environment | {"SYSTEMD_LOG_LEVEL": "debug"}
    ).stdout
    assert f"WorkingDirectory: {calc.repo.root}\n" in dump and f"Environment: GOFLAGS={GOAL}\n" in dump
    assert "OnCalendar: Mon,Fri..Sun *-*-* 22:30:00" in dump
    # It shows them with C's escapes, and before it turns $$ into $.
    shown = re.search(r'Command Line: .* loop "(.*)" ";" ""\n', dump)[1]
    unescaped = re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), shown)
    assert unescaped == GOAL.replace("$", "$$")


@pytest.mark.system
def test_the_command_of_a_plist_runs_with_only_its_variables_and_a_stop_is_told(calc, sealed):
    calc.agent(implement="time.sleep(600)").configure(notify="[notify]\ncommand = 'echo \"$OUTRIDER_MESSAGE\" > told'")
    options = ["--format", "launchd", "--days", "sat,sun"]
    found = planned(calc.repo, *calc.words("fix", f"{MEAN}\n{GOAL}"), options=options)
    plist = plistlib.loads(found["files"][0]["text"].encode())
    assert plist["StartCalendarInterval"] == [{"Hour": 22, "Minute": 30, "Weekday": day} for day in (6, 0)]

    way = {"cwd": plist["WorkingDirectory"], "env": plist["EnvironmentVariables"], "stdin": subprocess.DEVNULL}
    with subprocess.Popen(plist["ProgramArguments"], **way) as process:
        try:
            assert GOAL in eventually(lambda: calc.agents.calls("implement"), 90)[0]["prompt"]
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, calc.status()["status"]) == (130, "operator_stop")
    assert "Next: outrider resume" in Path(sealed, "home/told").read_text()
