"""A night on the dashboard, in a real Chromium, on the state that real runs leave."""

import pytest
from playwright.sync_api import expect

from browsing import HOSTILE, files_in, overflows_a_phone, part, view
from looping import CALC, CLAMP, FINDINGS, MEAN, MEAN_FIX, PYTEST, SOLUTIONS, Workshop, finding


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
