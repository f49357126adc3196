import pytest

from fleeting import Machine
from servers import POSTGRES, GitServer, Postgres


@pytest.fixture
def machine(sealed):
    """Makes one of this name."""
    made = []
    yield lambda name, database="": made.append(Machine(sealed / name, sealed / "bin", database)) or made[-1]
    for each in made:
        each.close()


@pytest.fixture
def laptop(machine):
    """A coordinator with an agent of its own, on SQLite."""
    return machine("laptop").with_agent().as_coordinator()


@pytest.fixture
def postgres():
    if not POSTGRES:
        pytest.skip("needs OUTRIDER_TEST_POSTGRES")
    yield (server := Postgres("fsync=off"))
    server.close()


@pytest.fixture
def git_server(tmp_path):
    yield (server := GitServer(tmp_path / "served"))
    server.close()
