"""Starting the dashboard, and finding one's way on its page."""

import subprocess
from contextlib import contextmanager

from support import OUTRIDER

HOSTILE = "</script><img src=x onerror=document.title=1><b>&amp;"


@contextmanager
def dashboard(repo, port=0):
    """Starts the server, and gives its address."""
    command = [*OUTRIDER, "dashboard", "--port", str(port)]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[4]
        finally:
            process.terminate()


def view(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def part(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def overflows_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
