"""The funnel and the ledger on the dashboard, in a real Chromium."""

import json

import pytest
from playwright.sync_api import expect

from browsing import HOSTILE, overflows_a_phone, part
from outrider.base.repository import Repository
from outrider.base.state import transaction
from proposing import APP, Desk, proposal


@pytest.fixture
def desk(repo, sealed, monkeypatch):
    return Desk(repo.write(APP).commit(), sealed, monkeypatch)


def test_researchers_that_did_not_look_are_named_with_their_reasons(desk, served, page):
    desk.researcher("broken", f"sys.exit({HOSTILE!r})")
    desk.researcher("idle", "print(json.dumps(dict(proposals=[], skipped='there is no forum')))").discover()
    page.goto(f"{served}#funnel")
    expect(page.locator("h1")).to_have_text("Every researcher failed")
    expect(page.get_by_role("alert")).to_contain_text("broken failed")
    expect(page.get_by_role("alert")).to_contain_text(HOSTILE)
    expect(part(page, "Researchers").locator("tr", has_text="idle")).to_contain_text("no forum")
    assert not overflows_a_phone(page) and page.locator("img").count() == 0

    desk.offer().discover()
    expect(page.locator("h1")).to_have_text("No proposals, but not every researcher looked")
    expect(page.locator(".hero")).to_contain_text("Of 3 researchers, 1 failed and 1 was skipped.")
    desk.discover(research_sources=["idle"])
    expect(page.locator("h1")).to_have_text("No researcher ran")
    desk.discover(research_sources=["mine"])
    expect(page.locator("h1")).to_have_text("No proposals")
    page.get_by_label("Research cycle").select_option("all")
    expect(page.get_by_role("alert")).to_contain_text("broken failed in 2 cycles")
    expect(page.locator("main")).to_contain_text("idle was skipped in 3 cycles: there is no forum")
    page.goto(f"{served}#funnel/9")
    expect(page.get_by_role("alert")).to_contain_text("cycle 9")


def test_each_proposal_counts_once_and_the_chosen_lead_to_their_findings(desk, served, page):
    desk.offer(*map(proposal, range(6)), {"title": "Half a thought"})
    for _ in range(2):
        desk.discover(max_issues_per_round=5)
    listed = {f"#findings/{each['id']}": each["title"] for each in desk.repo.json("findings", "list")}
    for address in ("funnel", "funnel/1", "funnel/all"):
        page.goto(f"{served}#{address}")
        expect(page.locator("h1")).to_have_text("5 of 7 proposals chosen")
        expect(page.locator(".stage b")).to_have_text(["7", "6", "6", "6", "6", "6", "5"])
        expect(part(page, "Dropped").locator("tbody tr")).to_have_count(2)
        expect(links := part(page, "Chosen").get_by_role("link")).to_have_count(5)
        assert all(listed[link.get_attribute("href")] == link.inner_text() for link in links.all())
    assert not overflows_a_phone(page)


def test_a_cycle_that_an_earlier_release_stored_adds_up_and_says_what_it_lacks(repo, served, page):
    stages = ["total", "after_dedup", "after_gap_confirm", "after_constitution", "after_verify", "after_roi"]
    dropped = [{"filter": name, "reason": "why", "title": name, "source": "mine"} for name in ("format", "cap")]
    with transaction(Repository.at(repo.root)) as db:
        for number, valid, shown, drops in ((1, 0, 0, None), (2, 4, 1, json.dumps(dropped))):
            survivors = {f"proposals_{stage}": valid for stage in stages} | {"shown": shown}
            record = {"round": number, "at": "2026-01-01T00:00:00Z", "survivors": survivors, "had_skeptic": True}
            db.execute("INSERT INTO funnels VALUES (?, ?, ?)", (number, json.dumps(record), drops))
    page.goto(f"{served}#funnel")
    expect(page.locator(".stage b")).to_have_text(["5", "4", "4", "4", "4", "4", "1"])
    expect(part(page, "Dropped")).to_contain_text("2 more proposals went with a structural fix")
    expect(part(page, "Chosen")).to_contain_text("Only their number is kept")
    page.get_by_label("Research cycle").select_option("1")
    expect(page.locator(".hero")).to_contain_text("Whether its researchers ran is not kept")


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


def test_the_ledger_follows_an_issue_that_was_closed(desk, served, page):
    desk.offer(proposal()).skeptic().discover(file=True)
    desk.repo.run("issues", "close", "1")
    page.goto(f"{served}#funnel")
    expect(part(page, "Ledger").locator(".badge")).to_have_text("Abandoned")
