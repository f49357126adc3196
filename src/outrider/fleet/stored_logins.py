"""Removing the logins that Outrider 0.1.0 left in a fleet's database, where each task held its clone's."""

from dbos import DBOS

from outrider.fleet.board import Board

_VERSION_THAT_STORED_THEM = "0.1.0"


def remove_stored_logins(board: Board, own_fleet: str, silent_seconds: float) -> None:
    """Another fleet that is still running keeps its tasks. The rest do theirs again when they go on."""
    running = {fleet.key for fleet, silence in board.fleets() if silence < silent_seconds} - {own_fleet}
    workflows = DBOS.list_workflows(app_version=_VERSION_THAT_STORED_THEM, load_input=False, load_output=False)
    ids = [workflow.workflow_id for workflow in workflows]
    if stale := [workflow_id for workflow_id in ids if workflow_id.partition("/")[0] not in running]:
        DBOS.delete_workflows(stale)
    if board.database.file:  # deleted rows stay in SQLite's free pages and in its log
        with board.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.exec_driver_sql("VACUUM")
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
