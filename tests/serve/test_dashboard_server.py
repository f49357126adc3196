"""Whom the dashboard's server answers."""

import os
import socket
import sqlite3
from contextlib import closing
from http.client import HTTPConnection

import httpx

from browsing import files_in
from outrider.base.identity import make_private_folder
from outrider.base.state import MIGRATIONS
from outrider.serve.dashboard.visitors import is_own_visitor


def test_the_server_answers_only_to_its_own_name_and_only_reads(repo, served):
    (repo.root / ".outrider").mkdir()
    with closing(sqlite3.connect(repo.root / ".outrider/state.db")) as db:
        db.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
    make_private_folder(repo.root)  # the id under which an old database's admissions are filed
    before, port = files_in(repo.root), httpx.URL(served).port
    with httpx.Client(base_url=served) as client:
        for path in ("", "documents/tonight"):
            assert client.get(path, headers={"Host": f"rebound.invalid:{port}"}).status_code == 400
            assert client.get(path, headers={"Host": f"localhost:{port}"}).status_code == 200
            assert client.post(path).status_code == 405
        answer = client.get("/documents/funnel")
        assert (answer.json()["cycles"], client.get("/documents/ledger").json()["rows"]) == ([], [])
        assert client.get("/documents/funnel", headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304
        assert list(client.get("/documents/explorations/..%2f..%2fstate.db").json()) == ["error"]
    assert "is no page" in repo.run("dashboard", "--export", ".outrider/state.db").stderr
    assert repo.run("dashboard", "--export", "-").stdout.startswith("<!doctype html>")
    assert files_in(repo.root) == before
    refused = repo.run("dashboard", "--port", str(port))
    assert refused.returncode == 2 and f"Port {port} can't be used" in refused.stderr


def test_another_user_of_the_machine_reads_nothing(served, monkeypatch):
    port = httpx.URL(served).port
    if user := os.getuid():  # only root can be someone else, so here the check takes itself for another user
        monkeypatch.setattr(os, "getuid", lambda: user + 1)
        with socket.create_connection(("127.0.0.1", port)) as connection:
            assert not is_own_visitor(connection.getsockname(), connection.getpeername())
        return

    def status(path, user, headers):
        os.seteuid(user)
        try:
            visitor = socket.socket()  # it belongs to whoever makes it
        finally:
            os.seteuid(0)
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            visitor.connect(("127.0.0.1", port))
            connection.sock = visitor
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    with socket.create_connection(("127.0.0.1", port)) as owners:
        as_if_forwarded = {"X-Forwarded-For": f"127.0.0.1:{owners.getsockname()[1]}"}
        for path in (own := httpx.URL(served).path, f"{own}documents/ledger"):
            assert [status(path, 0, {}), status(path, 65534, {}), status(path, 65534, as_if_forwarded)] == [
                200,
                403,
                403,
            ]
