"""The server as a process, called by the official client, which checks each result against its output schema."""

import asyncio
import json
import os
import re

import jsonschema
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from outrider.serve.mcp.trimming import capped, losses
from scripted import eventually, running_with
from support import OUTRIDER


def connected(folder, talk, *flags):
    command = {"command": OUTRIDER[0], "args": [*OUTRIDER[1:], "mcp", *flags], "env": dict(os.environ)}

    async def run():
        async with Client(StdioServerParameters(**command, cwd=folder)) as client:
            await asyncio.wait_for(talk(client), 100)

    asyncio.run(run())


def listed(result):
    return [each["path"] for each in result.structured_content["files"]]


def test_every_tool_answers_as_the_command_line_does_and_changes_no_file(shop, agents):
    agents.add("one")
    shop.write({"src/broken.py": "def total(items):\n    return sum(itmes)\n"}).commit()
    steps = []

    async def note(progress, total, message):
        steps.append((progress, message))

    async def talk(client):
        tools = (await client.list_tools()).tools
        assert [each.name for each in tools] == ["find", "symbol", "explore", "discover", "status", "findings"]
        for each in tools:
            assert each.annotations.read_only_hint and each.description
            jsonschema.Draft7Validator.check_schema(each.input_schema)
            jsonschema.Draft7Validator.check_schema(each.output_schema)

        found = await client.call_tool("find", {"query": "payment retries", "level": "quick", "code": True})
        words = ("find", "payment retries", "--level", "quick", "--code")
        assert found.structured_content == shop.json(*words)
        text = found.content[0].text
        assert all(path in text for path in listed(found)) and "def charge" not in text and "## OVERVIEW" not in text
        assert text.endswith("the code.") and "The structured content has" in text
        small = await client.call_tool("find", {"query": "payment retries", "budget": "300", "level": None})
        assert listed(small) and size(small) <= 300

        symbol = await client.call_tool("symbol", {"name": "charge"})
        assert symbol.structured_content == shop.json("symbol", "charge")
        assert "src/pay/service.py:" in symbol.content[0].text
        assert (await client.call_tool("status")).structured_content == shop.json("status")

        explored = await client.call_tool("explore", {"goal": "payment retries"}, progress_callback=note)
        assert (explored.structured_content["id"], explored.structured_content["status"]) == ("EXP-001", "completed")
        assert "`src/pay/service.py:10` charge() retries." in explored.structured_content["report_text"]
        assert "Charges are retried." in explored.content[0].text
        assert any("EXP-001 is waiting" in message for _, message in steps)
        assert [progress for progress, _ in steps] == list(range(1, len(steps) + 1))

        agents.config_file.write_text("")
        asked = {"research_sources": ["codebase-signals"], "no_internet": True}
        discovered = await client.call_tool("discover", asked, progress_callback=note)
        assert discovered.structured_content["proposals"] and "itmes" in discovered.content[0].text
        assert "Researching: codebase-signals" in [message for _, message in steps]

        kept = (await client.call_tool("findings")).structured_content["findings"]
        assert kept and kept == shop.json("findings", "list")
        shown = await client.call_tool("findings", {"id": kept[0]["id"]})
        assert shown.structured_content["findings"] == [shop.json("findings", "show", kept[0]["id"])]
        assert shown.content[0].text.startswith(kept[0]["title"])
        assert (await client.call_tool("findings", {"id": "ffff0000"})).is_error

    connected(shop.root, talk)
    assert (shop.git("status", "--porcelain"), shop.json("issues", "list")) == ("", [])


