import pytest

from confining import Bench


@pytest.fixture
def bench(repo, sealed, monkeypatch, bubblewrap):
    return Bench(repo.write({"app.py": "tracked\n", ".gitignore": ".env\n.venv\n"}).commit(), sealed, monkeypatch)
