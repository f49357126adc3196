"""`state.db` is private, and its errors name their true cause."""

import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from outrider.base import state
from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder, state_folder
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.cli.output import exit_on_failure
from outrider.loop.database import Database


@pytest.fixture
def repository(repo):
    repository = Repository.at(repo.root)
    with transaction(repository):
        pass
    return repository


def modes(repository):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in repository.own().glob("state.db*")}


def test_the_database_and_its_journal_are_for_their_owner(repository):
    assert modes(repository) == {"state.db": 0o600}
    repository.own("state.db").chmod(0o644)
    with reading(repository):
        assert modes(repository) == {"state.db": 0o600}
    with transaction(repository) as db:
        db.execute("INSERT INTO rounds VALUES (1, '')")
        assert modes(repository) == {"state.db": 0o600, "state.db-journal": 0o600}


@pytest.mark.parametrize(
    ("limit", "remedy"), [("max_page_count = 1", "free some space"), ("query_only = 1", "check that you may write")]
)
def test_a_full_or_read_only_database_is_not_to_be_moved_away(repository, limit, remedy):
    with pytest.raises(OutriderError, match=remedy) as raised, transaction(repository) as db:
        db.execute(f"PRAGMA {limit}")
        db.execute("INSERT INTO rounds VALUES (1, zeroblob(1000000))")
    assert "move it away" not in str(raised.value)


def test_a_locked_database_is_not_either(repository, monkeypatch):
    monkeypatch.setattr(state, "_LOCK_SECONDS", 0)
    with closing(sqlite3.connect(repository.own("state.db"))) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(OutriderError, match="another program holds it"), reading(repository):
            pass


def test_only_a_damaged_one_is(repository):
    repository.own("state.db").write_text("no database " * 100)
    with pytest.raises(OutriderError, match="move it away"), reading(repository):
        pass


def test_old_state_and_cache_folders_are_closed_to_others(repo):
    for folder in (state_folder(), cache_folder()):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)
    with transaction(Repository.at(repo.root)):
        assert [stat.S_IMODE(each.stat().st_mode) for each in (state_folder(), cache_folder())] == [0o700, 0o700]


def test_a_full_disk_is_no_reason_to_remove_the_checkpoints(tmp_path):
    database = Database.at(tmp_path / "workflows.db")
    with pytest.raises(OutriderError, match="free some space"), database.required(), database.engine.begin() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        db.exec_driver_sql("CREATE TABLE steps (result)")
    database.engine.dispose()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_ends_any_command_with_a_sentence(capsys):
    with pytest.raises(SystemExit, match="1"), exit_on_failure():
        Path("/dev/full").write_text("x")
    assert "free some space" in capsys.readouterr().err
