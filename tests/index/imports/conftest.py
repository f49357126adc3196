import pytest

from outrider.index.store import read_index


@pytest.fixture
def resolved(repo):
    """Writes the files, and gives for each import of `path` its target and member, or None."""

    def resolve(files, path):
        def work(index):
            rows = index.db.execute("SELECT position, target, member FROM links WHERE path = ?", (path,))
            links = {position: f"{target} {member}".strip() for position, target, member in rows}
            return [links.get(position) for position in range(len(index.outline(path).imports))]

        return read_index(repo.write(files).root, work)

    return resolve
