"""What researchers declare, and what a cycle makes of it."""

import json
import re
from pathlib import Path

import pytest

import outrider.discover
from outrider import api
from outrider.discover.cycle import Cycle
from outrider.discover.order import Order
from outrider.discover.researcher import Catalogue, Researcher
from outrider.researchers.table import RESEARCHERS
from proposing import proposal, reasons, titles

JAVA = {
    "src/main/java/org/samples/Cart.java": "class Cart {}\n",
    "lib/app.dart": "void main() {}\n",
    "page.html": "<p>",
}
LENSED = {
    "lens-hazards": ("pay.py", "def charge(card):\n    return card\n"),
    "lens-tests": ("tests/test_pay.py", "def test_charge():\n    return charge(1) == 1\n"),
    "lens-docs": ("README.md", "Run `pay --fast`.\n"),
}


def test_the_cycle_names_no_researcher():
    names = [*RESEARCHERS.named, *(family.name for family in RESEARCHERS.families)]
    quoted = re.compile("|".join(f'"{re.escape(name)}"' for name in names))
    sources = Path(outrider.discover.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if quoted.search(path.read_text())] == []


def test_a_cycle_goes_by_the_facts_that_a_researcher_declares(desk):
    offered = [proposal(0, named_consumer="users"), proposal(1, confidence=0.7), proposal(2, confidence=0.6)]
    mine = Researcher("mine", lambda inquiry: offered, asks_agents=True, prior=1, cap=2, needs_consumer=True)
    found = Cycle(Order("", desk.repo.root, internet=False), Catalogue(mine)).run(lambda step: None)
    assert [(kept.title, kept.score) for kept in found.proposals] == [("Step 0 divides", 0.8)]
    assert reasons(found, "researcher-cap") == ["mine gives at most 2"]
    assert reasons(found, "roi") == ["it names no consumer"]


def test_dead_code_is_one_entry_after_all_others(desk):
    desk.repo.write({"old.py": "def _lost():\n    return 1\ndef _gone():\n    return 2\n"}).commit()
    desk.offer(proposal(severity="nicety", confidence=0.3, estimated_complexity="large")).sources += [
        "codebase-signals"
    ]
    found = desk.discover()
    assert [(kept.rule, len(kept.instances)) for kept in found.proposals] == [("", 0), ("dead-code", 2)]
    assert [kept["rule"] for kept in desk.repo.json("findings", "list")] == ["", "dead-code", "dead-code"]


def test_languages_that_no_rule_reads_are_named(repo):
    repo.write(JAVA | {"tool.py": "x = 1\n"}).commit()
    arguments = ("discover", "--no-internet", "--research-sources", "codebase-signals")
    printed = repo.run(*arguments).stdout
    assert "Nothing was found, but not all of the code was examined." in printed
    assert "java (1 file)" in printed and "Nothing worth doing" not in printed
    assert repo.json(*arguments)["unexamined"] == {"java": 1, ".dart": 1}
    assert "java (1 file)" in repo.run(*arguments, "--sarif").stdout


@pytest.mark.parametrize("lens", LENSED)
def test_a_lens_reads_its_own_files_and_its_answer_is_checked(repo, agents, lens):
    repo.write(dict(LENSED.values())).commit()
    path, text = LENSED[lens]
    assert api.discover(root=repo.root, research_sources=lens).researchers[lens].status == "skipped"
    check = {"kind": "present", "needle": text.splitlines()[0], "haystack": path}
    true = proposal(title="True", evidence=f"{path}:1 shows it", gap_check=check, named_consumer="users")
    offered = [true, true | {"title": "Invented", "evidence": f"{path}:99"}]
    answer = json.dumps({"proposals": offered, "verdict": "survived", "judgments": []})
    agents.add("one", f"print({answer!r})")
    found = api.discover(root=repo.root, research_sources=lens)
    assert titles(found) == ["True"] and len(reasons(found, "evidence")) == 1
    [prompt] = [call["prompt"] for call in agents.calls("research")]
    assert re.findall(r"==> (\S+)", prompt) == [path]
    assert "Propose only these faults" in prompt
