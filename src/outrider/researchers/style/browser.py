"""The built-in prover, as a program: it starts the app, and looks for each finding on each route in Chromium.

Whoever runs it ends the app and the browser with it.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from playwright.sync_api import Error, Page, sync_playwright

from outrider.base.text import decode
from outrider.discover.memory import ID_LENGTH
from outrider.researchers.style.proof import Sighting, Visit

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FIND, _SPEC = ((Path(__file__).parent / name).read_text("utf-8") for name in ("find.js", "routes.spec.mjs"))
_MARK = """elements => {
    elements[0].scrollIntoView({block: "center"});
    window.marks = elements.map(element => element.animate({outline: ["3px solid magenta", "3px solid magenta"]}, 1e9));
}"""
_QUIET_MS = 5000


def prove(visit: Visit) -> dict[str, Sighting]:
    url, folder, seen = _start_app(visit), Path(visit.folder), dict[str, Sighting]()
    program = visit.settings.browser or next(filter(None, map(shutil.which, _BROWSERS)), None)
    # The page reaches the app's host, and no other.
    rules = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {urlsplit(url).hostname}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])
        page = browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
        for at, route in enumerate(visit.settings.routes, 1):
            _open(page, f"{url.rstrip('/')}/{route.lstrip('/')}")
            name = re.sub(r"[^\w]+", "-", route).strip("-")[:40] or "home"
            page.screenshot(path=folder / f"route-{at}-{name}.png", full_page=True)
            seen = dict(_sightings(page, visit, route, set(seen))) | seen
        browser.close()
    findings = [
        {"id": name[:ID_LENGTH], "route": sighting.route, "probe": visit.probes[name]}
        for name, sighting in seen.items()
    ]
    facts = json.dumps(
        msgspec.to_builtins({"url": url, "routes": visit.settings.routes, "findings": findings}), indent=2
    )
    (folder / "routes.spec.mjs").write_text(f"{_SPEC}\nconst find = {_FIND}".replace("FACTS", facts, 1), "utf-8")
    return seen


def _start_app(visit: Visit) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = urlsplit(visit.settings.url or f"http://127.0.0.1:{port}")
    address = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    if _answers(address):
        raise SystemExit(f"something answers at {url.netloc} already; stop it, or change style.url")
    environment = os.environ | {"PORT": str(address[1]), "BROWSER": "none"}
    endless_input, _ = os.pipe()  # some servers end when their input does
    with tempfile.TemporaryFile() as log:  # or its chatter would hide why a later step failed
        command = visit.settings.command
        app = subprocess.Popen(command, shell=True, env=environment, stdin=endless_input, stdout=log, stderr=log)
        while not _answers(address):
            if app.poll():
                log.seek(0)
                printed = decode(log.read()).strip()
                raise SystemExit(f"{printed} (style.command ended with status {app.returncode})")
            time.sleep(0.1)
    return url.geturl()


def _answers(address: tuple[str, int]) -> bool:
    with suppress(OSError), socket.create_connection(address, 1):
        return True
    return False


def _open(page: Page, url: str) -> None:
    if (response := page.goto(url)) and not response.ok:
        raise SystemExit(f"{url} answers with status {response.status}; correct style.routes")
    with suppress(Error):  # some pages never fall quiet
        page.wait_for_load_state("networkidle", timeout=_QUIET_MS)


def _sightings(page: Page, visit: Visit, route: str, known: set[str]) -> Iterator[tuple[str, Sighting]]:
    for name in [probe for probe in visit.probes if probe not in known]:
        elements = page.evaluate_handle(_FIND, msgspec.to_builtins(visit.probes[name]))
        if count := elements.evaluate("found => found.length"):
            elements.evaluate(_MARK)
            page.screenshot(path=Path(visit.folder, picture := f"finding-{name[:ID_LENGTH]}.png"))
            page.evaluate("marks.forEach(mark => mark.cancel())")
            yield name, Sighting(route, count, picture)


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(msgspec.json.encode(prove(msgspec.json.decode(sys.stdin.buffer.read(), type=Visit))))
    except Error as error:
        raise SystemExit(error.message.partition("\n")[0]) from None
