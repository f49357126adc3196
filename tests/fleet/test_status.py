"""What `fleet status` says of a fleet that was killed, here and on another machine."""

import signal

import pytest

from fleeting import project
from outrider.fleet import status
from scripted import eventually


def in_brief(found):
    return {
        "fleets": [(each["status"], each["repositories"]) for each in found["fleets"]],
        "workers": [(each["status"], len(each["tasks"])) for each in found["workers"]],
        "queues": [(each["waiting"], each["running"]) for each in found["queues"]],
        "repositories": [each["status"] for each in found["repositories"]],
    }


@pytest.mark.system
@pytest.mark.parametrize("has_server", [False, True])
def test_nothing_of_a_killed_fleet_is_at_work(machine, request, tmp_path, monkeypatch, has_server):
    database = request.getfixturevalue("postgres").url if has_server else ""
    laptop = machine("laptop", database).with_agent().as_coordinator().hold("verify")
    run = laptop.fleet("discover", [project(tmp_path / "one").root], "--jobs", 1)
    eventually(lambda: laptop.is_held, 120)
    alive = in_brief(laptop.fleet_status())
    assert (alive["repositories"], alive["queues"]) == (["working"], [(0, 1), (0, 1)])

    run.signal_all(signal.SIGKILL)
    run.popen.wait()
    assert in_brief(laptop.fleet_status()) == {
        "fleets": [("crashed", {"crashed": 1})],
        "workers": [],
        "queues": [(1, 0), (1, 0)],
        "repositories": ["crashed"],
    }
    if has_server:  # another machine can only tell by the silence
        monkeypatch.setenv("OUTRIDER_DATABASE_URL", database)
        monkeypatch.setattr(status, "_SILENT_SECONDS", 0)
        seen = status.fleet_status()
        assert [(each.status, list(each.repositories)) for each in seen.fleets] in (
            [("silent", ["silent"])],
            [("silent", ["waiting"])],  # its last notice may be older than the visit
        )
        assert [(each.status, each.tasks) for each in seen.workers] == [("silent", ())]
        assert [each.running for each in seen.queues] == [0, 0]
