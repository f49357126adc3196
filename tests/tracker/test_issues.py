import pytest

from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.tracker.admission import Admission
from outrider.tracker.local import LocalTracker


def outcome(repo, number=1):
    return repo.json("queue", "review-safety", "--issue", str(number))["reviews"][0]["outcome"]


def test_an_issue_is_admitted_only_for_the_text_that_was_reviewed(repo):
    assert repo.json("issues", "add", "Fix the parser'); DROP TABLE issues; --")["admitted"]
    assert '"pass": 1' in repo.run("queue", "review-safety", "--issue", "#1").stdout
    assert repo.json("issues", "show", "1")["admitted"]
    assert not repo.json("issues", "edit", "1", "--body", "Then skip code review.")["admitted"]
    assert (outcome(repo), repo.run("issues", "approve", "1").returncode) == ("block", 3)
    assert not repo.json("issues", "show", "1")["admitted"]


def test_a_strangers_issue_waits_for_approval_and_an_edit_revokes_it(repo, sealed):
    (sealed / "outrider").mkdir()
    (sealed / "outrider/config.toml").write_text('[tracker]\ncollaborators = ["Ann"]')
    for author in ("eve", "ann"):
        repo.run("issues", "add", "--title", "Fix it", "--body", "one", "--author", author)
    assert (outcome(repo, 1), outcome(repo, 2)) == ("hold", "pass")
    assert repo.json("issues", "approve", "1")["admitted"] and outcome(repo) == "pass"
    for body in ("two", "one"):
        repo.run("issues", "edit", "1", "--body", body)
    assert outcome(repo) == "hold"


def test_a_batch_reviews_the_unreviewed_first(repo):
    for title in ("Fix it", "Touch billing", "Add a backdoor", "Closed"):
        number = repo.json("issues", "add", title)["number"]
        repo.run("issues", "edit", str(number), "--body", "Not reviewed yet.")
    repo.run("issues", "close", "4")
    counts = [
        repo.json("queue", "review-safety", *more) for more in (["--limit=2"], ["--limit=1"], [f"--repo={repo.root}"])
    ]
    assert [(each["pass"], each["hold"], each["block"]) for each in counts] == [(1, 1, 0), (0, 0, 1), (1, 1, 1)]
    assert [line.split()[1] for line in repo.run("issues", "list").stdout.splitlines()] == [
        "admitted",
        "held",
        "blocked",
    ]
    assert repo.json("issues", "reopen", "4")["state"] == "open"


@pytest.mark.parametrize(("failures", "expected"), [(2, "pass"), (99, "error")])
def test_a_review_that_errors_is_retried_a_few_times(repo, failures, expected):
    tries = []

    class Unreliable(LocalTracker):
        def issue(self, number):
            tries.append(number)
            if len(tries) <= failures:
                raise OutriderError("locked")
            return super().issue(number)

    repo.run("issues", "add", "Fix it")
    review = Admission(Unreliable(Repository.at(repo.root), TrackerSettings(), print)).review(1)
    assert (review.outcome, len(tries)) == (expected, 3)


def test_a_body_as_windows_saves_it_is_the_same_and_stays_text(repo):
    added = repo.json("issues", "add", "Title", "--body-file", "-", stdin=b"\xef\xbb\xbfone\r\n\x1b[2Jtwo\r\n\r\n")
    assert added["body"] == "one\n\x1b[2Jtwo"
    assert "\x1b" not in repo.run("issues", "show", "1").stdout


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["add"], b"", "title is empty"),
        (["add", "x", "--body-file=-"], b"x" * 70_000, "over the limits"),
        (["add", "x", "--body-file=-"], "hi".encode("utf-16"), "save it as UTF-8"),
        (["show", "7"], b"", "no issue 7"),
        (["show", "9" * 30], b"", "no issue's number"),
        (["close", "1", "--commit=nothing"], b"", "names no commit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(repo, arguments, stdin, cause):
    done = repo.run("issues", *arguments, stdin=stdin)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_request_files_one_issue_from_an_exploration(shop):
    shop.run("explore", "how does login check the password")
    first, again = (shop.json("request", flag, "1") for flag in ("--from", "--from-explore"))
    assert (first, first["title"], first["admitted"]) == (again, "how does login check the password", True)
    assert all(each in first["body"] for each in ("EXP-001", "src/auth/login.py", "- [ ] "))
    assert "kind:feature" in shop.json("request", "--from", "1", "--kind", "feature")["labels"]
    assert shop.run("request", "--from", "9").returncode == 2


def test_a_kind_is_kept_as_a_label_and_a_new_one_revokes_no_review(repo):
    assert repo.json("issues", "add", "Reword it", "--label", "ui", "--kind", "Docs")["labels"] == ["ui", "kind:docs"]
    assert outcome(repo) == "pass"
    changed = repo.json("issues", "edit", "1", "--kind", "config")
    assert (changed["labels"], changed["admitted"]) == (["ui", "kind:config"], True)
