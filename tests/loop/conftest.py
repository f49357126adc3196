import pytest

from looping import CALC, Workshop


@pytest.fixture
def shop(repo, agents, sealed):
    workshop = Workshop(repo.write(CALC).commit(), agents, sealed).agent()
    yield workshop
    for process, output in workshop.started:
        process.kill()
        process.wait()
        output.close()
