"""Time `find` through MCP, with the official client, beside `git grep` for two of the query's words.

uv run benchmarks/served.py CHECKOUT [--edit FILE]

No query is asked twice. With --edit, that file is changed before each of some further queries, and then restored.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from mcp import Client, StdioServerParameters
from speed import QUERIES, Tool, report

MORE_QUERIES = [
    "how are static files collected",
    "url reversing with namespaces",
    "bulk_create",
    "csrf token check",
    "where are migrations ordered",
    "sending mail with attachments",
    "how does the paginator count pages",
    "cache key for a view",
    "time zone conversion in templates",
    "permission check in the admin",
    "uploaded file size limit",
    "how are signals dispatched",
    "foreign key deletion cascade",
    "parse a date from a string",
    "test client follows redirects",
]


async def measure(checkout: Path, edited: Path | None, home: str) -> None:
    environment = os.environ | {"OUTRIDER_HOME": home, "OUTRIDER_AGENTS": "none"}
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "outrider", "mcp"], cwd=checkout, env=environment
    )
    grep = Tool("git grep", ["git", "grep"], checkout)
    async with Client(server) as client:

        async def timed(samples: dict[str, list[float]], query: str) -> str:
            started = time.perf_counter()
            result = await client.call_tool("find", {"query": query})
            samples["outrider"].append(time.perf_counter() - started)
            samples["git grep"].append(grep.seconds(query))
            return str(result.structured_content["files"][0]["path"])

        await timed(defaultdict(list), "logging configuration")  # builds the index
        plain, after_edit = defaultdict(list), defaultdict(list)
        for query in QUERIES + MORE_QUERIES:
            await timed(plain, query)
        report("A query", "s", plain)
        if not edited:
            return
        before = edited.read_bytes()
        try:
            for name in (f"{colour}_quokka" for colour in ("red", "green", "blue", "black", "white")):
                edited.write_bytes(before + f"\ndef {name}():\n    return 1\n".encode())
                if checkout / await timed(after_edit, name) != edited:
                    raise SystemExit(f"The answer lacks the edit that added {name}.")
        finally:
            edited.write_bytes(before)
        report("A query for a name that was added a moment before", "s", after_edit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--edit", help="a Python file, from the checkout's root")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(options.checkout, options.edit and options.checkout / options.edit, scratch))