def test_edits_a_moment_before_are_in_the_answer_and_bad_calls_do_not_end_the_server(shop, sealed):
    (sealed / "home/secret.py").write_text("def quokka_outside(): ...\n")
    (shop.root / "linked.py").symlink_to(sealed / "home/secret.py")

    async def talk(client):
        for name in ("quokka_one", "quokka_two", "quokka_six"):  # of one size, and within one tick of the clock
            shop.write({"src/new.py": f"def {name}():\n    return 1\n"})
            found = await client.call_tool("find", {"query": name, "code": True})
            assert listed(found) == ["src/new.py"] and f"def {name}" in str(
                found.structured_content["files"][0]["code"]
            )
        (shop.root / "src/new.py").unlink()
        assert listed(await client.call_tool("find", {"query": "quokka"})) == []
        for name, arguments, words in (
            ("symbol", {}, "missing required field `name`"),
            ("find", {"query": "a", "diff": "HEAD"}, "`diff` takes the place of a query"),
            ("find", {"diff": "--output=x"}, "--output=x"),
            ("find", {"query": " "}, "empty"),
            ("find", {"query": "a", "folder": "/"}, "unknown field `folder`"),
            ("find", {"query": "a", "level": "deep"}, "`level`: choose from quick"),
            ("discover", {"since": "a\0"}, "NUL"),
            ("find", {"query": "quokka", "scope": [f"{sealed}/home/*"]}, "`scope` /"),
            ("explore", {"goal": "pay", "from_id": "../../x"}, "no exploration's id"),
            ("discover", {"file": True}, "unknown field `file`"),
            ("loop", {}, "no tool 'loop'"),
        ):
            refused = await client.call_tool(name, arguments)
            assert refused.is_error and words in refused.content[0].text, refused
        shop.write({"src/new.py": "def wombat(): ...\n"}).run("index")  # another process updates the index
        assert listed(await client.call_tool("find", {"query": "wombat"})) == ["src/new.py"]
        together = await asyncio.gather(*(client.call_tool("find", {"query": "charge"}) for _ in range(4)))
        assert {listed(each)[0] for each in together} == {"src/pay/service.py"}

    connected(sealed, talk, "-C", str(shop.root))


def test_cancelling_an_exploration_ends_its_agents_while_find_goes_on_answering(shop, agents, sealed):
    agents.add("slow", "time.sleep(600)")

    async def talk(client):
        call = asyncio.create_task(client.call_tool("explore", {"goal": "payment retries"}))
        await asyncio.to_thread(eventually, agents.calls)
        assert listed(await client.call_tool("find", {"query": "charge"}))
        call.cancel()
        await asyncio.to_thread(eventually, lambda: not running_with(str(sealed / "scripts/slow.py")))
        session = shop.root / ".outrider/explore/EXP-001/session.json"
        await asyncio.to_thread(eventually, lambda: json.loads(session.read_text())["error"] == "Interrupted.")
        assert listed(await client.call_tool("find", {"query": "charge"}))

    connected(shop.root, talk)


