"""`command` agents whose behaviour is a few lines of Python. Only the model is scripted; the process is real."""

import json
import sys
import time
from textwrap import dedent

import psutil

CHARGE = {"claim": "charge() retries.", "path": "src/pay/service.py", "start": 10, "end": 10}
CHARGE |= {"kind": "fact", "quote": "for _ in range(MAX_RETRIES):"}

_PRELUDE = f"""
import json, os, re, signal, subprocess, sys, time
from pathlib import Path
prompt, role, tier = sys.stdin.read(), os.environ["OUTRIDER_ROLE"], os.environ["OUTRIDER_TIER"]
calls = Path(sys.argv[1])
record = dict(agent=Path(__file__).stem, role=role, prompt=prompt, folder=os.getcwd(), environment=dict(os.environ))
(calls / f"{{time.time_ns()}}-{{os.urandom(4).hex()}}.json").write_text(json.dumps(record))
CHARGE = {CHARGE!r}
def answer(*findings, **more):
    print(json.dumps(dict(scope="payments", findings=findings, summary="Charges are retried.") | more))
    sys.exit()
"""


class ScriptedAgents:
    def __init__(self, sealed):
        self.config_file = sealed / "outrider/config.toml"
        self._scripts, self._calls = sealed / "scripts", sealed / "calls"
        for folder in (self._scripts, self._calls, self.config_file.parent):
            folder.mkdir(exist_ok=True)

    def add(self, name, script="", settings=""):
        """After its script, an agent answers with one true finding."""
        path = self._scripts / f"{name}.py"
        path.write_text(f"{_PRELUDE}\n{dedent(script)}\nanswer(CHARGE)\n")
        command = json.dumps([sys.executable, "-IS", str(path), str(self._calls)])
        return self.configure(f'[agents.{name}]\ncommand = {command}\nwritable = ["{self._calls}"]\n{settings}')

    def configure(self, text):
        with self.config_file.open("a") as file:
            file.write(f"{dedent(text)}\n")
        return self

    def calls(self, role=None):
        texts = (path.read_text() for path in sorted(self._calls.glob("*.json")))
        return [call for call in map(json.loads, filter(None, texts)) if role in (None, call["role"])]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return result


def running_with(word):
    """The live processes that have this word among their arguments."""
    return [each for each in psutil.process_iter(["cmdline"]) if word in (each.info["cmdline"] or ())]
