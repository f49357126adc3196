"""A file that git stores through a filter reaches no ref in clear."""

import subprocess

import pytest

from looping import FINDINGS, MEAN
from outrider.loop.assembly import Parts
from outrider.loop.tasks.drafts import Drafts
from outrider.loop.tasks.notes import Note
from support import Repo

CLEAR = "words for few eyes"


def lock_with(name, repo, programs, pattern="vault/**"):
    if name == "lock":
        programs("tr")
        for key, value in {"clean": "tr a-z n-za-m", "smudge": "tr a-z n-za-m", "required": "true"}.items():
            repo.git("config", f"filter.lock.{key}", value)
    elif name == "git-crypt":
        programs("git-crypt")
        repo.git("crypt", "init")
    elif name == "lfs":
        programs("git-lfs")
        repo.git("lfs", "install", "--local", "--skip-repo")
    repo.write({".gitattributes": f"{pattern} filter={name}\n", "vault/old.txt": f"old {CLEAR}" * (name != "unknown")})
    return repo.commit()


def in_any_ref(repo):
    objects = repo.git("rev-list", "--objects", "--no-object-names", "--glob=refs/*").encode()
    stored = subprocess.run(["git", "cat-file", "--batch"], cwd=repo.root, input=objects, capture_output=True).stdout
    return CLEAR.encode() in stored


def attempt(repo, work):
    """What `save` makes of an agent's work: the paths that its draft changes, and the objection."""
    parts, start = Parts(repo.root, print), repo.git("rev-parse", "main").strip()
    worktree = parts.bench.worktrees.add("task", start)
    work(Repo(worktree.folder))
    note = Drafts(parts.bench, parts.refs, print).save("task", Note(1, start, {}))
    assert not in_any_ref(repo)
    return [each.path for each in parts.bench.objects.changes(start, note.draft)], note.objection


@pytest.mark.parametrize("name", ["lock", "git-crypt", "lfs", "unknown"])
def test_what_an_agent_writes_under_a_filter_is_kept_aside(repo, sealed, programs, name):
    lock_with(name, repo, programs)
    files = {"vault/new.txt": CLEAR, "vault/old.txt": CLEAR, "code.py": "x = 1"}
    changed, objection = attempt(repo, lambda tree: tree.write(files))
    assert changed == ["code.py"] and f"vault/new.txt (filter={name})" in objection
    assert [each.read_text() for each in sealed.glob("outrider/**/withheld/1-*/vault/*")] == [CLEAR] * 2
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "files",
    [
        {".gitattributes": "", "vault/new.txt": CLEAR},
        {"vault/.gitattributes": "* -filter", "vault/new.txt": CLEAR},
        {"other/.gitattributes": "*.txt filter=lock", "other/new.txt": CLEAR},
        {"other/.gitattributes": "[attr]x filter=lock\n* filter=another", "other/new.txt": CLEAR},
    ],
)
def test_changing_the_attributes_lets_nothing_through(repo, programs, files):
    lock_with("lock", repo, programs).git("switch", "-q", "--detach", "main")
    repo.git("rm", "-q", ".gitattributes")  # the checkout is on other work, which has no filter
    assert "new.txt" in attempt(repo, lambda tree: tree.write(files))[1]


def test_a_filter_that_is_set_outside_the_tree_counts(repo, programs):
    lock_with("lock", repo, programs).write({".git/info/attributes": "*.key filter=lock"})
    assert attempt(repo, lambda tree: tree.write({"a b/ä.key": CLEAR}))[0] == []


def test_an_unconfined_agents_own_commit_in_clear_is_not_kept(repo, programs):
    def commit_and_tidy_up(tree):
        tree.write({".gitattributes": "", "vault/new.txt": CLEAR}).git("add", ".gitattributes", "vault/new.txt")
        tree.git("commit", "-qm", "Mine")
        tree.git("revert", "--no-edit", "HEAD")
        tree.write({"code.py": "x = 1"})

    assert attempt(lock_with("lock", repo, programs), commit_and_tidy_up) == (["code.py"], "")


@pytest.mark.parametrize("name, changed", [("git-crypt", []), ("lfs", ["vault/moved.txt", "vault/old.txt"])])
def test_a_rename_is_taken_whole_or_not_at_all(repo, programs, name, changed):
    lock_with(name, repo, programs)
    assert attempt(repo, lambda tree: (tree.root / "vault/old.txt").rename(tree.root / "vault/moved.txt"))[0] == changed


def test_a_file_that_its_filter_leaves_alone_is_committed(repo, programs):
    programs("tr")
    repo.git("config", "filter.tabs.clean", "tr -d '\\t'")
    repo.write({".gitattributes": "*.py filter=tabs"}).commit()
    assert attempt(repo, lambda tree: tree.write({"a.py": "x = 1", "b.py": "x =\t1"}))[0] == ["a.py"]


def test_the_agent_is_told_and_the_rest_merges_without_a_spec_in_clear(calc, programs):
    repo = lock_with("git-crypt", calc.repo, programs)
    repo.write({".gitattributes": "vault/** filter=git-crypt\ndocs/** filter=git-crypt\n"}).commit()
    calc.agent(implement=f"solve()\nif 'through a filter' not in prompt: write('vault/new.txt', {CLEAR!r})")
    calc.offer(FINDINGS[0]).loop()
    assert calc.shipped() == [MEAN] and calc.status()["issues"][0]["attempts"]["implement"] == 2
    calc.run("promote", "--yes")
    assert not in_any_ref(repo) and (repo.root / "vault/old.txt").read_text() == f"old {CLEAR}"


def test_promote_refuses_a_file_that_the_base_has_put_under_a_filter_since(calc, programs):
    calc.agent(implement=f"solve(); write('vault/new.txt', {CLEAR!r})").run("fix", MEAN)
    lock_with("lock", calc.repo, programs)
    before = calc.users_state()
    for flags in ((), ("--only", 1)):
        assert "vault/new.txt (filter=lock)" in calc.run("promote", "--yes", *flags, status=3).stderr
    assert calc.users_state() == before
