"""Notices of a run's end, failure or question, and the machine kept awake meanwhile."""

import json
import shlex
import signal
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hunting import FINDS_MEAN
from loopback import Server
from looping import CLAMP, FINDINGS, MEAN
from outrider.cli.noticing import noticed
from outrider.loop.notices.notifier import Notifier
from outrider.loop.notices.webhook import Webhook, payload
from outrider.loop.notices.wording import event_for, notice
from outrider.loop.statuses import Status
from scripted import eventually

TOKEN = "T0ken4TheWebhook9Only"
SECRET = "ghp_" + "a1B2" * 9
HOSTILE = f'-u critical" & do shell script "x" $(touch ran) `touch ran` <b>@everyone</b> <!channel> \\074 {SECRET}'


class Receiver(Server):
    def __init__(self):
        super().__init__()
        self.address, self.posts, self.answers = f"{self.url}/hooks/{TOKEN}", [], []

    def respond(self, method, path, headers, body):
        self.posts.append(json.loads(body))
        if (answer := self.answers.pop(0) if self.answers else (204, {}, "")) == "hang":
            self.closing.wait()
        return answer

    @property
    def events(self):
        return [post["event"] for post in self.posts]


@pytest.fixture
def receiver():
    yield (server := Receiver())
    server.close()


@pytest.fixture
def told(calc, receiver):
    return calc.configure(notify=f'[notify]\nwebhook = "{receiver.address}"')


def stand_in(sealed, name, then=""):
    """A program that keeps its arguments in the file that this gives."""
    log, program = sealed / f"{name}.json", sealed / "bin" / name
    script = f"import json, os, sys\nopen({str(log)!r}, 'w').write(json.dumps([os.getpid(), *sys.argv[1:]]))\n{then}"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-ISc", script])} "$@"\n')
    program.chmod(0o755)
    return log


def arguments(log):
    return json.loads(log.read_text())[1:]


def send(folder, text="It is done.", event="ended", internet=False):
    """Gives the warnings."""
    warnings = []
    with noticed(Notifier("loop", folder, internet, warnings.append)) as notifier:
        notifier.send(notice(event, folder, "news", [text], command="loop"))
    return warnings


def test_hostile_text_stays_text_on_every_channel(tmp_path, repo, agents, sealed, receiver):
    desktop = stand_in(sealed, "notify-send")
    command = 'printf "%s\\n" "$OUTRIDER_EVENT" "$OUTRIDER_MESSAGE" > got; read -r line; printf %s "$line" > got.json'
    agents.configure(f'[notify]\nwebhook = "{receiver.address}"\ncommand = {json.dumps(command)}')
    assert send(repo.root, f"{HOSTILE}\n\0 {receiver.address} {TOKEN}") == []

    text = HOSTILE.replace(SECRET, "[masked]") + r" \x00 [masked] [masked]"
    assert (sealed / "home/got").read_text() == f"ended\n{text}\n" and not [
        *sealed.rglob("ran"),
        *tmp_path.rglob("ran"),
    ]
    assert json.loads((sealed / "home/got.json").read_text())["message"] == text
    *options, title, body = arguments(desktop)
    assert (options, title) == (["--app-name=Outrider", "--"], "Outrider in repo: news")
    assert r"&lt;b&gt;@everyone&lt;/b&gt; &lt;!channel&gt; \\074" in body
    (post,) = receiver.posts
    assert post["message"].replace("\u200b", "") == text and post["allowed_mentions"] == {"parse": []}
    assert "&lt;!channel&gt;" in post["text"] and "@everyone" not in json.dumps(post)


def test_on_macos_the_text_is_no_part_of_the_script(repo, sealed, monkeypatch):
    log = stand_in(sealed, "osascript")
    monkeypatch.setattr(sys, "platform", "darwin")
    send(repo.root, HOSTILE)
    *script, dashes, _, body = arguments(log)
    assert dashes == "--" and body.startswith('-u critical" & do shell') and "shell" not in " ".join(script)


@given(st.lists(st.text("@<>&\\*`[]!everyone \n\ud800é🙂", max_size=900), max_size=8))
def test_any_text_fits_a_chat_and_mentions_no_one(lines):
    post = payload(notice("ended", None, "news", lines, command="loop"))
    sent = json.dumps(post, ensure_ascii=False).encode().decode()
    assert len(post["content"]) <= 2000 and not set(post["text"]) & set("<>") and "@e" not in sent


@pytest.mark.parametrize(
    ("answer", "why"),
    [((404, {}, TOKEN), "HTTP 404"), ((307, "elsewhere", ""), "no redirect is followed"), ("hang", "not answered")],
)
def test_a_webhook_that_fails_gives_a_warning_without_its_address(repo, agents, receiver, site, answer, why):
    receiver.answers = [(307, {"Location": site.url}, "") if answer[0] == 307 else answer]
    agents.configure(f'[notify]\nwebhook = "{receiver.address}"\ntimeout_sec = {2 if answer == "hang" else 30}')
    (warning,) = send(repo.root)
    assert why in warning and TOKEN not in warning and site.requests == []


