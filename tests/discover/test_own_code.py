"""Researchers leave alone what the index holds but the repository does not own."""

from outrider.discover.inquiry import Inquiry
from outrider.index.store import read_index
from support import Repo


def test_rules_read_neither_submodules_nor_generated_code(repo):
    Repo.create(repo.root / "engine").write({"lib.py": "x = 1\n", "requirements.txt": "tram\n"}).commit()
    repo.write({"app.py": "x = 1\n", "client.py": "# @generated\nx = 1\n"}).commit()
    assert "engine/lib.py" in read_index(repo.root, lambda index: list(index.files))
    inquiry = Inquiry(str(repo.root))
    assert inquiry.reading(lambda code: code.index.files) == ["app.py", "client.py"]
    assert inquiry.reading(lambda code: code.paths("source")) == ["app.py"]
