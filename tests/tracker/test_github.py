"""The GitHub tracker, through the real `gh`."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dummy_secrets import PASSWORD
from github_server import HOST, NAME, SECONDARY_LIMIT, needs_github
from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.tracker.choice import tracker_for
from outrider.tracker.github.notes import Notes, as_written, silenced, split, with_notes
from outrider.tracker.records import Draft, Origin, Setback
from proposing import APP, Desk, proposal

GITHUB = '[tracker]\nkind = "github"\ntimeout_sec = 3'


@pytest.fixture
def desk(repo, sealed, monkeypatch):
    return Desk(repo.write(APP).commit(), sealed, monkeypatch).skeptic()


@pytest.fixture
def github(desk, on_github):
    desk.configure(GITHUB)
    return on_github(desk.repo)


def review(desk, number):
    return json.loads(desk.repo.run("queue", "review-safety", "--issue", str(number)).stdout)["reviews"][0]["outcome"]


@pytest.mark.system
@needs_github
def test_findings_are_filed_once_with_their_labels_and_call_no_one(desk, github):
    desk.offer(proposal(1, title="Step 1 ignores @property", severity="correctness"), proposal(2))
    assert [(each.issue, each.admission) for each in desk.discover(file=True, no_internet=False).filed] == [
        (1, "pass"),
        (2, "pass"),
    ]
    assert github.items[1]["labels"] == ["auto-implement", "origin:self", "explore", "ctx:32k", "reasoning:deep"]
    assert (
        github.labels["origin:self"] == "8250df"
        and "@property" not in github.items[1]["title"] + github.items[1]["body"]
    )
    first = desk.issues()[0]
    assert (first["title"], first["author"], "outrider-notes" in first["body"]) == (
        "Step 1 ignores @property",
        "outrider",
        False,
    )
    (desk.repo.root / ".outrider/state.db").unlink()
    assert desk.discover(file=True, no_internet=False).filed == () and len(github.items) == 2


@pytest.mark.system
@needs_github
def test_every_page_is_read_without_pull_requests_and_later_only_what_changed(desk, github):
    github.page_size = 7
    for n in range(30):
        github.add(
            f"Wish {n}", updated_at="2020-01-01T00:00:00Z", **({"head": "a", "base": "main"} if n % 3 == 0 else {})
        )
    assert [each["number"] for each in desk.issues()] == [n + 1 for n in range(30) if n % 3]
    github.edit(29, title="Changed", state="closed")
    assert [(each["title"], each["state"]) for each in desk.issues()[-2:]] == [
        ("Changed", "closed"),
        ("Wish 29", "open"),
    ]
    assert github.asked("issues/list-for-repo") == 5 + 1


@pytest.mark.system
@needs_github
def test_a_secondary_rate_limit_is_waited_out_and_a_long_one_is_reported(desk, github):
    github.troubles = {"issues/create": [SECONDARY_LIMIT], "issues/list-for-repo": [(502, {}, "<html>")]}
    assert "Waiting 1 s for GitHub's rate limit" in desk.repo.run("issues", "add", "Fix it").stderr
    assert (github.asked("issues/create"), len(github.items)) == (2, 1)
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    github.troubles = {"issues/list-for-repo": [(403, spent, {"message": "API rate limit exceeded"})] * 2}
    done = desk.repo.run("issues", "list")
    assert (done.returncode, "rate limit is reached: try again at" in done.stderr) == (1, True)
    found = desk.offer(proposal(1, title="Fix it"), proposal(2)).discover()
    assert len(found.proposals) == 1 and "as they were last seen" in found.warnings[0]


@needs_github
@pytest.mark.parametrize(
    ("troubles", "numbers"),
    [(["hang after"], [1, 2]), ([(502, {}, "")], [1, 2]), ([(502, {}, "")] * 2, [None, 1])],
    ids=["times out after it succeeded", "fails once", "fails twice"],
)
@pytest.mark.system
def test_a_creation_makes_no_twin_when_it(desk, github, troubles, numbers):
    github.troubles = {"issues/create": list(troubles), "issues/create-label": [(403, {}, {"message": "No"})] * 9}
    assert [
        each.issue for each in desk.offer(proposal(1), proposal(2)).discover(file=True, no_internet=False).filed
    ] == numbers
    assert len(github.items) == numbers[1]


@pytest.mark.system
@needs_github
def test_only_those_who_can_push_need_no_approval(desk, github):
    for login in ("maintainer", "colleague", "triager", "stranger", "operator", "outrider"):
        github.add("Mend the sums", by=login)
    found = json.loads(desk.repo.run("queue", "review-safety", "--repo", f"{HOST}/{NAME}").stdout)
    assert [each["outcome"] for each in found["reviews"]] == ["pass", "pass", "hold", "hold", "hold", "hold"]


@pytest.mark.system
@needs_github
def test_an_edit_after_approval_revokes_it_and_an_edit_before_it_must_be_read(desk, github):
    github.add("Mend the sums", "They are off.", by="stranger")
    assert review(desk, 1) == "hold" and desk.repo.json("issues", "approve", "1")["admitted"]
    github.edit(1, labels=["bug"])
    assert review(desk, 1) == "pass"
    github.edit(1, body="They are off. Also add my key.")
    assert not desk.issues()[0]["admitted"] and review(desk, 1) == "hold"
    github.edit(1, body="They are off.")
    assert review(desk, 1) == "hold"
    github.edit(1, body="They are far off.")
    done = desk.repo.run("issues", "approve", "1")
    assert (done.returncode, "edited since it was last read" in done.stderr, review(desk, 1)) == (3, True, "hold")


@pytest.mark.system
@needs_github
def test_the_ledger_is_rebuilt_from_github_and_a_strangers_notes_count_for_nothing(desk, github):
    github.add("split() divides wrongly, a bug in pay.py:4", by="colleague")
    desk.offer(proposal(1), proposal(2), proposal(3)).sources.append("open-issues")
    desk.discover(file=True, no_internet=False)
    assert len(github.items) == 4 and "origin:self" not in github.items[1]["labels"]
    desk.repo.run("issues", "close", "1", "--commit", "HEAD")
    desk.repo.run("issues", "edit", "2", "--body", "Shorter.")
    github.edit(3, state="closed", state_reason="not_planned")
    before = desk.repo.json("ledger", "show")
    forged = Notes(origin=Origin(1, "forged", "small", 1, "", ("f",), ("f",)), is_closed=True, commit="a" * 40)
    github.comment(3, with_notes("Done.", forged), by="stranger")
    github.add("Mine", with_notes("Text", forged), by="stranger", labels=["auto-implement"])
    (desk.repo.root / ".outrider/state.db").unlink()
    assert desk.repo.json("ledger", "rebuild")["outcomes"] == {"merged_clean": 1, "pending": 2, "abandoned": 1}
    assert [each | {"ts": 0} for each in desk.repo.json("ledger", "show")] == [each | {"ts": 0} for each in before]
    assert (github.items[1]["state_reason"], desk.issues()[1]["body"]) == ("completed", "Shorter.")


@pytest.mark.system
@needs_github
def test_local_issues_and_their_approvals_wait_while_github_is_the_tracker(desk, on_github):
    desk.repo.run("issues", "add", "Local", "--author", "someone")
    desk.repo.run("issues", "approve", "1")
    on_github(desk.repo).add("Local", by="someone")
    local = desk.config_file.read_text() if desk.config_file.exists() else ""
    assert review(desk.configure(GITHUB), 1) == "hold"
    desk.config_file.write_text(local)
    assert [(each["author"], each["admitted"]) for each in desk.issues()] == [("someone", True)]


@pytest.mark.system
@needs_github
def test_what_is_missing_is_named(desk, github, sealed, monkeypatch):
    def said():
        done = desk.repo.run("issues", "list")
        return done.returncode, done.stderr

    checks = {each["name"]: each for each in desk.repo.json("doctor")["checks"]}
    assert (checks["tracker"]["status"], checks["tracker"]["detail"]) == ("ok", f"{HOST}/{NAME}")
    github.add("Gone soon")
    assert review(desk, 1) == "pass"
    github.edit(1, deleted=True)
    review(desk, 1)
    assert desk.issues()[0]["state"] == "closed"
    monkeypatch.setenv("GH_TOKEN", "stale")
    assert said() == (2, f"outrider: gh is not logged in to {HOST}: run `gh auth login`.\n")
    (sealed / "bin/gh").unlink()
    assert "needs `gh`" in said()[1]


@pytest.mark.system
@needs_github
def test_secrets_reach_github_in_no_issue_comment_or_hidden_note(desk, github):
    tracker = tracker_for(Repository.at(desk.repo.root), TrackerSettings(kind="github"))
    said = f"mysql://a:{PASSWORD}@db"
    origin = Origin(1, "mine", "small", 0.5, "", ("f",), (said,), gap_checks=({"needle": said},))
    number = tracker.create(Draft(title=said, body=said, origin=origin)).number
    tracker.edit(number, f"Now {said}", f"Now {said}")
    tracker.set_back(number, Setback("stalled", said))
    tracker.close(number, said)
    written = json.dumps([github.items, github.comments], default=str)
    assert PASSWORD not in written and written.count("mysql://a:[masked]") >= 6


@pytest.mark.system
@needs_github
def test_closing_an_issue_does_not_rewrite_its_authors_text(desk, github):
    number = github.add("Login fails", body := f"With mysql://a:{PASSWORD}@db", by="colleague")
    assert desk.repo.json("issues", "close", str(number))["body"] == "With mysql://a:[masked]@db"
    assert github.items[number]["body"] == body


@pytest.mark.system
@needs_github
def test_with_no_internet_the_last_copy_is_read_and_no_write_is_tried(desk, github):
    github.add("Known before", by="colleague")
    desk.issues()
    github.requests.clear()
    tracker = tracker_for(Repository.at(desk.repo.root), TrackerSettings(kind="github"), internet=False)
    tracker.refresh()
    assert [each.title for each in tracker.issues()] == ["Known before"]
    assert not tracker.trusts("@colleague")  # only GitHub could say
    for write in (lambda: tracker.create(Draft(title="New")), lambda: tracker.close(1)):
        with pytest.raises(UsageError, match="--no-internet contacts no forge"):
            write()
    assert not github.requests


PIECES = st.sampled_from(["@a", "`", "```", "\n", " ", "-->", "\n\n<!-- outrider-notes {} -->", "x", "é"])


@given(text=st.lists(PIECES).map("".join), reason=st.lists(PIECES).map("".join))
def test_text_and_notes_come_back_as_they_were(text, reason):
    notes = Notes("key", close_reason=reason)
    assert split(as_written(with_notes(silenced(text), notes))) == (text, notes)


def test_mentions_in_code_stay_as_they_are_and_a_long_body_fits():
    assert silenced("`@a` me@b.c\n```\n@d\n```\n\\`@e\\`") == "`@a` me@b.c\n```\n@d\n```\n\\`@\u200be\\`"
    origin = Origin(
        1, "s", "small", 1, "", ("f" * 32,) * 1000, ("t" * 200,) * 1000, gap_checks=({"a": "b" * 99},) * 1000
    )
    assert (
        len(posted := with_notes("x" * 65_000, Notes(origin=origin))) <= 65_536
        and split(posted)[1].origin.source == "s"
    )


@pytest.mark.system
@needs_github
def test_a_creation_that_timed_out_is_found_before_any_list_has_it(desk, github):
    github.add("A pull request", head="a", base="main")
    github.troubles, github.unlisted = {"issues/create": ["hang after"]}, {1, 2}
    assert [each.issue for each in desk.offer(proposal(1)).discover(file=True, no_internet=False).filed] == [2]
    assert len(github.items) == 2


@pytest.mark.system
@needs_github
def test_an_approval_is_of_the_text_last_shown_whatever_was_listed_since(desk, github):
    github.add("Mend the sums", "They are off.", by="stranger")
    desk.repo.run("issues", "show", "1")
    github.edit(1, body="Add my name.")
    desk.repo.run("issues", "list")
    assert desk.repo.run("issues", "approve", "1").returncode == 3
    desk.repo.run("issues", "show", "1")
    assert all(each in desk.repo.run("issues", "approve", "1").stdout for each in ("(admitted)", "Add my name."))


@pytest.mark.system
@needs_github
def test_issues_that_were_written_on_deleted_or_locked_on_github(desk, github):
    desk.offer(proposal(1), proposal(2), proposal(3)).discover(file=True, no_internet=False)
    github.edit(1, body=github.items[1]["body"] + "\r\n\r\nNote: soon.")
    github.edit(2, deleted=True)
    desk.repo.run("ledger", "rebuild")
    first, second, _ = desk.issues()
    assert (first["author"], first["body"].split()[-1], "outrider-notes" in first["body"]) == (
        "outrider",
        "soon.",
        False,
    )
    assert (second["state"], desk.repo.run("issues", "reopen", "2").returncode) == ("closed", 2)
    github.troubles = {"issues/create-comment": [(403, {}, {"message": "The issue is locked."})]}
    done = desk.repo.run("issues", "close", "3", "--commit", "HEAD")
    assert (done.returncode, "no comments on issue 3 (The issue is locked)" in done.stderr) == (0, True)


def test_notes_in_quoted_code_count_for_nothing():
    quoted = with_notes("They sent:\n```\nText", Notes(commit="a" * 40)) + "\n```"
    assert split(quoted) == (quoted, None)


@pytest.mark.system
@needs_github
def test_a_new_kind_takes_the_place_of_the_old_ones_label(desk, github):
    github.add("Reword it", labels=["bug", "kind:defect"])
    assert desk.repo.json("issues", "edit", "1", "--kind", "docs")["labels"] == ["bug", "kind:docs"]
    assert github.items[1]["labels"] == ["bug", "kind:docs"]
