import os
import pty
import subprocess
from contextlib import suppress

import pytest

from support import OUTRIDER


@pytest.mark.parametrize(
    ("profile", "question"), [("", "Next: [e]xplore"), ('experience_level = "beginner"', "What would")]
)
@pytest.mark.system
def test_a_terminal_gets_live_progress_and_the_offer(shop, agents, monkeypatch, profile, question):
    agents.add("one", "time.sleep(0.6)").configure(f"[profile]\n{profile}")
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*OUTRIDER, "explore", "charge"], cwd=shop.root, stdin=theirs, stdout=theirs, stderr=theirs
    ) as run:
        os.close(theirs)
        os.write(ours, b"e\nlogin\np\n")
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    assert (run.returncode, b"\x1b[36min progress" in shown, question.encode() in shown) == (0, True, True)
    assert shop.json("explorations", "show", "2")["follows"] == "EXP-001"
    assert len(list(shop.root.glob("docs/specs/*-login.md"))) == 1
