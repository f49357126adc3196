import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from browsing import dashboard

CHROMIUM, SYSTEM_PATH = shutil.which("chromium"), os.environ["PATH"]

expect.set_options(timeout=30_000)


@pytest.fixture
def served(repo):
    with dashboard(repo) as address:
        yield address


@pytest.fixture
def page(sealed):
    """No script may fail, and nothing may be asked of anyone else."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, env=os.environ | {"PATH": SYSTEM_PATH}
        )
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda each: each.type == "error" and faults.append(each.text))
        page.on("request", lambda each: each.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(each.url))
        yield page
        browser.close()
        assert faults == []
