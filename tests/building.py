"""A project in a compiled language, whose tests run in Outrider's own worktree, confined, on one tree after another."""

import os
import shutil
import threading
from pathlib import Path
from textwrap import dedent

import pytest

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.repository import Repository
from outrider.ecosystems.records import Selection
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects
from outrider.workbench.suite import Suite

_MACHINE = dict(os.environ)  # before the fixtures seal it
_RUSTUP_HOME = _MACHINE.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
_FOR_DOWNLOADS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "JAVA_HOME")


def use_programs(monkeypatch, *names):
    """With the others in their folders, since compilers and launch scripts call many."""
    found = [shutil.which(name, path=_MACHINE["PATH"]) for name in ("sh", *names)]
    if not all(found):
        pytest.skip(f"needs {' and '.join(names)}")
    folders = {os.path.dirname(path) for path in found}
    in_order = [folder for folder in _MACHINE["PATH"].split(os.pathsep) if folder in folders]
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *in_order]))
    monkeypatch.setenv("RUSTUP_HOME", _RUSTUP_HOME)
    monkeypatch.setenv("CGO_ENABLED", "0")
    for name in _MACHINE.keys() & _FOR_DOWNLOADS:
        monkeypatch.setenv(name, _MACHINE[name])


class Trial:
    def __init__(self, root):
        tree = git.locate(root)
        repository, self.objects = Repository.of(tree), Objects(tree.git_folder)
        bench = Workbench(repository, self.objects, settings_for(repository, print), threading.Event(), print)
        bench.confine(unconfined=False)
        self.base = self.objects.commit_of("HEAD")
        self.suite = Suite(bench, bench.detector.commands_at(self.base), self.base, approve=lambda: None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.suite.__exit__()

    def tree(self, files):
        """The base with these files. None takes one out."""
        blobs = {path: text and self.objects.store(dedent(text).lstrip("\n").encode()) for path, text in files.items()}
        return self.objects.overlay(self.base, blobs)

    def run(self, files=None, only=(), names=()):
        run = self.suite.run(self.tree(files or {}), Selection(tuple(only), tuple(names)))
        print(run.fault or run.output)
        assert not run.fault and not run.touched and run.is_partial == bool(only)
        return run

    def outcomes(self, files=None, only=(), names=()):
        return outcomes(self.run(files, only, names))


def outcomes(run):
    return {case.id: case.outcome for case in (run.cases or {}).values()}


def fix(calc, files, test, *attempts):
    """Runs `fix` with no config on a project of these files. Gives the proof, and the prompts for the attempts."""
    calc.repo.git("rm", "-rq", ".")
    calc.repo.write(files).commit()
    implement = f"for each in {list(attempts)!r}[asked() - 1].items():\n    write(*each)"
    calc.set(test=None).agent(solutions={"half": {"test": test}}, implement=implement)
    calc.run("fix", "half is wrong for odd numbers")
    return calc.status()["issues"][0]["proof"], [each["prompt"] for each in calc.agents.calls("implement")]


def changed_by(calc):
    return set(calc.repo.git("diff", "--name-only", "main", calc.branch).split())
