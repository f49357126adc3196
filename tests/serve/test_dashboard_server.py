"""Whom the dashboard's server answers."""

import json
import os
import socket
import sqlite3
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from playwright.sync_api import expect

from browsing import dashboard, files_in
from looping import FINDINGS
from outrider.base.identity import make_private_folder
from outrider.base.state import MIGRATIONS
from outrider.serve.dashboard.visitors import is_own_visitor
from support import Repo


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
        answer = client.get("documents/funnel")
        assert (answer.json()["cycles"], client.get("documents/ledger").json()["rows"]) == ([], [])
        assert client.get("documents/funnel", headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304
        assert list(client.get("documents/explorations/..%2f..%2fstate.db").json()) == ["error"]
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


@pytest.fixture
def dismissal(calc):
    """A decision that would change something."""
    (found,) = calc.offer(FINDINGS[0]).repo.json("discover", "--no-internet")["proposals"]
    return {"decision": "dismiss", "finding": found["fingerprint"]}


def test_with_no_secret_or_from_another_site_nothing_is_read_or_changed(calc, dismissal, served):
    url, before = httpx.URL(served), files_in(calc.repo.root)
    root, secret = f"http://127.0.0.1:{url.port}", url.path.strip("/")
    wrong_starts = ["", "/", f"/{secret[:-1]}", f"/{secret}x", f"/{secret.upper()}0", "/%C3%A9", f"/x/{secret}"]
    other_sites = [
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": f"{root}.example.invalid"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    visits = [(root + start, {}) for start in wrong_starts] + [(f"{root}/{secret}", own) for own in other_sites]
    with httpx.Client() as client:
        for start, headers in visits:
            answers = [client.get(f"{start}/{path}", headers=headers) for path in ("", "documents/findings", "none")]
            answers.append(client.post(f"{start}/decisions", json=dismissal, headers=headers))
            assert {(answer.status_code, *answer.json()) for answer in answers} == {(403, "error")}, (start, headers)
            assert secret not in answers[0].text

        decisions = f"{served}decisions"
        assert (
            client.post(decisions, content=json.dumps(dismissal), headers={"Content-Type": "text/plain"}).status_code
            == 415
        )
        assert client.post(decisions, json=dismissal | {"reason": "x" * 200_000}).status_code == 413
        assert client.get(decisions).status_code == 405
        stale = {"decision": "promote", "sandbox": "none", "commits": ["0" * 40]}
        for bad in ({}, [], stale, {"decision": "answer", "issue": 10**30, "text": "x"}, dismissal | {"finding": "*"}):
            assert client.post(decisions, json=bad).json()["error"]
        assert files_in(calc.repo.root) == before
        assert "error" not in client.post(decisions, json=dismissal, headers={"Origin": root}).json()
    assert calc.repo.json("findings", "list") == []


def test_another_sites_page_that_knows_the_address_can_do_nothing(calc, dismissal, served, site, page):
    other = page.context.browser.new_page()  # its failed requests are no faults
    other.goto(site.serve("/", "<p>Another site"))
    attempts = """async ([address, body]) => {
        const tried = (path, request) => fetch(address + path, request).then((answer) => answer.text(), () => "");
        const json = {method: "POST", body, headers: {"Content-Type": "application/json"}};
        const unasked = {...json, mode: "no-cors"};
        return await tried("documents/findings") + await tried("decisions", json) + await tried("decisions", unasked);
    }"""
    assert other.evaluate(attempts, [served, json.dumps(dismissal)]) == ""
    assert len(calc.repo.json("findings", "list")) == 1


def test_an_open_tab_shows_nothing_of_the_next_repository_and_the_theme_is_remembered(repo, tmp_path, page):
    tab = page.context.browser.new_page()  # its failed requests are no faults
    with dashboard(repo) as first:
        tab.goto(first)
        tab.get_by_role("button", name="Dark theme").click()
    with dashboard(Repo.create(tmp_path / "other"), httpx.URL(first).port) as second:
        expect(tab.locator("h1")).to_have_text("This dashboard has ended")
        tab.goto(second)
        expect(tab.locator(".brand")).to_contain_text("other")
        expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
