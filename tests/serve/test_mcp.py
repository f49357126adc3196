"""The server as a process, called by the official client, which checks each result against its output schema."""

import asyncio
import json
import os
import re

import jsonschema
from mcp import Client, StdioServerParameters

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
        assert found.content[0].text == shop.run(*words).stdout.rstrip("\n")
        small = await client.call_tool("find", {"query": "payment retries", "budget": "300", "level": None})
        assert listed(small) and len(json.dumps(small.structured_content, separators=",:")) <= 1200

        symbol = await client.call_tool("symbol", {"name": "charge"})
        assert symbol.structured_content == shop.json("symbol", "charge")
        assert (await client.call_tool("status")).structured_content == shop.json("status")

        explored = await client.call_tool("explore", {"goal": "payment retries"}, progress_callback=note)
        assert (explored.structured_content["id"], explored.structured_content["status"]) == ("EXP-001", "completed")
        assert "`src/pay/service.py:10` charge() retries." in explored.content[0].text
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
        assert shown.content[0].text == shop.run("findings", "show", kept[0]["id"]).stdout.rstrip("\n")
        assert (await client.call_tool("findings", {"id": "ffff0000"})).is_error

    connected(shop.root, talk, "--json")
    assert (shop.git("status", "--porcelain"), shop.json("issues", "list")) == ("", [])


def test_edits_a_moment_before_are_in_the_answer_and_bad_calls_do_not_end_the_server(shop, sealed):
    (sealed / "home/secret.py").write_text("def quokka_outside(): ...\n")
    (shop.root / "linked.py").symlink_to(sealed / "home/secret.py")

    async def talk(client):
        for name in ("quokka_one", "quokka_two", "quokka_six"):  # of one size, and within one tick of the clock
            shop.write({"src/new.py": f"def {name}():\n    return 1\n"})
            found = await client.call_tool("find", {"query": name, "code": True})
            assert listed(found) == ["src/new.py"] and f"def {name}" in found.content[0].text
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

    connected(sealed, talk, "--json", "-C", str(shop.root))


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

    connected(shop.root, talk, "--json")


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

    connected(shop.root, talk)


def test_a_server_that_was_started_in_the_home_folder_reads_nothing_there(sealed):
    async def talk(client):
        refused = await client.call_tool("find", {"query": "name"})
        assert refused.is_error and "-C DIR" in refused.content[0].text

    connected(sealed / "home", talk)
