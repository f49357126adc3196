"""Real repositories and the real command, for tests."""

import json
import os
import subprocess
import sys
from textwrap import dedent

from in_process import run_in_process

OUTRIDER = [sys.executable, "-P", "-m", "outrider"]
WITH_THREADS_AND_SIGNALS = ("loop", "hunt", "fix", "run", "resume", "fleet", "worker", "mcp", "dashboard")


class Repo:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        repo = cls(root.resolve())
        repo.git("init", "-q", "-b", "main")
        return repo

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def write(self, files):
        """Text is dedented and loses its leading line feeds; bytes are written as they are."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def commit(self, message="Add files"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def run(self, *arguments, stdin=b""):
        """In this process, unless the command needs one of its own."""
        if not arguments or arguments[0] in WITH_THREADS_AND_SIGNALS or "PYTHONPATH" in os.environ:
            return self.spawn(*arguments, stdin=stdin)
        return run_in_process(self.root, [os.fsdecode(argument) for argument in arguments], stdin)

    def spawn(self, *arguments, stdin=b""):
        done = subprocess.run([*OUTRIDER, *arguments], cwd=self.root, input=stdin, capture_output=True, timeout=600)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback (most recent" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, stdin=b""):
        return json.loads(self.run(*arguments, "--json", stdin=stdin).stdout)


def paths(found, priority=None):
    """The paths of a reading list from `outrider.api.find`."""
    return [entry.path for entry in found.files if priority in (None, entry.priority)]


def entry(found, path):
    return next(each for each in found.files if each.path == path)
