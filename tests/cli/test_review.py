"""`outrider review`, at a real terminal and outside one."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

from looping import FINDINGS
from nights import Nights
from support import OUTRIDER

pytestmark = pytest.mark.system


def at_a_terminal(repo, *lines):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*OUTRIDER, "review"], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        os.write(ours, "".join(f"{line}\n" for line in lines).encode())
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    assert run.returncode == 0, shown.decode()
    return shown.decode()


def test_review_makes_every_decision_that_the_page_does(calc):
    asks = "n == '4' and say({'status': 'needs-decision', 'note': 'Which sign?'})"
    nights = Nights(calc, test=asks, implement="append(f'src/calc/value_{n}.py', '# \\x1b]0;title\\x07\\n')")
    nights.night("tidy", 4)
    calc.offer(*FINDINGS).run("discover", "--no-internet")
    before = calc.users_state()
    listed = calc.run("review").stdout
    assert "1 question and 3 changes" in listed and "Proof: Outrider saw" in listed and "2 open findings" in listed
    assert [change["issue"] for change in calc.repo.json("review")["changes"]] == [1, 2, 3]
    assert calc.users_state() == before

    answers = ["a", "Positive.", "what?", "T", "r", "", "r", "Too plain.", "", "y", "y", "q", "d", "Meant so."]
    shown = at_a_terminal(calc.repo, *answers)
    assert "The reason is empty" in shown and "return -1" in shown and "\x1b]0;" not in shown
    assert [nights.is_fixed(n) for n in (1, 2, 3)] == [True, False, False]
    assert [calc.states()[n] for n in (2, 3)] == ["rejected", "merged"]
    assert calc.issues()[3]["decisions"][0]["text"] == "Positive."
    assert [own["state"] for own in calc.repo.json("findings", "list", "--all")] == ["filed", "dismissed"]
