"""The checks that need OSV and the registries."""

import asyncio

import httpx

from outrider.base.config.settings import Servers
from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.records import Proposal
from outrider.researchers.dependency_health.client import Server
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.releases import release_findings
from outrider.researchers.dependency_health.uses import uses_of
from outrider.researchers.dependency_health.vulnerable import vulnerable

TOTAL_SEC = 45.0
_TIMEOUT = httpx.Timeout(20, connect=4)


def ask_servers(inventory: Inventory, servers: Servers, notes: list[str]) -> list[Proposal]:
    if withheld := inventory.count_withheld():
        notes.append(f"Not checked, to keep names private: {counted(withheld, 'package')} from outside the registries.")
        if settings := inventory.private_settings():
            notes.append(f"Private packages or registries are set in {shorten(', '.join(settings), 300)}.")
    return asyncio.run(_ask(inventory, servers, notes)) if inventory.public else []


async def _ask(inventory: Inventory, servers: Servers, notes: list[str]) -> list[Proposal]:
    uses = uses_of(inventory)
    deadline = asyncio.get_running_loop().time() + TOTAL_SEC
    try:
        # Redirects are not followed: nothing goes to an address that the settings don't name.
        http = httpx.AsyncClient(timeout=_TIMEOUT, headers={"User-Agent": "outrider"})
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        notes.append("No server was asked: the environment's proxy or certificate settings can't be used.")
        return []
    async with http:
        urls = {"OSV": servers.osv, "PyPI": servers.pypi, "npm": servers.npm, "crates.io": servers.crates}
        asked = {name: Server(name, url, http, deadline) for name, url in urls.items()}
        asked["Go"] = Server("the Go proxy", servers.go, http, deadline)
        found = await asyncio.gather(vulnerable(asked["OSV"], uses), release_findings(asked, uses))
    notes += [note for server in asked.values() for note in server.notes]
    return [*found[0], *found[1]]
