"""Explorations on the dashboard, in a real Chromium."""

from playwright.sync_api import expect

from browsing import HOSTILE, overflows_a_phone
from outrider.api import explore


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
