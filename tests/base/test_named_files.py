"""Files that autospec or the user wrote, where Outrider writes its own."""

from outrider.base.named_files import remove_named, write_named
from outrider.base.repository import Repository


def kept(repo):
    return sorted(file.read_bytes() for file in repo.root.glob(".outrider/replaced/*"))


def test_what_someone_else_wrote_is_kept_and_outriders_own_is_not(repo):
    repository, summary = Repository.at(repo.root), repo.root / ".autospec/explore-summary.md"
    summary.parent.mkdir()
    summary.write_bytes(b"their night \xff\r\n")
    for text in ("round 1", "round 2"):
        write_named(repository, summary.name, text)
    assert (summary.read_text(), kept(repo)) == ("round 2", [b"their night \xff\r\n"])

    summary.write_bytes(b"an edit")
    remove_named(repository, summary.name)
    assert (summary.exists(), kept(repo)) == (False, [b"an edit", b"their night \xff\r\n"])
    assert "replaced" not in repo.git("status", "--porcelain", "--untracked-files=all")


def test_outriders_own_record_goes_without_a_copy(repo):
    repository = Repository.at(repo.root)
    write_named(repository, "explore-specialists.json", {"domains": []})
    for _ in range(2):
        remove_named(repository, "explore-specialists.json")
    assert (repository.named("explore-specialists.json").exists(), kept(repo)) == (False, [])
