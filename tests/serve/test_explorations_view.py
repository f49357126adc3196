"""Explorations on the dashboard, in a real Chromium."""

import json
from pathlib import Path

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


def test_a_citation_opens_the_file_that_is_written_also_in_an_older_exploration(shop, agents, served, page):
    paths = ["tax rules.py", "rules.py", "src/größe.py", "app/(shop)/[id]/page.tsx", "page.tsx"]
    shop.write({path: f"#\n#\n#\n# this is {path}\n" for path in paths}).commit()
    claim = f"Bare: {', '.join(f'{path}:4' for path in paths)}; quoted: `tax rules.py:4`, not `old rules.py:4`."
    agents.add("one", f"answer(CHARGE | dict(claim={claim!r}))")
    sources = Path(explore("payment timeout bug", shop.root).report).with_name("sources.json")

    def check(openable):
        page.goto("about:blank")
        page.goto(f"{served}#explorations")
        citations = page.locator(".report li", has_text="Bare:").locator(".citation")
        expect(citations).to_have_text(["src/pay/service.py:10", *(f"{path}:4" for path in openable)])
        for citation, path in zip(citations.all()[1:], openable, strict=True):
            citation.click()
            expect(page.locator(".cited .marked span")).to_have_text(f"# this is {path}")
            expect(page.locator(".cited .path")).to_have_text(path)
            citation.click()

    (shop.root / "tax rules.py").rename(shop.root / "moved.py")
    check([*paths, "tax rules.py"])
    (shop.root / "moved.py").rename(shop.root / "tax rules.py")
    stored = json.loads(sources.read_text())
    del stored["cited"]["tax rules.py:4"]  # earlier releases kept only the namesake's lines
    sources.write_text(json.dumps(stored))
    check(paths[1:])
    sources.unlink()
    check([*paths, "tax rules.py"])
