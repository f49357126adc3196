"""Deciding on the page, in a real Chromium, and what it shows over several nights."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from browsing import HOSTILE, overflows_a_phone, part, view
from hunting import FINDS_MEAN
from looping import CLAMP, FINDINGS, MEAN, finding
from nights import Nights
from scripted import eventually

pytestmark = pytest.mark.system


def card(page, text):
    return page.locator("article", has=page.locator("> .toggle", has_text=text))


def titles(page, section):
    return part(page, section).locator("article > .toggle .title")


def test_a_night_is_cleared_by_keyboard_riskiest_first(calc, served, page):
    long_notes = "n == '3' and append('src/calc/value_3.py', ''.join(f'# note {at}\\n' for at in range(50)))"
    nights = Nights(calc, implement=long_notes)
    nights.night("tidy", 3)
    page.goto(served)
    expect(titles(page, "To review")).to_have_text([f"#{n} value {n} is wrong" for n in (3, 1, 2)])
    expect(card(page, "#3").locator(".remarks")).to_contain_text("52 lines of code in 1 file")

    page.keyboard.type("jr")
    page.keyboard.press("Enter")  # a rejection needs a reason
    page.keyboard.type(f"Too talkative, t r p {HOSTILE}\n")
    page.keyboard.type("t")  # the next card has the focus, while the tests still run
    expect(card(page, "#1")).to_contain_text("Taken")
    expect(titles(page, "Not kept")).to_have_text(["#3 value 3 is wrong"])
    assert calc.ledger()[3]["reason"] == f"Too talkative, t r p {HOSTILE}"
    page.reload()
    expect(page.locator(".commands")).to_contain_text("outrider promote --only 1")
    card(page, "#3").locator("> .toggle").click()
    expect(card(page, "#3").locator(".removed span").first).to_have_text("-    return -3")

    calc.repo.write({"README.md": "unsaved"})
    page.keyboard.type("p\n")
    expect(page.locator(".outcome")).to_contain_text("has uncommitted changes")
    calc.repo.git("checkout", "README.md")
    page.keyboard.type("p")
    expect(page.locator("footer")).to_contain_text("Commit #1 to main?")
    assert not overflows_a_phone(page) and not nights.is_fixed(1)
    page.keyboard.press("Enter")
    expect(titles(page, "Promoted")).to_have_text(["#1 value 1 is wrong"])
    expect(page.locator(".tally")).to_contain_text("1 waiting for you · 1 in main · 1 rejected")
    assert [nights.is_fixed(n) for n in (1, 2, 3)] == [True, False, False] and page.locator("img").count() == 0


def test_each_night_keeps_its_own_figures_and_follows_git(calc, served, page):
    nights = Nights(calc)
    nights.night("tidy", 2)
    calc.run("promote", "--yes", "--only", 1)
    nights.night("tidy", 1)
    page.goto(served)
    expect(page.locator("h1")).to_have_text("1 change shipped")
    expect(part(page, "Waiting from other nights")).to_contain_text("Left out")
    figures = page.locator(".figure", has_text="Tokens").inner_text(), page.locator(".figure").last.inner_text()

    nights.fix()
    expect(part(page, "Fixes since")).to_contain_text("value 4 is wrong")
    expect(page.locator(".goal")).to_have_text("tidy")
    assert (
        page.locator(".figure", has_text="Tokens").inner_text(),
        page.locator(".figure").last.inner_text(),
    ) == figures

    nights.git("cherry-pick", nights.commit_of(4))
    expect(titles(page, "Promoted")).to_have_text(["#4 value 4 is wrong"], timeout=8000)
    nights.git("revert", "--no-edit", "HEAD")
    expect(card(page, "#4")).to_contain_text("undid it on the base", timeout=8000)
    expect(page.locator("h1")).to_have_text("1 change shipped")

    nights.night("harden", 1)
    calc.run("promote", "--yes")
    expect(page.locator(".goal")).to_have_text("harden")
    expect(page.locator(".eyebrow")).to_contain_text("Promoted")
    expect(page.locator("main")).not_to_contain_text("outrider promote")
    page.get_by_role("link", name="2 changes").click()
    expect(page.locator(".goal")).to_have_text("tidy")
    page.get_by_label("Night").select_option(index=2)
    expect(page.locator("h1")).to_have_text("2 changes shipped")
    card(page, "#2").get_by_role("button", name="Take").click()
    page.get_by_role("button", name="Promote 1 change").dblclick()
    expect(page.locator("footer")).to_contain_text("Commit #2 to main?")
    page.get_by_role("button", name="Promote 1 change").click()
    expect(titles(page, "Promoted")).to_have_count(2)
    assert [nights.is_fixed(n) for n in range(1, 6)] == [True, True, False, False, True]


def test_odd_paths_are_shown_as_they_are(calc, served, page):
    odd = ["src/größe.py", "src/plan b/notes.txt", 'src/"quoted".txt']
    calc.repo.write(dict.fromkeys(odd, "# old\n") | {"src/a b/from.txt": "Moved.\n"}).commit()
    writes = f"for path in {odd!r}: write(path, '# new\\n')\nos.rename('src/a b/from.txt', 'src/a b/tö.txt')"
    Nights(calc, implement=writes).fix()
    page.goto(served)
    for path in (*odd, "src/a b/from.txt → src/a b/tö.txt"):
        expect(page.locator(".file code.title").get_by_text(path, exact=True)).to_be_visible()
    expect(page.get_by_role("group", name="src/plan b/notes.txt").locator(".added span")).to_have_text("+# new")
    assert "\\303" not in page.locator("main").inner_text()


def test_a_question_is_answered_and_a_crashed_round_says_so(calc, served, page):
    asked = {"status": "needs-decision", "note": "Which bound?"}
    calc.agent(test=f"about({CLAMP!r}) and say({asked!r})\n(calls / 'hanging').touch(); time.sleep(100)").offer()
    night = calc.file(CLAMP, MEAN).start("loop", "--no-initial-handoff", "--jobs", 1)
    page.goto(served)
    page.get_by_role("button", name="Answer").click()
    page.keyboard.type("The upper one,")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("please.\n")
    expect(page.locator(".outcome")).to_contain_text("Your answer is kept")
    assert calc.issues()[0]["decisions"][0]["text"] == "The upper one,\nplease."
    eventually((calc.sealed / "calls/hanging").exists)
    expect(part(page, "Rounds").locator(".badge")).to_have_text("At drain")
    night.kill()
    expect(part(page, "Rounds").locator(".badge")).to_have_text("Crashed")
    expect(page.locator(".commands")).to_contain_text("outrider resume")
    assert calc.status()["rounds"][0]["status"] == "crashed"


def test_findings_are_read_filtered_dismissed_and_queued(calc, served, page, sealed):
    calc.agent(hunt=FINDS_MEAN).run("hunt")
    calc.offer(FINDINGS[1], finding(f"The readme is wrong {HOSTILE}", "tests/test_calc.py", severity="nicety"))
    calc.run("discover", "--no-internet")
    page.goto(served)
    view(page, "Findings")
    expect(page.locator("h1")).to_have_text("3 open findings")
    mean = card(page, MEAN)
    expect(mean.locator(".marked")).to_contain_text("return sum(values) / len(values)")
    for text in ("The mean of nothing is 0.", "assert mean([]) == 0", "ZeroDivisionError", "Reproduced"):
        expect(mean).to_contain_text(text)
    shown = page.locator("article > .toggle .title")
    for label, typed in (("Path", "calc/CLAMP"), ("Search findings", "upper bound")):
        page.get_by_label(label, exact=True).fill(typed)
        expect(shown).to_have_text([CLAMP])
        page.get_by_label(label, exact=True).fill("")
    page.get_by_label("Severity").select_option("Nicety")
    expect(shown).to_have_text([f"The readme is wrong {HOSTILE}"])
    page.get_by_label("Severity").select_option("")

    page.locator("h1").click()
    page.keyboard.type("jqdMeant so.\n")
    expect(page.locator("h1")).to_have_text("1 open finding")
    states = {own["title"]: (own["state"], own["detail"]) for own in calc.repo.json("findings", "list", "--all")}
    assert (states[MEAN][0], states[CLAMP]) == ("filed", ("dismissed", "Meant so."))
    card(page, CLAMP).get_by_role("button", name="Restore").click()
    expect(page.locator("h1")).to_have_text("2 open findings")
    assert not overflows_a_phone(page) and page.locator("img").count() == 0

    calc.agent().run("run")
    assert calc.states() == {1: "merged"}
    calc.run("reject", 1, "--reason", "No.")
    page.get_by_label("State").select_option("Filed, not fixed")
    expect(shown).to_have_text([MEAN])
    calc.run("fix", 1)
    calc.run("dashboard", "--export", sealed / "page.html")
    page.context.set_offline(True)
    for name, text in (("tonight", MEAN), ("findings", CLAMP)):
        page.goto(f"{(sealed / 'page.html').as_uri()}#{name}")
        expect(card(page, text).first).to_be_visible()
        page.keyboard.type("jtrqdp")
        assert page.locator("[data-key], textarea").count() == 0
    assert served.split("/")[3] not in (sealed / "page.html").read_text()


def test_a_finding_is_shown_as_queued_only_while_a_run_would_take_it_up(calc, served, page):
    calc.agent(hunt=FINDS_MEAN).run("hunt", "--file")
    page.goto(f"{served}#findings")
    page.get_by_label("State").select_option("")
    mean = card(page, MEAN)
    expect(mean.locator("> .toggle")).to_contain_text("Queued")
    mean.get_by_role("button", name="Take off the queue").click()
    expect(mean.locator("> .toggle")).to_contain_text("Filed, not fixed")
    assert calc.repo.json("issues", "show", "1")["state"] == "closed"

    mean.get_by_role("button", name="Queue again").click()
    expect(mean.locator("> .toggle")).to_contain_text("Queued")
    asked = {"status": "needs-decision", "note": "Zero or an error?"}
    calc.agent(implement=f"say({asked!r})").run("run")
    expect(mean.locator("> .toggle")).to_contain_text("Held")
    expect(mean.locator(".remarks")).to_contain_text("it is issue 1, and it waits for your answer")

    calc.run("issues", "answer", 1, "Zero.")
    calc.agent().run("run")
    expect(mean.locator("> .toggle")).to_contain_text("Fixed")
    [finding] = calc.repo.json("findings", "list", "--all")
    late = httpx.post(f"{served}decisions", json={"decision": "unqueue", "finding": finding["id"], "undo": True})
    assert "is fixed" in late.json()["error"] and calc.repo.json("issues", "show", "1")["state"] == "closed"


def test_text_for_a_form_that_vanished_decides_nothing_and_a_closed_tab_loses_no_decision(calc, served, page):
    nights = Nights(calc)
    nights.night("tidy", 4)
    page.goto(served)
    card(page, "#1").get_by_role("button", name="Take").click()
    expect(page.get_by_role("button", name="Promote 1 change")).to_be_visible()
    page.keyboard.type("rThis is ")
    calc.run("reject", 2, "--reason", "From a terminal.")
    expect(page.locator("footer")).to_contain_text("has changed meanwhile")
    page.keyboard.type("a poor fix\n")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Promote 1 change")).to_be_visible()
    assert not nights.is_fixed(1)

    card(page, "#3").focus()
    page.keyboard.type("rNo.\nrNor this.\np")
    with page.expect_request(lambda request: "promote" in (request.post_data or "")):
        page.keyboard.press("Enter")
    page.wait_for_timeout(300)  # for the request to leave the browser
    page.goto("about:blank")
    eventually(lambda: nights.is_fixed(1), seconds=90)
    assert [calc.states()[n] for n in (3, 4)] == ["rejected", "rejected"]


def test_ctrl_c_ends_a_promotions_tests_and_changes_nothing(calc):
    nights = Nights(calc)
    nights.night("tidy", 1)
    started = calc.sealed / "started"
    calc.set(test=f'{sys.executable} -c \'import time; open("{started}", "w"); time.sleep(100)\'')
    server = calc.start("dashboard", "--port", 0)
    address = eventually((calc.sealed / "output-0").read_text).split()[4]
    decision = {"decision": "promote", "sandbox": "tidy", "commits": [nights.commit_of(1)]}
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(httpx.post, f"{address}decisions", json=decision, timeout=60)
        eventually(started.exists)
        server.send_signal(signal.SIGINT)
        assert "nothing was changed" in answer.result().json()["error"]
    assert server.wait(30) == 130 and "Traceback" not in (calc.sealed / "output-0").read_text()
    assert not nights.is_fixed(1)
