import pytest

from looping import CALC, PLAIN, Workshop


@pytest.fixture
def runner():
    """A module that is about how pytest is run or read puts that in its place."""
    return PLAIN


@pytest.fixture
def shop(repo, agents, sealed, runner):
    workshop = Workshop(repo.write(CALC).commit(), agents, sealed).agent().set(test=runner)
    yield workshop
    for process, output in workshop.started:
        process.kill()
        process.wait()
        output.close()
