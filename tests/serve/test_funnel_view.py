"""The funnel and the ledger on the dashboard, in a real Chromium."""

from playwright.sync_api import expect

from outrider.base.repository import Repository
from outrider.base.state import transaction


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
