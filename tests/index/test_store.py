"""The index as a cache: updates, sharing, damage, and processes that race or die."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from outrider.api import find
from outrider.index import cache
from outrider.index.store import read_index
from support import OUTRIDER, Repo, paths

WORDS = ["invoice", "ledger", "refund", "parcel", "route", "token", "session", "cursor", "widget", "schema"]
QUERIES = ["invoice ledger", "refund_parcel", "how do route and token interact", "Session breaks\nThe cursor is lost."]


def module(rng, functions=4):
    lines = [f"from m{rng.randrange(12)} import {rng.choice(WORDS)}_{rng.choice(WORDS)} as other"]
    for _ in range(functions):
        a, b, c, d = rng.choices(WORDS, k=4)
        lines += [f"def {a}_{b}({c}):", *[f"    {d} = other({c}, {rng.randrange(10**6)})"] * rng.randint(1, 9)]
    return "\n".join(lines) + "\n"


def answers(repo):
    return [find(query, repo.root, **options) for query in QUERIES for options in ({}, {"flat": True})]


def rebuilt_answers(repo):
    read_index(repo.root, lambda index: None, rebuild=True)
    return answers(repo)


def parsed_by(work):
    calls = []
    work(lambda done, total: calls.append(total))
    return len(calls)


@pytest.fixture
def small(repo):
    rng = random.Random(0)
    return repo.write({f"m{number}.py": module(rng) for number in range(12)}).commit()


@pytest.fixture
def large(repo):
    """Enough for worker processes."""
    rng = random.Random(0)
    return repo.write({f"m{number}.py": module(rng, 60) for number in range(80)}).commit()


@pytest.fixture
def index_folder(sealed):
    return sealed / "outrider/cache/index"


@pytest.mark.parametrize("seed", range(3))
def test_an_updated_index_answers_exactly_like_a_rebuilt_one(repo, seed):
    rng = random.Random(seed)
    repo.write({f"m{number}.py": module(rng) for number in range(70)}).commit().commit()
    for _ in range(14):
        find("invoice", repo.root)
        for _ in range(rng.randint(1, 9)):
            name = f"m{rng.randrange(80)}.py"
            repo.write({name: module(rng, rng.randint(1, 30))})
            if rng.random() < 0.3:
                (repo.root / name).unlink()
        repo.commit(" ".join(rng.choices(WORDS, k=3)))
        if rng.random() < 0.3:
            find("invoice", repo.root)
            repo.git("reset", "-q", "--hard", "HEAD~1")
    updated = answers(repo)
    assert all(found.files for found in updated)
    assert updated == rebuilt_answers(repo)


def test_only_new_content_is_parsed_across_edits_branches_and_work_trees(small, tmp_path):
    def parsed(folder=small.root):
        return parsed_by(lambda progress: find("invoice", folder, progress=progress))

    assert (parsed(), parsed()) == (12, 0)
    small.git("switch", "-qc", "other")
    small.write({"m1.py": "def changed(): pass\n"}).commit()
    assert parsed() == 1
    small.git("switch", "-q", "main")
    assert parsed() == 0
    small.git("worktree", "add", "-q", str(tmp_path / "second"), "other")
    assert parsed(tmp_path / "second") == 0


def test_an_index_goes_when_its_work_tree_does(small, tmp_path, index_folder):
    small.git("worktree", "add", "-q", str(tmp_path / "second"))
    other = Repo.create(tmp_path / "other").write({"a.py": "x = 1\n"})
    for folder in (small.root, tmp_path / "second", other.root):
        find("invoice", folder)
    assert len(list(index_folder.glob("*/*/text"))) == 3
    small.git("worktree", "remove", str(tmp_path / "second"))
    shutil.rmtree(other.root)
    find("invoice", small.write({"new.py": "y = 2\n"}).root)
    assert [len(list(index_folder.glob(pattern))) for pattern in ("*/*/text", "*/shared.db")] == [1, 1]


def test_unused_contents_do_not_pile_up(repo, monkeypatch):
    monkeypatch.setattr(cache, "_SPARE_CONTENTS", 2)
    for number in range(20):
        repo.write({"a.py": f"def version_{number}(): pass\n"})
        stored = read_index(repo.root, lambda index: index.db.execute("SELECT count(*) FROM contents").fetchone()[0])
    assert stored <= 5
    assert paths(find("version_19", repo.root)) == ["a.py"]


def test_nothing_is_written_into_the_repository(small):
    def state():
        return {path: path.stat().st_ctime_ns for path in (small.root, *small.root.rglob("*"))}

    small.write({"m1.py": "def invoice(): pass\n"})
    for path in state():
        path.chmod(path.stat().st_mode & ~0o222)
    before = state()
    assert small.run("find", "invoice ledger").returncode == small.run("find", "--diff").returncode == 0
    assert state() == before


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "overwritten": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "removed": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["shared.db", "tree.db", "meta.json", ".managed.json", "*.idx", "format-*", "*"])
def test_a_damaged_index_is_rebuilt(small, index_folder, damage, files, capfd):
    expected = answers(small)
    damaged = [path for path in index_folder.rglob(files) if path.is_file()]
    assert damaged
    for path in damaged:
        DAMAGE[damage](path)
    assert answers(small) == expected
    assert paths(find("walrus", small.write({"new.py": "def walrus(): pass\n"}).root)) == ["new.py"]
    assert capfd.readouterr() == ("", "")


def test_an_older_index_is_rebuilt(small, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cache, "FORMAT", "older")
        find("invoice", small.root)
    assert parsed_by(lambda progress: find("invoice", small.root, progress=progress)) == 12


def test_a_cache_that_cannot_be_written_names_the_remedy(small, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OUTRIDER_HOME", str(tmp_path / "file"))
    done = small.run("find", "invoice")
    assert done.returncode == 2
    assert "set OUTRIDER_HOME" in done.stderr


def test_a_cache_inside_the_repository_is_not_indexed(small, monkeypatch):
    monkeypatch.setenv("OUTRIDER_HOME", str(small.root / "home"))
    assert [small.json("index")["files"] for _ in range(2)] == [12, 12]
    assert small.git("status", "--porcelain") == ""


def start(repo, *arguments):
    return subprocess.Popen([*OUTRIDER, *arguments], cwd=repo.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def workers_of(process):
    """Waits until the process has started its workers."""
    while process.poll() is None:
        with suppress(psutil.Error):
            children = psutil.Process(process.pid).children()
            if workers := [child for child in children if "outrider.index.workers" in child.cmdline()]:
                return workers
        time.sleep(0.005)
    raise AssertionError("no worker was started")


def have_ended(processes):
    deadline = time.monotonic() + 30
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.01)
    return True


def test_processes_query_update_and_rebuild_at_once(small):
    running = []
    for number in range(6):
        small.write({f"new{number}.py": f"def fresh{'abcdef'[number] * 3}(): pass\n"})
        running.append(start(small, "find", f"fresh{'abcdef'[number] * 3}", "--flat", "-k", "1"))
        if number % 3 == 1:
            running.append(start(small, "index", "--rebuild"))
    results = [(*process.communicate(timeout=120), process.returncode) for process in running]
    assert [(errors, status) for _, errors, status in results] == [(b"", 0)] * 8
    assert [output[:7] for output, *_ in results if output.startswith(b"new")] == [b"new%d.py" % n for n in range(6)]
    assert answers(small) == rebuilt_answers(small)


@pytest.mark.system
def test_a_process_may_be_killed_at_any_moment(small):
    rng = random.Random(0)
    began = time.monotonic()
    small.run("index")
    duration = time.monotonic() - began
    for number in range(12):
        small.write({f"m{rng.randrange(20)}.py": module(rng) for _ in range(4)}).commit(rng.choice(WORDS))
        process = start(small, "index", *["--rebuild"][: number % 2])
        time.sleep(rng.uniform(0.4, 1) * duration)
        process.kill()
        process.communicate()
        assert answers(small) == rebuilt_answers(small)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_worker_outlives_a_stopped_build(large, sent, status):
    process = start(large, "index")
    workers = workers_of(process)
    process.send_signal(sent)
    assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), status)
    assert have_ended(workers)
    assert large.json("index")["files"] == 80


def test_a_crashed_worker_loses_no_file(large):
    process = start(large, "index", "--json")
    os.kill(workers_of(process)[0].pid, signal.SIGSEGV)
    output, errors = process.communicate(timeout=60)
    assert (b'"files":80' in output, errors, process.returncode) == (True, b"", 0)


def test_workers_do_not_import_from_the_repository(large):
    large.write({"msgspec.py": "open('ran', 'w')\n"})
    assert large.json("index")["files"] == 81
    assert not (large.root / "ran").exists()
