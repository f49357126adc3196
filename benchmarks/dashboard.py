"""Time the dashboard's funnel view in Chromium with a ledger of 10,000 rows, beside one of 100.

uv run benchmarks/dashboard.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from outrider.base.repository import Repository
from outrider.base.state import transaction

# Playwright's own waiting looks only every half second, after the first few tries.
UNTIL_SHOWN = """async () => {
  while (!document.querySelector(".pager")) await new Promise(requestAnimationFrame);
}"""
# From a keystroke in the search field to the finished layout, in milliseconds.
TYPING = """(text) => {
  const [field, started] = [document.querySelector("input"), performance.now()];
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;
  return performance.now() - started;
}"""


def measure(page: Page, count: int, root: Path) -> tuple[float, float]:
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    with transaction(Repository.at(root)) as db:
        rows = [(n, n // 5, f"source-{n % 9}", f"Mend the thing numbered {n}", n, n) for n in range(1, count + 1)]
        db.executemany("INSERT INTO ledger VALUES (?, ?, ?, ?, '', 'small', 1, ?, 0, 'merged_clean', '', '', ?)", rows)
    command = [sys.executable, "-m", "outrider", "dashboard", "--port", "0"]
    environment = os.environ | {"OUTRIDER_HOME": str(root / "home"), "OUTRIDER_AGENTS": "none"}
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True) as server:
        page.goto(address := server.stdout.readline().split()[4])
        started = time.perf_counter()
        page.goto(f"{address}#funnel")
        page.evaluate(UNTIL_SHOWN)
        opening = time.perf_counter() - started
        typing = statistics.median(page.evaluate(TYPING, "mend the thing"[:end]) for end in range(1, 15))
        server.terminate()
    return opening * 1000, typing


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as few, tempfile.TemporaryDirectory() as many:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        small, large = measure(tab, 100, Path(few)), measure(tab, 10_000, Path(many))
    for title, one, other in zip(("Opening the view", "A keystroke"), large, small, strict=True):
        print(f"{title}: {one:.0f} ms with 10,000 rows, {other:.0f} ms with 100; {one / other:.1f} times as long")
