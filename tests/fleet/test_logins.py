"""Logins on their way from the coordinator to a slot, through a real database."""

import threading
from pathlib import Path

import pytest

from fleeting import files_with
from outrider.fleet.board import Board, SlotNotice
from outrider.fleet.listing import sources_in
from outrider.fleet.logins import LoginReceiver, LoginSender, for_a_task
from outrider.loop.database import Database


def listed(password="hunter2"):
    return sources_in(f"https://bot:{password}@example.org/pay\nhttps://example.org/web", "repos.txt", Path())


def notice(receiver):
    return SlotNotice(key="slot", worker="worker", version="1", public_key=receiver.public_key)


def received(receiver, source, seconds=0):
    return receiver.with_login(for_a_task(source), "run", seconds, threading.Event()).login


@pytest.fixture
def board(tmp_path):
    board = Board(Database.at(tmp_path / "queue.db"))
    board.create()
    yield board
    board.database.engine.dispose()


def test_only_a_slot_that_the_coordinator_saw_gets_a_login(board, tmp_path):
    (pay, web), seen, stranger = listed(), LoginReceiver(board), LoginReceiver(board)
    LoginSender(board, "run", [pay, web]).send_to([notice(seen)])
    assert received(seen, pay) == ("https://example.org", "bot", "hunter2")
    assert (received(seen, web), received(stranger, pay), for_a_task(pay).login) == (None, None, None)
    assert not files_with(tmp_path, "hunter2")


def test_a_slot_that_joins_later_waits_for_its_logins(board):
    (pay, _), first, second = listed(), LoginReceiver(board), LoginReceiver(board)
    sender = LoginSender(board, "run", [pay])
    sender.send_to([notice(first)])
    threading.Timer(0.2, sender.send_to, [[notice(first), notice(second)]]).start()
    assert received(second, pay, seconds=60) == received(first, pay) == pay.login


def test_a_restarted_coordinator_sends_the_login_that_is_now_in_the_list(board):
    slot = LoginReceiver(board)
    for password in ("old", "new"):
        LoginSender(board, "run", listed(password)).send_to([notice(slot)])
    assert received(slot, listed("old")[0]).password == "new"


def test_envelopes_go_with_their_slot_and_with_their_run(board):
    leaving, staying = LoginReceiver(board), LoginReceiver(board)
    sender = LoginSender(board, "run", listed())
    sender.send_to([notice(leaving), notice(staying)])
    sender.send_to([notice(staying)])
    assert [bool(board.envelope("run", slot.public_key)) for slot in (leaving, staying)] == [False, True]
    board.forget("run")
    assert board.envelope("run", staying.public_key) is None
