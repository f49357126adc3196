"""A fleet on the dashboard, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from browsing import HOSTILE, overflows_a_phone, part, view
from fleeting import Machine, project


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
