import shutil

import pytest

from outrider.api import find
from support import Repo, paths

REPORT = "Rounding drift in totals\nThe totals are off by a cent."


@pytest.fixture
def twins(repo):
    """Two files that only history tells apart."""
    repo.write(dict.fromkeys(("a.py", "b.py"), "def totals(rows):\n    return 0\n")).commit()
    repo.write({"a.py": "def totals(rows):\n    return 1\n"}).commit("Tidy up")
    return repo.write({"b.py": "def totals(rows):\n    return 1\n"}).commit("Fix rounding drift")


def test_a_similar_commit_lifts_its_files(twins):
    assert paths(find(REPORT, twins.root, flat=True)) == ["b.py", "a.py"]


def test_only_ancestors_of_head_count(twins):
    find(REPORT, twins.root)
    twins.git("branch", "later")
    twins.git("reset", "-q", "--soft", "HEAD~2")
    first, second = find(REPORT, twins.root, flat=True).files
    assert first.score == second.score


def test_a_shallow_clone_lacks_the_signal_until_it_is_deepened(twins, tmp_path):
    twins.git("clone", "-q", "--depth=1", twins.root.as_uri(), str(tmp_path / "shallow"))
    shallow = Repo(tmp_path / "shallow")
    assert paths(find(REPORT, shallow.root, flat=True)) == ["a.py", "b.py"]
    shallow.git("fetch", "-q", "--unshallow")
    assert paths(find(REPORT, shallow.root, flat=True)) == ["b.py", "a.py"]


def test_a_partial_clone_fetches_nothing(twins, tmp_path):
    twins.git("config", "uploadpack.allowFilter", "true")
    twins.git("clone", "-q", "--filter=tree:0", twins.root.as_uri(), str(tmp_path / "partial"))
    packs = tmp_path / "partial/.git/objects/pack"
    before = sorted(packs.iterdir())
    assert sorted(paths(find(REPORT, tmp_path / "partial", flat=True))) == ["a.py", "b.py"]
    assert sorted(packs.iterdir()) == before


def test_empty_commits_and_odd_subjects_and_paths_are_read(twins):
    twins.commit("Nothing changed").write({"new\nline.py": "x = 1\n"}).commit('%x00 "quoted" é')
    assert twins.json("index")["commits"] == 3


def test_missing_objects_cost_only_the_history(twins):
    for folder in (twins.root / ".git/objects").glob("??"):
        shutil.rmtree(folder)
    assert sorted(paths(find(REPORT, twins.root, flat=True))) == ["a.py", "b.py"]
