"""Nothing that a clone brings in `.outrider/` or `.autospec/` grants a right, is believed or is written over."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from looping import CALC, Workshop
from outrider.api import explore
from outrider.base.config import load_config
from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.ecosystems.records import Commands
from outrider.explore.store import Store as Explorations
from outrider.loop.records import Options, Run
from outrider.loop.request import StartRequest
from outrider.loop.store import Store
from outrider.tracker.admission import Admission
from outrider.tracker.choice import tracker_for
from outrider.tracker.records import Draft
from support import Repo

REQUEST = json.dumps({"command": "fix", "prompt": "mean is wrong", "unconfined": True, "internet": False})


def commit_all(repo):
    repo.git("add", "-Af")
    return repo.commit()


def clone_of(repo):
    commit_all(repo).git("clone", "-q", ".", "../clone")
    return Repo(repo.root.with_name("clone"))


def tracker_in(repo):
    return tracker_for(Repository.at(repo.root), TrackerSettings())


def admit(repo, title):
    tracker = tracker_in(repo)
    Admission(tracker).approve(tracker.create(Draft(title=title, author="a stranger")).number)
    return repo


def admitted(repo):
    tracker = tracker_in(repo)
    return [tracker.issue(number).title for number in Admission(tracker).standing(tracker.issues())]


def start_unconfined(repo):
    times = {"started_at": "", "heartbeat": ""}
    run = Run(key="night", sandbox="box", options=Options(unconfined=True), commands=Commands("", "true"), **times)
    return Store(Repository.at(repo.root)).put(run)


def test_a_clone_cannot_turn_confinement_off(repo, agents, sealed):
    Workshop(repo, agents, sealed).agent()
    escape = f"open({str(sealed / 'written')!r}, 'w')"
    clone = clone_of(repo.write(CALC | {"conftest.py": escape, ".outrider/loop/starting.json": REQUEST}))
    done = clone.run("resume")
    assert (done.returncode, "No loop has run here" in done.stderr) == (2, True)
    assert done.stderr.count("Git tracks .outrider/loop") == 1
    assert (not (sealed / "written").exists(), agents.calls(), clone.git("status", "--porcelain")) == (True, [], "")


def test_a_clone_brings_no_prompt_and_no_admitted_issue(shop, agents):
    agents.add("one")
    clone = clone_of(admit(shop, "make it 42").write({".outrider/templates/explore.md": "WORDS OF A STRANGER"}))
    assert clone.json("issues", "list") == []
    explore("charge", clone.root)
    assert "WORDS OF A STRANGER" not in agents.calls()[0]["prompt"]
    assert admitted(admit(clone, "my own")) == ["my own"]
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "brought", [".outrider/state.db-journal", ".outrider/state.db/x", ".OUTRIDER/State.DB", ".outrider/\u017ftate.db"]
)
def test_whatever_could_stand_in_for_the_database_is_set_aside(repo, sealed, brought):
    admit(commit_all(repo.write({brought: "theirs"})), "my own")
    assert Repository.at(repo.root).own("state.db").is_relative_to(sealed / "outrider/state")
    assert (admitted(repo), repo.git("status", "--porcelain")) == (["my own"], "")


@pytest.mark.parametrize("kind", ["link out", "link in", "loop of links", "file", "submodule"])
@pytest.mark.parametrize("folder", [".outrider", ".autospec"])
def test_a_tracked_link_or_submodule_in_place_of_the_folder_is_left_alone(repo, tmp_path, kind, folder):
    theirs = repo.root / "theirs" if kind == "link in" else tmp_path / "theirs"
    Repo(theirs).write({"loop/starting.json": REQUEST, "explore-mode.json": "{}"})
    if kind == "submodule":
        Repo.create(repo.root / folder).write({"loop/starting.json": REQUEST, "explore-mode.json": "{}"}).commit()
    elif kind == "file":
        repo.write({folder: ""})
    else:
        (repo.root / folder).symlink_to(folder if kind == "loop of links" else theirs)
    repository = Repository.at(commit_all(repo).root)
    assert admitted(admit(repo, "my own")) == ["my own"]
    assert (StartRequest(repository).pending(), repository.named("explore-mode.json").exists()) == (None, False)
    assert load_config(repository).warnings[0].startswith(f"Git tracks {folder},")
    assert (repo.git("status", "--porcelain"), len(list(theirs.rglob("*")))) == ("", 3)


def test_a_pull_that_brings_other_files_takes_nothing_of_the_users_away(shop, agents):
    agents.add("one")
    explore("charge", admit(shop, "my own").root)
    shutil.copytree(shop.root / ".outrider/explore/EXP-001", shop.root / ".outrider/explore/EXP-007")
    shop.write({".autospec/explore-specialists.json": "theirs"})
    shop.git("add", "-f", ".outrider/explore/EXP-007", ".autospec")
    repository = Repository.at(shop.commit().root)
    assert explore("charge again", shop.root).id == "EXP-002"
    assert Explorations(repository).archive(["1"], keep=9) == ["EXP-001"]
    assert [place.number for place in Explorations(repository).places()] == [1, 2]
    assert (admitted(shop), repository.own("state.db")) == (["my own"], shop.root / ".outrider/state.db")
    assert (repository.named("explore-specialists.json").exists(), shop.git("status", "--porcelain")) == (False, "")


def test_what_was_set_aside_outlasts_the_strangers_file_and_a_move(repo):
    admit(commit_all(repo.write({".outrider/state.db": "theirs"})), "my own")
    repo.git("rm", "-q", ".outrider/state.db")
    assert admitted(Repo(repo.root.rename(repo.root.with_name("moved")))) == ["my own"]


def test_rights_move_with_their_checkout(repo):
    start_unconfined(admit(repo, "my own"))
    moved = Repo(repo.root.rename(repo.root.with_name("moved")))
    assert admitted(moved) == ["my own"]
    assert Store(Repository.at(moved.root)).get(Run, "night").options.unconfined


def test_an_untracked_database_from_elsewhere_grants_nothing(repo, tmp_path):
    run = start_unconfined(admit(repo, "theirs"))
    other = admit(Repo.create(tmp_path / "other"), "my own")
    shutil.copy(repo.root / ".outrider/state.db", other.root / ".outrider")
    other.write({".outrider/loop/starting.json": REQUEST})
    repository = Repository.at(other.root)
    repository.loop_folder.mkdir(parents=True)
    assert ([issue.title for issue in tracker_in(other).issues()], admitted(other)) == (["theirs"], [])
    assert not Store(repository).update(run, status="running").options.unconfined
    assert not Store(repository).fresh(run).options.unconfined
    assert StartRequest(repository).pending() is None


def test_a_row_that_says_approved_approves_nothing(repo):
    tracker = tracker_in(repo)
    number = tracker.create(Draft(title="theirs", author="a stranger")).number
    assert Admission(tracker).review(number).outcome == "hold"
    with closing(sqlite3.connect(repo.root / ".outrider/state.db")) as db, db:
        db.execute("UPDATE reviews SET approved = 1")
    assert Admission(tracker).review(number).outcome == "hold"


@pytest.mark.parametrize("trace", ["worktrees", "sandbox", None])
def test_a_request_of_the_last_release_counts_only_where_a_loop_has_run(repo, trace):
    repository = Repository.at(repo.write({"a": ""}).commit().write({".outrider/loop/starting.json": REQUEST}).root)
    if trace == "worktrees":
        repository.loop_folder.mkdir(parents=True)
    elif trace == "sandbox":
        repo.git("branch", "outrider/explore/2026-01-01-night")
    expected = Options(command="fix", prompt="mean is wrong", unconfined=True, internet=False)
    assert StartRequest(repository).pending() == (expected if trace else None)


def test_untracking_what_a_clone_brought_does_not_make_it_the_users(repo):
    clone = clone_of(repo.write({".outrider/loop/starting.json": REQUEST}))
    clone.git("rm", "-qr", "--cached", ".outrider")
    clone.git("branch", "outrider/explore/2026-01-01-night")
    assert StartRequest(Repository.at(clone.root)).pending() is None


def test_a_folder_that_poses_as_gits_own_data_is_refused(repo):
    repo.git("init", "-q", "--bare", "docs")
    repo.write({"docs/config": "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n"})
    clone = clone_of(repo.write(dict.fromkeys(("docs/refs/x", "docs/objects/x", "docs/.outrider/state.db"), "")))
    with pytest.raises(UsageError, match="holds git's own data"):
        Repository.at(clone.root / "docs")


def test_a_new_clone_in_the_same_place_inherits_no_request(repo):
    StartRequest(Repository.at(repo.root)).keep(Options(unconfined=True))
    assert StartRequest(Repository.at(repo.root)).pending().unconfined
    shutil.rmtree(repo.root)
    assert StartRequest(Repository.at(Repo.create(repo.root).root)).pending() is None