def test_a_busy_webhook_is_tried_again(repo, agents, receiver):
    receiver.answers = [(503, {}, "")]
    agents.configure(f'[notify]\nwebhook = "{receiver.address}"')
    assert send(repo.root) == [] and receiver.events == ["ended", "ended"]


@pytest.mark.parametrize(("command", "why"), [("echo no >&2; exit 4", "status 4: no"), ("/bin/sleep 99", "not ended")])
def test_a_command_that_fails_or_hangs_does_not_hold_up_the_others(repo, agents, sealed, command, why):
    desktop = stand_in(sealed, "notify-send")
    agents.configure(f'[notify]\ncommand = "{command}"\ntimeout_sec = {2 if "sleep" in command else 30}')
    (warning,) = send(repo.root)
    assert why in warning and arguments(desktop)[-1] == "It is done."


def test_a_desktop_that_fails_is_news_only_if_it_was_asked_for(repo, agents, sealed):
    log = stand_in(sealed, "notify-send", "sys.exit('no bus')")
    assert send(repo.root) == [] and log.exists()
    log.unlink()
    agents.config_file.write_text("[notify]\ndesktop = false")
    assert send(repo.root) == [] and not log.exists()
    agents.config_file.write_text("[Notify]\nDesktop = true\nevents = ['Failed']")
    assert send(repo.root) == [] and "no bus" in send(repo.root, event="failed")[0]


def test_without_the_internet_only_a_webhook_on_loopback_is_called():
    near = ["http://localhost:9/x", "HTTP://LOCALHOST/x", "http://127.0.0.2/x", "http://[::1]:9/x"]
    far = ["https://hooks.example.invalid/x", "http://127.0.0.1.example.invalid/", "http://localhost@example.invalid/"]
    assert [address for address in near + far if not Webhook(address, "", internet=False).obstacle()] == near
    assert not any(Webhook(address, "", internet=True).obstacle() for address in far)


def test_a_repository_needs_trust_and_its_script_is_not_run_once_it_has_changed(repo, receiver, monkeypatch):
    monkeypatch.setenv("TEAM_HOOK", receiver.address)
    config = '[notify]\ncommand = ". ./tell.sh"\nwebhook_env = "TEAM_HOOK"\n'
    repo.write({".outrider/config.toml": config, "tell.sh": "echo told >> log\n"})
    send(repo.root)
    assert receiver.posts == [] and not (repo.root / "log").exists()
    assert TOKEN not in repo.run("trust").stdout
    send(repo.root)
    repo.write({"tell.sh": "echo changed >> log\n"})
    send(repo.root)
    assert receiver.events == ["ended"] and (repo.root / "log").read_text() == "told\n"


def test_an_address_is_never_printed_from_a_config(repo, agents, receiver):
    repo.write({".outrider/config.toml": f'[notify]\nwebhook = "{receiver.address}"\n'})
    runs = [repo.run("trust"), repo.run("doctor", "--notify")]
    assert "notify.webhook is ignored" in runs[1].stdout and receiver.posts == []
    for mistake in (
        'notify = "{}"',
        '[notify]\nwebhook = " {}"',
        '[notify]\nwebhook_env = "{}"',
        '[notify]\nwebhook = ["{}"]',
    ):
        agents.config_file.write_text(mistake.format(receiver.address))
        runs.append(repo.run("trust"))
        assert runs[-1].returncode == 2
    assert not any(TOKEN in done.stdout + done.stderr for done in runs)


def test_doctor_tries_the_set_up_only_when_asked(repo, agents, receiver):
    def lines(*flags):
        checks = repo.json("doctor", *flags)["checks"]
        return [(check["status"], check["detail"]) for check in checks if check["name"] == "notices"]

    agents.configure("[notify]\ndesktop = false")
    assert lines() == [("absent", "no one is told when a run ends")]
    agents.configure(f'webhook = "{receiver.address}"\ncommand = "exit 3"')
    assert [status for status, _ in lines()] == ["ok", "ok"] and receiver.posts == []
    assert lines("--notify") == [
        ("problem", "command: it ended with status 3"),
        ("ok", "webhook; a test was delivered"),
    ]
    assert receiver.posts[0]["title"] == "Outrider in repo: this is a test"


def test_an_unexpected_exception_is_told_once(repo, agents, receiver):
    agents.configure(f'[notify]\nwebhook = "{receiver.address}"')
    notifier = Notifier("loop", repo.root, False, print)
    with pytest.raises(KeyError), noticed(notifier), noticed(notifier):
        raise KeyError(SECRET)
    assert [post["message"] for post in receiver.posts] == ["An unexpected KeyError: '[masked]'"]


