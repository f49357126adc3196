"""The logins that Outrider 0.1.0 left in a fleet's database."""

import subprocess
import sys

import pytest

from fleeting import files_with, project
from outrider.fleet.board import Board, FleetNotice
from outrider.loop.database import Database

pytestmark = pytest.mark.system

# As that version queued its tasks, and deleted those whose results it had taken in.
QUEUEING = """
import sys
from dbos import DBOS, SetWorkflowID
from outrider.loop import database

database.VERSION = "0.1.0"

@DBOS.workflow()
def task(job):
    return DBOS.run_step(None, lambda: job)

database.Database(sys.argv[1]).launch()
for fleet in ("running", "killed", "ended"):
    with SetWorkflowID(f"{fleet}/0.1.0/pay/1/research"):
        task({"objects": "x" * 50_000, "source": {"login": ["https://example.org", "bot", f"{fleet}-password"]}})
DBOS.delete_workflows(["ended/0.1.0/pay/1/research"])
DBOS.destroy()
"""
# As that fleet's own coordinator does, when it is started again at once after an upgrade.
GOING_ON = """
import sys
from dbos import DBOS
from outrider.fleet.board import Board
from outrider.fleet.stored_logins import remove_stored_logins
from outrider.loop.database import Database

(database := Database(sys.argv[1])).launch()
remove_stored_logins(Board(database), "running", 600)
DBOS.destroy()
"""


def test_they_go_at_the_next_fleet_command_unless_their_fleet_still_runs(machine, tmp_path):
    laptop = machine("laptop").as_coordinator(takeover_sec=600)
    (folder := laptop.sealed / "outrider/state/fleet/queue").mkdir(parents=True)
    database = Database.at(folder / "queue.db")
    subprocess.run([sys.executable, "-c", QUEUEING, database.url], check=True)
    (board := Board(database)).create()
    facts = dict.fromkeys(("coordinator", "command", "prompt", "status", "detail", "started_at"), "")
    facts |= dict.fromkeys(("seconds", "tokens", "budget_tokens", "budget_hours"), 0)
    board.open(FleetNotice(key="running", repositories={}, **facts), allowance=0)
    database.engine.dispose()
    assert files_with(folder, "killed-password")

    laptop.fleet("discover", [project(tmp_path / "one").root], "--research-sources", "mine").wait()

    assert not files_with(laptop.sealed, "killed-password", "ended-password")
    assert files_with(folder, "running-password")

    subprocess.run([sys.executable, "-c", GOING_ON, database.url], check=True)
    assert not files_with(folder, "running-password")
