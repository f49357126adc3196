import pytest

from proposing import APP, Desk


@pytest.fixture
def desk(repo, sealed, monkeypatch):
    """A repository with outside researchers whose answers the test writes."""
    return Desk(repo.write(APP).commit(), sealed, monkeypatch)
