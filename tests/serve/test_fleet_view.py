"""A fleet on the dashboard, in a real Chromium."""

import shutil
import signal
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from browsing import HOSTILE, overflows_a_phone, part, view
from fleeting import TWICE, Machine, project
from outrider.base.errors import UsageError
from outrider.fleet.board import Board, fleet_database
from outrider.fleet.status import fleet_status
from outrider.serve.dashboard.fleet import fleet_part
from scripted import eventually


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

        page.get_by_role("link", name="one", exact=True).click()
        expect(page.locator("h1")).to_have_text("1 finding chosen")
        expect(page.locator("article")).to_contain_text(TWICE)
        failed, one = sorted(fleet_status().repositories, key=lambda each: each.status)
        expect(page.locator(".commands")).to_contain_text(f"outrider dismiss ID -C {one.clone}")
        assert not overflows_a_phone(page) and page.get_by_role("button", name="Dismiss").count() == 0
        page.goto(f"{served}#fleet/{failed.key}")
        expect(page.get_by_role("alert")).to_contain_text("can't be cloned")
        expect(page.locator("main")).to_contain_text("no clone of it")
        assert page.locator("img").count() == 0

        (board := Board(fleet_database())).open(replace(fleet_status().fleets[0], key="far", coordinator="far:1"), 0)
        board.database.engine.dispose()
        page.goto(f"{served}#fleet")
        page.get_by_role("link", name="Discover from far:1").click()
        expect(page.locator(".notice")).to_contain_text("on another machine")

        clone = Path(one.clone)
        shutil.copytree(clone, clone.with_name("unlisted"), symlinks=True)
        for key in ("..", "*", "unlisted", one.clone, str(repo.root)):
            with pytest.raises(UsageError, match="no such repository"):
                fleet_part(key, print)
        shutil.rmtree(clone)
        clone.symlink_to(repo.root)
        assert "no longer the fleet's clone" in fleet_part(one.key, print)["problem"]
    finally:
        laptop.close()


@pytest.mark.system
def test_a_killed_loop_and_what_it_ships_once_it_goes_on(sealed, served, page, tmp_path):
    laptop = Machine(sealed / "laptop", sealed / "bin").with_agent().as_coordinator(takeover_sec=3).hold("implement")
    (sealed / "outrider").symlink_to(laptop.sealed / "outrider")
    try:
        run = laptop.one_round(listed := [project(tmp_path / "one").root])
        eventually(lambda: laptop.is_held, 120)
        run.signal_all(signal.SIGKILL)
        page.goto(f"{served}#fleet")
        expect(part(page, "Repositories").locator(".badge")).to_have_text("Crashed")
        expect(page.locator(".figure").first).to_contain_text("0 under way, 0 failed, 1 cut off")
        page.get_by_role("link", name="one", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("the same command goes on")
        expect(part(page, "Rounds")).to_contain_text("Crashed during drain")
        assert page.locator(".badge.busy").count() == 0

        laptop.release()
        clone = laptop.one_round(listed).json()["repositories"][0]["clone"]
        expect(page.locator("h1")).to_have_text("1 change shipped")
        expect(part(page, "To review")).to_contain_text("echo $(($1 * 2))")
        promote = page.locator(".command code", has_text="outrider promote")
        expect(promote).to_contain_text(f"/fleet/repositories/{Path(clone).name}")
        assert not overflows_a_phone(page) and page.get_by_role("button", name="Reject").count() == 0
        laptop.outrider(*promote.inner_text().split()[1:], "--yes").wait()
        expect(part(page, "Promoted")).to_contain_text(TWICE)
    finally:
        laptop.close()