def test_an_agent_gets_each_thing_once_within_a_budget_and_is_told_how_to_get_the_rest(shop, agents):
    agents.add("one")
    body = "".join(f"    total += weight_of_the_parcel * {number}\n" for number in range(60))
    shop.write({f"src/ship{n}.py": f"def ship{n}(weight_of_the_parcel, total):\n{body}" for n in range(15)})

    async def talk(client):
        async def text(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert (result.is_error, result.structured_content, len(result.content)) == (False, None, 1)
            return result.content[0].text

        assert not any(tool.output_schema for tool in (await client.list_tools()).tools)
        for tool, arguments, budget in (
            ("find", {"diff": "HEAD", "code": True}, None),
            ("symbol", {"name": "charge"}, 60),
        ):
            trimmed = await text(tool, **arguments, budget=budget)
            assert len(trimmed.encode()) <= 3.5 * (budget or 6000)
            whole = await text(tool, **arguments, budget=int(re.search(r"A budget of (\d+) holds all", trimmed)[1]))
            words = ("--diff", "--code") if tool == "find" else ("charge",)
            assert whole == shop.run(tool, *words).stdout.rstrip("\n")
        shop.write({"src/many.py": "def often(): ...\n" + "".join(f"def use{n}(): often()\n" for n in range(90))})
        usual, more = await text("symbol", name="often"), await text("symbol", name="often", budget=600)
        assert 20 == usual.count("calls it") < more.count("calls it") < 90 and "\nTESTS" in more
        ample = int(re.search(r"70 more; a budget of (\d+) holds all", usual)[1])
        assert (await text("symbol", name="often", budget=ample)).count("calls it") == 90
        explored = await text("explore", goal="payment retries")
        assert explored.count("charge() retries.") == explored.count("Coverage:") == 1

    connected(shop.root, talk, "--text")


def size(result):
    data = json.dumps(result.structured_content, separators=",:", ensure_ascii=False)
    return len((result.content[0].text + data).encode()) / 3.5


def test_a_program_gets_both_forms_within_one_budget_and_each_says_what_was_left_out(shop, agents):
    agents.add("one")
    body = "".join(f"    total += weight_of_the_parcel * {number}\n" for number in range(60))
    ships = {f"src/ship{n}.py": f"def ship{n}(weight_of_the_parcel, total):\n{body}" for n in range(15)}
    shop.write({"src/many.py": "def often(): ...\n" + "".join(f"def use{n}(): often()\n" for n in range(300))})
    shop.commit()
    shop.write(ships)

    async def talk(client):
        for tool, arguments, words in (
            ("find", {"diff": "HEAD", "code": True}, ("--diff", "--code")),
            ("symbol", {"name": "often"}, ("often",)),
        ):
            for budget in (None, 500, 1500):
                result = await client.call_tool(tool, arguments | {"budget": budget})
                trimmed, text = result.structured_content["trimmed"], result.content[0].text
                assert (budget or 6000) / 2 < size(result) <= (budget or 6000)
                assert trimmed["left_out"][0] in text and f"A budget of {trimmed['budget_for_all']} holds all" in text
                for entry in result.structured_content.get("files", ()):
                    assert [part["text"] + "\n" for part in entry.get("code", ())] in ([], [ships.get(entry["path"])])
            whole = await client.call_tool(tool, arguments | {"budget": trimmed["budget_for_all"]})
            printed = shop.json(tool, *words)
            assert whole.structured_content == (printed | {"research_file": None} if tool == "find" else printed)
        pasted = await client.call_tool("find", {"query": "the payment is not retried " * 200, "budget": 1000})
        assert size(pasted) <= 1000 and "some of `query`" in pasted.structured_content["trimmed"]["left_out"]
        explored = await client.call_tool("explore", {"goal": "payment retries", "budget": 1})
        assert "some of `report_text`" in explored.structured_content["trimmed"]["left_out"]
        assert explored.structured_content["report"] in explored.content[0].text

    connected(shop.root, talk)


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 40)), max_size=12), st.integers(1, 4))
def test_trimming_cuts_no_code_and_no_range_and_names_every_loss(pieces, most):
    blocks = ["````py\n" + "a = 1\n```\n\n" * n + "````" if is_code else "Some words. " * n for is_code, n in pieces]
    whole = {"report": "\n".join(blocks), "places": [{"code": block * 3, "range": [1, 2]} for block in blocks]}
    kept = capped(whole, most)
    assert kept["report"] in ["\n".join(blocks[:count]) for count in range(len(blocks) + 1)]
    assert len(kept["places"]) == min(most, len(blocks))
    for place, before in zip(kept["places"], whole["places"], strict=False):
        assert place in (before, before | {"code": ""})
    assert bool(losses(whole, kept)) == (kept != whole)


def test_a_block_of_code_that_is_never_closed_is_left_out_whole():
    words = "```Inline``` code opens no block.\nSome words."
    assert capped(words + "\n```py" * 200_000, 1000) == words


def test_a_server_that_was_started_in_the_home_folder_reads_nothing_there(sealed):
    async def talk(client):
        refused = await client.call_tool("find", {"query": "name"})
        assert refused.is_error and "-C DIR" in refused.content[0].text

    connected(sealed / "home", talk)
