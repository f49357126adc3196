"""The dashboard in a real Chromium, on the state that real runs and explorations leave."""

import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from fleeting import Machine, project
from looping import CALC, CLAMP, FINDINGS, MEAN, MEAN_FIX, PYTEST, SOLUTIONS, Workshop, finding
from outrider.api import explore
from outrider.base.identity import make_private_folder
from outrider.base.repository import Repository
from outrider.base.state import MIGRATIONS, transaction
from outrider.serve.dashboard.visitors import is_own_visitor
from support import OUTRIDER

CHROMIUM, SYSTEM_PATH = shutil.which("chromium"), os.environ["PATH"]
HOSTILE = "</script><img src=x onerror=document.title=1><b>&amp;"

expect.set_options(timeout=30_000)


@pytest.fixture
def served(repo):
    """Starts the server, and gives its address."""
    process = subprocess.Popen(
        [*OUTRIDER, "dashboard", "--port", "0"], cwd=repo.root, stdout=subprocess.PIPE, text=True
    )
    with process:
        yield process.stdout.readline().split()[4]
        process.terminate()


@pytest.fixture
def page(sealed):
    """No script may fail, and nothing may be asked of anyone else."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, env=os.environ | {"PATH": SYSTEM_PATH}
        )
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda each: each.type == "error" and faults.append(each.text))
        page.on("request", lambda each: each.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(each.url))
        yield page
        browser.close()
        assert faults == []


def view(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def part(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def overflows_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.system
def test_a_question_and_a_proof_with_no_failing_test(calc, served, page, sealed):
    tidied = "def mean(values):\n    total = sum(values)\n    return total / len(values)\n"
    done = {"status": "done", "subject": "Name the total", "note": HOSTILE}
    asked = {"status": "needs-decision", "note": f"Which bound? {HOSTILE}"}
    calc.agent(
        test=f"about({CLAMP!r}) and say({asked!r})", implement=f"write('src/calc/mean.py', {tidied!r}); say({done!r})"
    )
    calc.set(test=PYTEST).run("issues", "add", "`mean` in src/calc/mean.py is hard to read", "--kind", "refactor")
    calc.file(CLAMP).run("run")
    page.goto(served)
    expect(part(page, "Questions for you")).to_contain_text(f"Which bound? {HOSTILE}")
    expect(part(page, "Questions for you")).to_contain_text("outrider issues answer 2 TEXT")
    change, proof = page.locator("article", has_text="Name the total"), calc.status()["issues"][0]["proof"]
    expect(change.locator("> .toggle .title")).to_have_text("#1 Name the total")
    expect(change.locator(".side h3")).to_contain_text(["Proof: refactor"])
    expect(change.locator(".side")).to_contain_text(proof["shown"][0], ignore_case=True)
    expect(change.locator(".stages li")).to_have_count(len(proof["checks"]))
    expect(change.locator(".stages li", has_text="Challenge")).to_contain_text("Not run")
    expect(change).to_contain_text(f"Note on the change: {HOSTILE}")
    assert not overflows_a_phone(page) and page.locator("img").count() == 0


@pytest.mark.system
def test_a_night_from_empty_to_its_export(repo, agents, sealed, served, page):
    title, fix = f"{MEAN} {HOSTILE}", f"{MEAN_FIX}# {HOSTILE}\n"
    solutions = SOLUTIONS | {MEAN: SOLUTIONS[MEAN] | {"implement": {"src/calc/mean.py": fix}}}
    shop = Workshop(repo.write(CALC).commit(), agents, sealed).agent(solutions=solutions)
    invented = finding(f"median is wrong {HOSTILE} \u202eevil", "src/calc/median.py")
    shop.offer(finding(title, "src/calc/mean.py"), FINDINGS[1], invented)
    page.goto(served)
    for name, command in {"Funnel": "discover", "Explorations": "explore", "Tonight": "loop"}.items():
        view(page, name)
        expect(page.locator(".empty")).to_contain_text(f"outrider {command}")
    assert not (repo.root / ".outrider").exists()

    shop.loop("--max-issues-per-round", 1, "--budget-tokens", "500k", rounds=2)
    expect(page.locator("h1")).to_have_text("2 changes shipped")  # with no reloading

    def check_both_views():
        expect(page.locator(".figures")).to_contain_text("of 500K")
        expect(page.locator(".commands")).to_contain_text("outrider promote")
        expect(part(page, "Rounds").locator("tbody tr")).to_have_count(2)
        expect(page.locator("article > .toggle .title")).to_have_text([f"#1 {title}", f"#2 {CLAMP}"])
        mean = page.locator("article").first
        expect(mean.locator(".side.bad")).to_contain_text("test_mean_of_nothing")
        expect(mean.locator(".side.bad")).to_contain_text("ZeroDivisionError")
        expect(mean.locator(".side.good")).to_contain_text("3 passed")
        expect(mean.locator(".removed span").first).to_have_text("-    return sum(values) / len(values)")
        expect(mean.locator(".added span").nth(1)).to_have_text(f"+# {HOSTILE}")
        assert not overflows_a_phone(page)

        part(page, "Rounds").get_by_role("link").first.click()
        expect(page.locator("h1")).to_have_text("1 of 3 proposals chosen")
        expect(page.locator(".stage b")).to_have_text(["3", "3", "2", "2", "2", "2", "1"])
        page.get_by_role("button", name="Evidence holds").press("Enter")
        expect(part(page, "Dropped").locator("tbody tr")).to_have_count(1)
        expect(part(page, "Dropped")).to_contain_text(f"median is wrong {HOSTILE}")
        expect(part(page, "Dropped")).to_contain_text("src/calc/median.py")
        expect(page.get_by_role("button", name="Evidence holds")).to_be_focused()
        expect(page.locator(".curve b")).to_have_text(["0.64"])
        expect(part(page, "Ledger").locator(".badge")).to_have_text(["Merged clean"] * 2)
        assert not overflows_a_phone(page) and page.locator("img").count() == 0
        assert "\u202e" not in page.locator("main").inner_text()

    before = files_in(repo.root)
    check_both_views()
    repo.run("dashboard", "--export", str(sealed / "night.html"))
    assert files_in(repo.root) == before
    page.goto("about:blank")
    page.context.set_offline(True)
    page.goto((sealed / "night.html").as_uri())
    expect(page.get_by_role("status")).to_contain_text("Exported")
    check_both_views()


def test_an_exploration_keeps_its_lines_and_its_map(shop, agents, sealed, served, page):
    agents.add("one", f"answer(CHARGE | dict(claim={f'It retries {HOSTILE} [a](javascript:1) ![b](//b.invalid/b)'!r}))")
    page.goto(f"{served}#explorations")
    explore(f"payment timeout bug {HOSTILE}", shop.root)
    shop.write({"src/pay/service.py": "# all is different now\n"})
    shop.run("dashboard", "--export", str(sealed / "page.html"))
    for address in (served, (sealed / "page.html").as_uri()):
        page.goto(f"{address}#explorations")
        expect(page.locator("h1")).to_have_text(f"payment timeout bug {HOSTILE}")
        expect(page.locator(".report")).to_contain_text(f"It retries {HOSTILE}")
        assert page.locator(".report :is(a, img, b, script)").count() == 0
        page.get_by_role("button", name="src/pay/service.py:10").first.press("Enter")
        expect(page.locator(".cited .marked")).to_contain_text("10        for _ in range(MAX_RETRIES):")
        page.get_by_role("button", name="src/pay/routes.py", exact=True).press(" ")
        expect(page.locator(".about")).to_contain_text("charge() of src/pay/service.py")
        assert page.locator(".link.near").count() and not overflows_a_phone(page)
    page.goto(f"{served}#explorations/EXP-404")
    expect(page.get_by_role("alert")).to_contain_text("EXP-404")


def test_a_long_ledger_is_paged_and_searched_and_the_theme_follows_the_system(repo, served, page):
    with transaction(Repository.at(repo.root)) as db:
        rows = [(n, n // 5, f"source-{n % 9}", f"Mend thing {n}", n, n) for n in range(1, 10_001)]
        db.executemany("INSERT INTO ledger VALUES (?, ?, ?, ?, '', 'small', 1, ?, 0, 'pending', '', '', ?)", rows)
    page.goto(f"{served}#funnel")
    expect(page.locator(".pager")).to_contain_text("1–25 of 10,000")
    assert page.locator("*").count() < 1000
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody tr").first).to_contain_text("Mend thing 9975")
    page.get_by_role("searchbox").press_sequentially("THING 4321")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 21, 22)")
    page.get_by_role("button", name="Dark theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 243)")


def test_the_server_answers_only_to_its_own_name_and_only_reads(repo, served):
    (repo.root / ".outrider").mkdir()
    with closing(sqlite3.connect(repo.root / ".outrider/state.db")) as db:
        db.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
    make_private_folder(repo.root)  # the id under which an old database's admissions are filed
    before, port = files_in(repo.root), httpx.URL(served).port
    with httpx.Client(base_url=served) as client:
        for path in ("/", "/documents/tonight"):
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


@pytest.mark.system
def test_a_fleet_is_followed_from_empty_to_its_end(repo, sealed, served, page, tmp_path):
    page.goto(served)
    view(page, "Fleet")
    expect(page.locator(".empty")).to_contain_text("outrider fleet discover")
    assert not (sealed / "outrider/state").exists()

    laptop = Machine(sealed / "laptop", sealed / "bin").with_agent().as_coordinator().hold("verify")
    (sealed / "outrider").symlink_to(laptop.sealed / "outrider")
    try:
        listed = [project(tmp_path / "one").root, tmp_path / "<img src=x onerror=alert(1)>"]
        run = laptop.fleet("discover", listed, HOSTILE, "--jobs", 1, "--budget-tokens", "50k")
        expect(page.locator("h1")).to_have_text("Discover on 2 repositories")
        expect(page.locator(".goal")).to_have_text(HOSTILE)
        expect(part(page, "Workers").locator("tbody tr")).to_contain_text("one survey")
        expect(part(page, "Repositories").locator(".badge")).to_have_text(["Failed", "Working"])
        expect(part(page, "Repositories")).to_contain_text("can't be cloned")
        expect(page.locator(".figure b").nth(1)).to_have_text("1")
        assert not overflows_a_phone(page) and page.locator("img").count() == 0

        laptop.release()
        run.wait()
        expect(part(page, "Repositories").locator(".badge")).to_have_text(["Failed", "OK"])
        expect(page.locator(".eyebrow .badge")).to_have_text("Done")
        page.get_by_role("searchbox").fill("/one")
        expect(part(page, "Repositories").locator("tbody tr")).to_have_count(1)
    finally:
        laptop.close()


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
        for path in ("/", "/documents/ledger"):
            assert [status(path, 0, {}), status(path, 65534, {}), status(path, 65534, as_if_forwarded)] == [
                200,
                403,
                403,
            ]