@pytest.mark.system
def test_a_start_that_is_refused_is_told(told, receiver):
    told.run("resume", status=2)
    told.run("fleet", "loop", "missing.txt", "--no-internet", status=2)
    told.repo.write({".outrider/config.toml": "[loop"})
    told.loop(status=2)
    assert receiver.events == ["failed"] * 3
    assert [post["command"] for post in receiver.posts] == ["resume", "fleet loop", "loop"]
    assert "is not valid TOML" in receiver.posts[2]["message"]


@pytest.mark.system
def test_a_question_is_told_at_once_and_once_and_the_end_counts_this_run_alone(told, receiver, sealed):
    hold = sealed / "calls/hold"
    hold.touch()
    script = f"""
        if about({MEAN!r}) and "Zero." not in prompt:
            say({{"status": "needs-decision", "note": "Zero, or an error?"}})
        while Path({str(hold)!r}).exists():
            time.sleep(0.05)
        solve()
    """
    inhibitor = stand_in(sealed, "systemd-inhibit", "os.execv(sys.argv[-3], sys.argv[-3:])")
    process = told.agent(implement=script).file(MEAN, CLAMP).start("run")
    (asked,) = eventually(lambda: receiver.posts, 90)
    assert (asked["event"], asked["issue"]) == ("question", 1) and "Zero, or an error?" in asked["message"]

    holder = psutil.Process(json.loads(inhibitor.read_text())[0])
    assert holder.status() != psutil.STATUS_ZOMBIE and "--what=sleep" in arguments(inhibitor)
    process.send_signal(signal.SIGKILL)
    process.wait()
    eventually(lambda: not holder.is_running() or holder.status() == psutil.STATUS_ZOMBIE)

    hold.unlink()
    stand_in(sealed, "systemd-inhibit", "sys.exit('Access denied')")
    assert "may sleep during the run, as systemd-inhibit failed: Access denied" in told.run("resume").stderr
    told.run("issues", "answer", 1, "Zero.")
    inhibitor.unlink()
    told.set(keep_awake=False).run("run")
    assert not inhibitor.exists()
    assert [post["title"] for post in receiver.posts[1:]] == [
        "Outrider in repo: resume ended, 1 change shipped, 1 question for you",
        "Outrider in repo: run ended, 1 change shipped",
    ]
    assert MEAN in receiver.posts[2]["message"] and CLAMP not in receiver.posts[2]["message"]
    assert TOKEN not in json.dumps(told.agents.calls())


@pytest.mark.system
def test_a_night_that_fails_its_qa_gate_has_failed(told, receiver):
    told.configure(qa='[qa]\nrequired = ["exit 1"]').file(MEAN).run("run", "--qa-gate")
    (post,) = receiver.posts
    assert post["title"] == "Outrider in repo: run failed, 1 change shipped" and "QA: FAIL." in post["message"]


@pytest.mark.system
def test_a_pause_is_told_and_a_webhook_that_fails_changes_no_status(told, receiver):
    receiver.answers = [(500, {}, "")]
    done = told.offer(script="raise SystemExit(1)").loop(status=1)
    assert [(post["event"], post["status"]) for post in receiver.posts] == [("paused", "researchers_failed")]
    assert "Next: outrider resume -C" in receiver.posts[0]["message"]
    assert "webhook was not delivered: it answered with HTTP 500" in done.stderr and "Paused, since" in done.stderr


@pytest.mark.system
def test_a_hunt_tells_what_is_new_and_that_it_could_not_start(told, receiver):
    told.agent(hunt=FINDS_MEAN).run("hunt", "--fail-on", "nicety", status=1)
    told.run("hunt")
    told.run("hunt", "--leads")
    told.run("hunt", "--since", "no-such-branch", status=2)
    assert [post["title"].partition(": ")[2] for post in receiver.posts] == [
        "hunt ended, 1 new finding",
        "hunt ended, 0 new findings",
        "hunt failed",
    ]
    assert MEAN in receiver.posts[0]["message"] and MEAN not in receiver.posts[1]["message"]


@pytest.mark.system
def test_one_cycle_tells_what_it_filed_or_that_it_failed_but_not_that_it_was_dry(told, receiver):
    for _ in range(2):
        told.offer(*FINDINGS).run("loop", "--once")
    told.offer(script="raise SystemExit(1)").run("loop", "--once", status=1)
    filed, failed = receiver.posts
    assert filed["title"].endswith("loop ended, 2 issues filed") and CLAMP in filed["message"]
    assert failed["event"] == "failed" and "every researcher failed" in failed["message"]


def test_a_run_that_waits_for_a_review_needs_a_decision():
    assert [event_for(status, False) for status in (Status.MAX_UNREVIEWED, Status.ROUND_CAP)] == ["paused", "ended"]
