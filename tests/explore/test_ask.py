"""`find --ask`, and its use by `explore` and the loop."""

import pytest

from dummy_secrets import GITHUB_TOKEN
from looping import MEAN, SOLUTIONS
from outrider.api import UsageError, find
from support import paths

QUESTION = "Why does the till keep having another go when the bank is slow to reply?"
MODEL = """
if role == "reword":
    sys.exit(print(json.dumps({"searches": ["charge retry timeout"], "paths": ["src/net/wire.py", "/etc/passwd"]})))
if role == "choose":
    files = [{"path": "src/pay/service.py", "start": 10, "end": 12}, {"path": "src/net/wire.py", "start": 900}]
    files += [{"path": "src/made/up.py"}, {"path": "../outside.py"}]
    invented = CHARGE | {"claim": "It waits a minute.", "quote": "time.sleep(60)"}
    sys.exit(print(json.dumps({"is_here": True, "files": files, "overview": [CHARGE, invented]} | CHANGES)))
"""


def model(agents, **changes):
    return agents.add("model", MODEL.replace("CHANGES", repr(changes)))


def test_the_model_chooses_and_code_checks(indexed_shop, agents):
    model(agents)
    found = indexed_shop.json("find", "--ask", QUESTION)
    listed = [(file["path"], file["priority"], file["ranges"]) for file in found["files"]]
    assert listed == [("src/pay/service.py", "must", [[8, 15]]), ("src/net/wire.py", "should", [[1, 2]])]
    assert (found["match"], found["overview"]) == ("strong", "charge() retries (src/pay/service.py:10).")
    assert "Left out, for a citation that does not hold: 1 sentence." in found["notes"]
    calls = [(call["role"], call["environment"]["OUTRIDER_ACCESS"]) for call in agents.calls()]
    assert calls == [("reword", "none"), ("choose", "none")]


def test_the_codes_own_words_take_one_call(indexed_shop, agents):
    model(agents)
    assert paths(find("charge", indexed_shop.root, ask=True))[0] == "src/pay/service.py"
    assert [call["role"] for call in agents.calls()] == ["choose"]


@pytest.mark.parametrize("changes", [{"is_here": False}, {"overview": []}, {"files": [], "overview": []}])
def test_without_a_yes_and_a_citation_the_match_is_weak(indexed_shop, agents, changes):
    model(agents, **changes)
    found = find(QUESTION, indexed_shop.root, ask=True)
    assert (found.match, bool(found.files), paths(found, "must")) == ("weak", True, [])


def test_the_model_sees_no_excluded_file_and_no_secret(shop, agents):
    model(agents)
    shop.write({"src/pay/keys.py": f'def charge_retry_timeout():\n    return "{GITHUB_TOKEN}"\n'})
    found = find(f"{QUESTION} {GITHUB_TOKEN}", shop.root, ask=True, exclude="src/net")
    prompts = "".join(call["prompt"] for call in agents.calls())
    assert ("keys.py (2 lines)" in prompts, GITHUB_TOKEN in prompts, "wire.py" in prompts) == (True, False, False)
    assert paths(found) == ["src/pay/service.py"]


def test_it_needs_an_agent_that_answers(indexed_shop, agents):
    with pytest.raises(UsageError, match="--ask needs an agent"):
        find(QUESTION, indexed_shop.root, ask=True)
    agents.add("model", "sys.exit('out of order')")
    done = indexed_shop.run("find", "--ask", QUESTION)
    assert (done.returncode, done.stdout, "out of order" in done.stderr) == (1, "", True)


@pytest.mark.parametrize(("goal", "asked"), [(QUESTION, ["reword", "choose"]), ("charge", [])])
def test_explore_asks_only_where_the_match_is_weak(shop, agents, goal, asked):
    model(agents)
    assert shop.json("explore", goal, "--agents", "model")["status"] == "completed"
    assert [call["role"] for call in agents.calls() if call["role"] in ("reword", "choose")] == asked
    assert "src/pay/service.py:8-15" in agents.calls("explore")[0]["prompt"]


def test_explore_goes_on_if_asking_fails(shop, agents):
    agents.add("model", "if role == 'reword': sys.exit('unknown role')")
    found = shop.json("explore", QUESTION, "--agents", "model")
    assert (found["status"], "no agent could better it" in " ".join(found["notes"])) == ("completed", True)


@pytest.mark.system
def test_the_loop_hands_its_agent_the_bettered_list(calc):
    calc.repo.write({f"src/calc/spare{n}.py": f"def spare{n}():\n    return {n}\n" for n in range(12)}).commit()
    place = {"path": "src/calc/mean.py", "start": 1, "end": 2}
    cited = place | {"claim": "It divides.", "quote": "return sum(values) / len(values)"}
    title = "The average of an empty basket blows up"
    calc.agent(
        solutions={title: SOLUTIONS[MEAN]},
        reword="say({'searches': ['mean values']})",
        choose=f"say({ {'is_here': True, 'files': [place], 'overview': [cited]}!r})",
    )
    calc.run("fix", title)
    assert "- src/calc/mean.py:1-2 - " in calc.agents.calls("test")[0]["prompt"]
    assert len(calc.agents.calls("choose")) == 1
