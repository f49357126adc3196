"""What the loop's benchmarks share: a repository with a home and a scripted agent of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

PYTHON = [sys.executable, "-IS"]
ACTOR = [*PYTHON, str(Path(__file__).with_name("night_actor.py").resolve())]


class Night:
    def __init__(self, folder: Path, home: Path | None = None) -> None:
        self.folder, self.root, self.notes = folder, folder / "repo", folder / "notes"
        self.notes.mkdir(parents=True)
        (folder / "tmp").mkdir()
        self.home = home or folder / "home"
        self.environment = os.environ | {
            "OUTRIDER_AGENTS": "actor",
            "OUTRIDER_HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
        }

    def git(self, *arguments: str) -> str:
        return subprocess.run(["git", "-C", self.root, *arguments], check=True, capture_output=True, text=True).stdout

    def configure(self, config: str) -> None:
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.invalid")
        self.home.mkdir(exist_ok=True)
        command, notes = json.dumps([*ACTOR, "agent", str(self.notes)]), json.dumps(str(self.notes))
        actor = f"[agents.actor]\ncommand = {command}\nwritable = [{notes}]"
        (self.home / "config.toml").write_text(f"[notify]\ndesktop = false\n{actor}\n{config}")

    def plant(self, defects: int, in_a_round: int, hidden: int = 0) -> None:
        """A project with this many wrong functions, and a researcher that reports some of them in each round.

        Only a hunt finds the `hidden` ones, which come after those.
        """
        for folder in ("src", "tests"):
            (self.root / folder).mkdir(parents=True)
        for n in range(defects):
            (self.root / f"src/part_{n}.py").write_text(f"def value_{n}():\n    return -{n + 1}\n")
        for n in range(defects, defects + hidden):
            (self.root / f"src/part_{n}.py").write_text(f"def value_{n}():\n    return 0\n")
        (self.root / "tests/test_first.py").write_text("assert True\n")
        self.git("init", "-q", "-b", "main")
        researcher = json.dumps([*ACTOR, "researcher", str(in_a_round)])
        sources = json.dumps(["planted", "hunt"] if hidden else ["planted"])
        self.configure(
            f"[loop]\ntest = {json.dumps(shlex.join([*ACTOR, 'runner']))}\ndry_wait_sec = 0\ncrash_wait_sec = 0\n"
            f"[discover]\nresearch_sources = {sources}\n[researchers.planted]\ncommand = {researcher}\n"
        )
        self.git("add", "-A")
        self.git("commit", "-qm", "Add the parts")

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            command = [sys.executable, "-P", "-m", "outrider", *arguments]
            return subprocess.Popen(command, cwd=self.root, env=self.environment, stdout=log, stderr=log)

    def json(self, *arguments: str) -> Any:
        command = [sys.executable, "-P", "-m", "outrider", *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True).stdout)

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()
